"""Made format-1/, and shows how. It needs the first release: PYTHONPATH=CHECKOUT_OF_d5fa3b5 python THIS_FILE."""

import csv
import io
import json
import os
from contextlib import redirect_stdout
from pathlib import Path

from core.engine.presets import PRESETS

from core.cli import cli
from core.paths import BUNDLED

ENCODER = ["--encoder", "bert-tiny", "--device", "cpu"]
TEXTS = {
    "sentences": ["Not bad at all.", "I wanted to like it, but the zipper broke.", "Zxqv blorf"],
    "pairs": ["The lamp is lovely.", "It is huge.", "I returned it the next day.", "It is tiny."],
    "tagging": ["My niece is playing the trumpet in Chicago .", "Spotify hired Anna Berg in Dublin ."],
}


def worthit(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        cli(list(arguments), standalone_mode=False)
    return printed.getvalue()


def write_table(name, header, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def write_data():
    with (BUNDLED / "data" / "reviews.csv").open(encoding="utf-8", newline="") as source:
        header, *rows = list(csv.reader(source))[:161]
    write_table("sentences.csv", header, rows)
    guesses = [(text, "negative" if "not" in text or "n't" in text else "positive") for text, *_ in rows]
    write_table("keyword-rule.csv", ["text", "prediction"], guesses)
    sizes = ["It is tiny.", "It is middling.", "It is huge."]
    scored = [(row[0], sizes[n % 3], round(2 * (n % 3) + n / 200, 3)) for n, row in enumerate(rows[:100])]
    write_table("pairs.csv", ["sentence1", "sentence2", "score"], scored)
    sentences = (BUNDLED / "data" / "entities.conll").read_text(encoding="utf-8").split("\n\n")
    Path("tagging.conll").write_text("\n\n".join(sentences[:200]) + "\n", encoding="utf-8")


def shrink_recurrent_heads():
    """At their real size, one tagger's weights are 2 MB."""
    recipes = PRESETS["quick"].recipes
    for head in ("bilstm", "bilstm-crf"):
        small = recipes[head].architecture.model_copy(update={"width": 16, "projection": 16})
        brief = {"passes": 1, "min_steps": 160, "checks": 4, "rates": (1e-2,), "first_rates": (1e-2,)}
        recipes[head] = recipes[head].model_copy(update={"architecture": small, **brief})


def train():
    def run(data, out, embeddings, fractions, *more):
        worthit("run", data, "--out", out, "--embeddings", embeddings, "--fractions", fractions, *more)

    run("sentences.csv", "sentences", "bert,glove,random,tfidf,majority", "1/16,1", *ENCODER)
    worthit("compare", "sentences", "keyword-rule.csv", "--name", "Keyword rule")
    worthit("measure", "sentences", "--device", "cpu")
    # `run` resumes only a study with the preset's own recipe. Below fraction 1, no weights are stored.
    run("pairs.csv", "pairs-begun", "random", "1/16", "--device", "cpu")
    run("tagging.conll", "tagging-begun", "random", "1/64", "--device", "cpu")
    shrink_recurrent_heads()
    run("pairs.csv", "pairs", "bert,random", "1/4,1", "--seeds", "2", *ENCODER)
    run("tagging.conll", "tagging", "bert,glove,random", "1/4,1", *ENCODER)
    worthit("export", "tagging", "tagging.zip")
    worthit("export", "pairs", "pairs-no-text.zip", "--no-text")


def write_answers():
    for study, texts in TEXTS.items():
        report = json.loads(worthit("report", study, "--json")) | {"path": study}
        predictions = json.loads(worthit("predict", study, *texts, "--json", "--device", "cpu"))
        answers = {"report": report, "predict": predictions}
        Path(f"{study}.json").write_text(json.dumps(answers, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    folder = Path(__file__).parent / "format-1"
    folder.mkdir()
    os.chdir(folder)  # so that the stored commands hold no absolute path
    write_data()
    train()
    write_answers()
