"""The commands, end to end, on the small real BERT."""

import csv
import json
import os
import subprocess
import sys
from dataclasses import fields
from inspect import signature

import pandas as pd
import pytest
import typer.main

import core
from core.cli import cli as application
from core.store.confidence import calibrated_predictions
from core.store.library import open_study
from core.study import FULL
from core.training.request import Extension, RunArguments


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.fixture(scope="module")
def trained(cli, new_home, reviews_file, tiny_bert, brief_training):
    home = new_home()
    arguments = [
        "run",
        reviews_file,
        "--out",
        home / "study",
        "--encoder",
        tiny_bert,
        "--embeddings",
        "bert,glove,random,tfidf,majority",
        "--fractions",
        "1/128,1",
    ]
    with brief_training():
        result = cli(*arguments, "--device", "cpu", env={"WORTHIT_HOME": str(home)})
    assert result.returncode == 0, result.stderr
    return home / "study", [*arguments, "--device", "cpu"]


@pytest.mark.parametrize(
    "name", ["check", "run", "extend", "report", "compare", "ship", "evaluate", "attach"]
)
def test_every_keyword_of_an_operation_is_a_flag(name):
    flags = {each.name for each in typer.main.get_command(application).commands[name].params}
    assert {*signature(getattr(core, name)).parameters} - flags <= {
        "options",
        "prices",
        "on_progress",
        "data",
    }


@pytest.mark.parametrize(("operation", "record"), [(core.run, RunArguments), (core.extend, Extension)])
def test_every_keyword_reaches_the_training(operation, record):
    keywords = {*signature(operation).parameters} - {"study", "out", "ray", "on_progress"}
    assert keywords == {each.name for each in fields(record)} - {"follows"}


def test_check_prints_json(cli, reviews_file):
    found = json.loads(cli("check", reviews_file, "--json").stdout)
    assert (found["task"], found["rows"]) == ("sentence", 150)
    assert found["labels"] == pd.read_csv(reviews_file)["label"].value_counts().to_dict()


def test_report_gives_curves_slices_and_examples(cli, trained, tmp_path):
    report = json.loads(cli("report", trained[0], "--json", "--examples", tmp_path / "e.csv").stdout)
    assert list(report["contenders"].values()) == [
        "BERT-tiny",
        "GloVe 840B",
        "Random",
        "TF-IDF",
        "Majority class",
    ]
    assert [(p["fraction"], p["n_train"]) for p in report["curves"]] == [(1 / 128, 1)] * 5 + [(1, 96)] * 5
    assert [("missing_classes" in p["flags"]) for p in report["curves"][::5]] == [True, False]
    assert len(report["slices"]) == 12
    frame = pd.read_csv(tmp_path / "e.csv")
    assert frame["bert_confidence"].between(0, 1).all()
    assert list(frame)[1:11] == [  # the released columns keep their places
        "text",
        "label",
        "complexity",
        "ambiguity",
        "unseen",
        "bert",
        "glove",
        "random",
        "tfidf",
        "majority",
    ]
    for point in report["curves"][5:]:
        assert point["score"] == pytest.approx(100 * (frame[point["embedding"]] == frame["label"]).mean())


def test_random_has_the_norm_of_glove(trained):
    study = open_study(trained[0])
    assert (
        study.contender("random").rms_norm == study.contender("glove").rms_norm == pytest.approx(6, abs=0.7)
    )


def test_saved_models_give_the_stored_probabilities(trained):
    study = open_study(trained[0])
    found = core.predict(trained[0], study.texts("test")["text"].to_pylist(), device="cpu")
    for key in ("bert", "glove", "random", "tfidf", "majority"):
        stored = calibrated_predictions(study, study.runs_at(key, FULL)[0]).confidence
        assert [each.answers[key].confidence for each in found] == pytest.approx(stored, abs=2e-3)


