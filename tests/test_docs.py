"""The README's and the docs' own examples. The files that they name are made up here, and the models are cheap."""

import csv
import random
import re
import shlex
import sys
from itertools import pairwise
from pathlib import Path

import pytest
import typer.main

import core
from core.cli import cli as application
from core.models import contenders
from core.paths import BUNDLED
from core.training import manifests

ROOT = Path(__file__).parents[1]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(application).commands
PROGRAM = r"(?:worthit|(?:\S*/)?python3? -m core) "
OUTPUTS = ("--out", "--html", "--examples", "--corrected", "--rows")
DEAR = ("--embeddings", "--encoder", "--model", "--device", "--ray")


def blocks(doc, *languages):
    fenced = re.findall(r"^ *```(\w*)\n(.*?)^ *```", doc.read_text(encoding="utf-8"), re.S | re.M)
    return [code for language, code in fenced if language in languages]


def command_lines(doc):
    """Each one's arguments, up to a comment or whatever the shell takes for itself."""
    for code in blocks(doc, "bash", "sh", "console"):
        for line in re.findall(rf"(?:^ *(?:\$ )?|&& |\| ){PROGRAM}(.*)", code.replace("\\\n", " "), re.M):
            words = shlex.split(line, comments=True)
            yield words[: next((at for at, word in enumerate(words) if word in ("|", ">", "&&", "||")), None)]


def make_up(name, said):
    """A file with the label column and the label that the example speaks of."""
    column = re.search(r"""(?:--label |label=)["']?(\w+)""", said)
    label = re.search(r"""(?:positive|out.of.scope)[ =]["']?(\w+)""", said)
    labels = {"negative": label[1] if label else "negative", "positive": "good"}
    with (BUNDLED / "data" / "reviews.csv").open(encoding="utf-8", newline="") as source:
        rows = random.Random(name).sample(list(csv.DictReader(source)), 150)
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        if name.endswith(".txt"):
            file.write("\n".join(row["text"] for row in rows))
        else:
            labelled = ((f"{row['text']} Very {row['label']}.", labels[row["label"]]) for row in rows)
            csv.writer(file).writerows([("text", column[1] if column else "label"), *labelled])


@pytest.fixture
def cheaply(tmp_path, monkeypatch, no_arcs):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(contenders, "LOOK_NAMES", ("probe:tfidf",))
    monkeypatch.setattr(contenders, "PAPER_NAMES", ("tfidf",))
    monkeypatch.setattr(manifests, "tuning_names", lambda *given, **named: ([], []))
    monkeypatch.setitem(sys.modules, "worthit", core)


def test_every_command_line_parses():
    lines = [words for doc in DOCS for words in command_lines(doc)]
    assert len(lines) >= 10
    for name, *arguments in lines:
        COMMANDS[name].make_context(name, arguments)


def test_every_command_in_a_sentence_exists_with_its_flags():
    for doc in DOCS:
        for name, rest in re.findall(rf"`{PROGRAM}([a-z]+)([^`]*)`", doc.read_text(encoding="utf-8")):
            known = {flag for each in COMMANDS[name].params for flag in (*each.opts, *each.secondary_opts)}
            assert set(re.findall(r"--[a-z-]+", rest)) <= known | {"--help"}, (doc.name, name)


def test_the_readmes_commands_run_in_their_order(cheaply, cli):
    lines, ran = list(command_lines(DOCS[0])), set()
    for words in lines:
        if words[0] == "app" or (words[0] in ("run", "check") and not words[1].endswith(".csv")):
            continue  # a server, or a dataset that is downloaded or large
        flagged = list(pairwise(["", *words]))
        for flag, word in flagged:
            if word.endswith((".csv", ".txt")) and flag not in OUTPUTS and not Path(word).exists():
                make_up(word, " ".join(word for line in lines for word in line))
        ended = cli(*(word for flag, word in flagged if flag not in DEAR and word not in DEAR))
        assert ended.returncode == 0, (words, ended.stderr)
        ran.add(words[0])
    assert {"run", "ship"} <= ran


def test_the_python_examples_run(cheaply, monkeypatch):
    """One that imports `predict` stands in a shipped folder."""
    examples = [(doc, code) for doc in DOCS for code in blocks(doc, "python")]
    assert examples
    make_up("shipped.csv", "")
    core.ship(core.run("shipped.csv", preset="look", fractions=[1]), "shipped")
    monkeypatch.syspath_prepend("shipped")
    monkeypatch.delitem(sys.modules, "predict", raising=False)
    names = {doc: {"texts": ["A first text.", "A second."]} for doc in DOCS}
    for doc, code in examples:
        for name in re.findall(r"""["']([\w-]+\.(?:csv|txt))["']""", code):
            make_up(name, code)
        exec(compile(code, str(doc), "exec"), names[doc])
    sys.modules.pop("predict", None)
