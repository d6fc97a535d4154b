import csv
import io
import logging
import os
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path

import pytest

import core
from core import paths
from core.cli import main
from core.machine import collect_garbage_rarely
from core.models.contenders import LOOK_NAMES, tuning_names
from core.models.embeddings.parser import Parser
from core.models.fitting import presets, work
from tests.tiny_elmo import write_elmo

# Threads that spin while they wait make two torch processes on few cores many times slower.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ["WORTHIT_COSTS"] = "0"  # measuring starts a process per contender; its own tests turn it on
collect_garbage_rarely()

ROOT = Path(__file__).parents[1]
DOWNLOADED_MODELS = paths.cache_dir() / "models"
# `make test-quick` leaves out what trains a study, needs a browser, or takes many seconds for another reason.
SLOW_FIXTURES = {"browser", "brief_training", "brief_workers", "installed", "original"}
SLOW_NAMES = ("test_hub.py", "test_real_datasets.py", "test_wide.py", "test_the_interval_covers")


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and the workers must agree on every test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or any(name in item.nodeid for name in SLOW_NAMES):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def new_home(tmp_path_factory):
    """Makes an empty WORTHIT_HOME that shares the downloaded models."""

    def make():
        home = tmp_path_factory.mktemp("home")
        DOWNLOADED_MODELS.mkdir(parents=True, exist_ok=True)
        (home / "cache").mkdir()
        (home / "cache" / "models").symlink_to(DOWNLOADED_MODELS, target_is_directory=True)
        return home

    return make