def test_the_same_command_again_changes_nothing(cli, trained, brief_training):
    before = contents(trained[0])
    with brief_training():
        assert cli(*trained[1]).returncode == 0
    assert contents(trained[0]) == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("", "empty"),
        ("text,label\n" + "".join(f"a fine thing number {n},pos\n" for n in range(40)), "only one label"),
        ("text,label\n" + "".join(f"a fine thing number {n},{n % 2}\n" for n in range(40)), "other data"),
    ],
)
def test_bad_data_gives_one_message_and_leaves_the_study(cli, trained, tmp_path, content, cause):
    file, before = tmp_path / "data.csv", contents(trained[0])
    if content is not None:
        file.write_text(content)
    result = cli("run", file, "--out", trained[0])
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert cause in result.stderr
    assert contents(trained[0]) == before


@pytest.mark.slow
def test_a_model_that_cannot_be_fetched_leaves_nothing(request, reviews_file, tmp_path):
    """In a real process, so that whatever a library prints would show."""
    out = tmp_path / "study"
    command = [sys.executable, "-m", "core", "run", reviews_file, "--out", out, "--encoder", "nobody/nothing"]
    offline = {**os.environ, "HF_HUB_OFFLINE": "1"}
    result = subprocess.run(command, cwd=request.config.rootpath, env=offline, capture_output=True, text=True)
    *progress, error = result.stderr.splitlines()  # a slow machine has time for some
    assert (
        result.returncode,
        [line for line in progress if not line.startswith(("Reading", "Loading"))],
    ) == (2, [])
    assert "nobody/nothing" in error
    assert not out.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"fractions": ["2"]}, "out of range"),
        ({"fractions": ["half"]}, "not a fraction"),
        ({"embeddings": ["big-bird"]}, "neither a known embedding"),
        ({"preset": "slow"}, "no preset 'slow'"),
        ({"device": "tpu"}, "not available"),
        ({"seeds": 0}, "out of range"),
        ({"score": "pearson"}, "does not apply"),
        ({"head": "bilstm-crf"}, "does not suit"),
    ],
)
def test_bad_arguments_are_named(reviews_file, tmp_path, arguments, cause):
    with pytest.raises(core.WorthitError, match=cause):
        core.run(reviews_file, tmp_path / "study", **arguments)
    assert not (tmp_path / "study").exists()


def test_a_folder_of_other_files_is_not_written_to(reviews_file, tmp_path):
    (tmp_path / "examples.parquet").write_text("mine")
    with pytest.raises(core.WorthitError, match="is not a study"):
        core.run(reviews_file, tmp_path, embeddings=["random"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_vector_file_goes_by_its_own_name_and_exports_hold_no_formulas(tmp_path, brief_training):
    (tmp_path / "glove.txt").write_text("good 1 0 0\nbad -1 0 0\nday 0 1 0\n")
    with (tmp_path / "data.csv").open("w", newline="") as file:
        rows = [(f"=A{n} was a {'good' if n % 2 else 'bad'} day", "+1" if n % 2 else "-1") for n in range(40)]
        csv.writer(file).writerows([("text", "label"), *rows])
    with brief_training():
        report = core.run(
            tmp_path / "data.csv", embeddings=[str(tmp_path / "glove.txt")], fractions=[1], device="cpu"
        )
    assert report.contenders == {"file-glove-txt": "glove.txt"}
    assert report.curves[0].score == 100
    assert core.studies()[-1].path == report.path
    core.export_examples(report.path, tmp_path / "out.csv")
    frame = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert frame["text"].str.startswith("'=A").all()
    assert "-1" in set(frame["label"])


def test_studies_lists_the_bundled_ones(cli):
    names = [entry["name"] for entry in json.loads(cli("studies", "--json").stdout)]
    assert names[:2] == ["sample", "sample-entities"] and "trec" in names


@pytest.mark.slow
def test_reading_results_imports_neither_torch_nor_spacy(request):
    script = (
        "import sys, app, core, core.dashboard.widgets.controls, core.dashboard.widgets.verdict_controls, "
        "core.dashboard.widgets.playground_controls;"
        "import core.reporting.document;"
        "core.report('sample');"
        "print({'torch', 'spacy', 'transformers'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=request.config.rootpath, text=True)
        == "set()\n"
    )