@pytest.fixture(autouse=True)
def home(new_home, monkeypatch):
    home = new_home()
    monkeypatch.setenv("WORTHIT_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def tiny_bert():
    return "google/bert_uncased_L-2_H-128_A-2"


@pytest.fixture(scope="session")
def tiny_elmo(tmp_path_factory):
    write_elmo(folder := tmp_path_factory.mktemp("elmo"))
    return folder


@pytest.fixture(scope="session")
def reviews_file(tmp_path_factory):
    """The first 150 rows of the bundled sample."""
    with (paths.BUNDLED / "data" / "reviews.csv").open(encoding="utf-8", newline="") as source:
        rows = list(csv.reader(source))[:151]
    file = tmp_path_factory.mktemp("data") / "reviews.csv"
    with file.open("w", encoding="utf-8", newline="") as target:
        csv.writer(target).writerows(rows)
    return file


@pytest.fixture(scope="session")
def cli():
    """Runs a command in this process, since a fresh one takes seconds to import torch."""

    def run(*arguments, env=None):
        out, errors = io.StringIO(), io.StringIO()
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(errors):
            for name, value in {"COLUMNS": "200", **(env or {})}.items():
                patch.setenv(name, value)
            patch.setattr(sys, "argv", ["worthit", *map(str, arguments)])
            patch.setattr(logging.getLogger("worthit"), "handlers", [])
            with pytest.raises(SystemExit) as ended:
                main()
        return subprocess.CompletedProcess(arguments, ended.value.code, out.getvalue(), errors.getvalue())

    return run


@pytest.fixture
def no_arcs(monkeypatch):
    """Those of a whole benchmark take long."""
    annotate = Parser.annotate
    monkeypatch.setattr(Parser, "annotate", lambda parser, examples, parse: annotate(parser, examples, False))


@pytest.fixture
def one_process(monkeypatch):
    """Each fresh one would import torch again."""
    for name, module in list(sys.modules.items()):
        if name.startswith("core.") and "in_fresh_process" in vars(module):
            monkeypatch.setattr(module, "in_fresh_process", lambda function, *given: function(*given))


def only_the_cheapest(*given, **more):
    return tuning_names(*given, **more)[0][:1], []


@pytest.fixture(scope="session")
def brief_training():
    """Inside it, the quick preset trains for a few steps at one rate.

    A default run leaves out E5, and fine-tunes one model.
    """

    @contextmanager
    def patched(steps=60, checks=3, tuning_steps=1):
        quick, brief = presets.PRESETS["quick"], {"passes": 1, "min_steps": steps, "checks": checks}
        one_rate = {"rates": (3e-3,), "first_rates": (3e-3,)}
        recipes = {head: each.model_copy(update=brief | one_rate) for head, each in quick.recipes.items()}
        fine_tuning = quick.fine_tuning.model_copy(update={"passes": 1, "min_steps": tuning_steps})
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(presets.PRESETS, "quick", replace(quick, recipes=recipes, fine_tuning=fine_tuning))
            patch.setattr(work, "_MOST_PRETRAINING_STEPS", 2)
            patch.setattr("core.training.manifests.tuning_names", only_the_cheapest)
            patch.setattr(
                "core.models.contenders.LOOK_NAMES", tuple(name for name in LOOK_NAMES if "e5" not in name)
            )
            yield patch

    return patched


@pytest.fixture(scope="session")
def brief_workers(tmp_path_factory):
    """Inside it, new processes train the quick preset's CNN for `steps`, at all its rates. So does this one.

    They fine-tune for one pass.
    """

    @contextmanager
    def patched(steps, checks=8):
        brief = {"passes": 1, "min_steps": steps, "checks": checks}
        folder, recipes = tmp_path_factory.mktemp("site"), presets.PRESETS["quick"].recipes
        (folder / "sitecustomize.py").write_text(
            f"from {presets.__name__} import PRESETS\n"
            "recipes = PRESETS['quick'].recipes\n"
            f"recipes['cnn'] = recipes['cnn'].model_copy(update={brief})\n"
            "vars(PRESETS['quick'].fine_tuning).update(passes=1, min_steps=1)\n"
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", os.pathsep.join([str(folder), str(ROOT)]))
            patch.setitem(recipes, "cnn", recipes["cnn"].model_copy(update=brief))
            yield

    return patched


@pytest.fixture(scope="session")
def task_studies(new_home, reviews_file, tiny_bert, brief_training):
    """A home with a briefly trained study of each task that the bundled ones lack."""
    home = new_home()
    with reviews_file.open(encoding="utf-8", newline="") as source:
        texts = [row["text"] for row in csv.DictReader(source)]

    def write(name, header, rows):
        with (home / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return home / name

    cues = [("entailment", "yes"), ("neutral", "maybe"), ("contradiction", "never")]
    nli = [(text, f"{cues[n % 3][1]} it is", cues[n % 3][0]) for n, text in enumerate(texts)]
    scored = [
        (text, ["tiny", "medium", "huge"][n % 3], 100.5 * (n % 3) + n / 100) for n, text in enumerate(texts)
    ]
    marked = [
        (f"<img src=x> $5 and $9 {text}", ["<b>x</b>", "$a$ **b**"][n % 2]) for n, text in enumerate(texts)
    ]
    files = {
        "nli": write("nli.csv", ["sentence1", "sentence2", "label"], nli),
        "similarity": write("similarity.csv", ["sentence1", "sentence2", "score"], scored),
        "markup": write("markup.csv", ["text", "label"], marked),
    }
    categories = ["Lexical Semantics", "Predicate-Argument Structure", "Logic", "Knowledge"]
    probes = [("Synonyms" * (n < 6), "", "Negation;Conditionals" * (n >= 3), "", *nli[n]) for n in range(12)]
    diagnostic = write("probes.csv", [*categories, "Premise", "Hypothesis", "Label"], probes)
    with brief_training() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        for name, file in files.items():
            seeds = 2 if name == "markup" else 1
            core.run(
                file,
                embeddings=["bert", "random"],
                encoder=tiny_bert,
                fractions=[1],
                seeds=seeds,
                device="cpu",
            )
        core.diagnose("nli", diagnostic, device="cpu")
    return home
