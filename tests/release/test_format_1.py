"""Studies that the first release stored, and what it answered about them. make_format_1.py made both."""

import csv
import json
import shlex
import shutil
from pathlib import Path
from unittest import mock

import pytest
from typer.testing import CliRunner

import core
from core.cli import cli

STORED = Path(__file__).with_name("format-1")
STUDIES = ("sentences", "pairs", "tagging")
PROSE = {"path", "summary", "advice", "caveats", "warnings", "notes", "refusal", "title", "by_title"}
# Their keys stay, but not their values: these are judgements, whose methods may improve.
JUDGEMENTS = {
    "verdict.outcome",
    "verdict.gap.low",
    "verdict.gap.high",
    "verdict.more_test_rows",
    "standings.sample_complexity_ratio",
    "forecasts",
    "needs",
    "break_even",
    "likely_label_errors",
    "costs",
    "cascade.steps",
    "cascade.chosen",
    "cascade.loss",
}
# What tells the entries of a list apart, so that new entries and another order fail nothing.
NAMING = ("embedding", "fraction", "label", "metric", "unit", "by", "name")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy to work in, since opening or extending a study may write to it."""
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "format-1"))
    monkeypatch.setenv("WORTHIT_BF16", "0")
    return Path.cwd()


def released(study, command):
    return json.loads((STORED / f"{study}.json").read_text())[command]


def worthit(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False).stdout


def report(study):
    return json.loads(worthit("report", study, "--json"))


def naming(entry):
    return [entry[key] for key in NAMING if key in entry] if isinstance(entry, dict) else []


def assert_holds(found, expected, within=1e-6, path=""):
    """`found` has every key and figure of `expected`, and perhaps more."""
    if isinstance(expected, dict):
        assert isinstance(found, dict) and set(expected) - set(found) == set(), path
        for key, value in expected.items():
            inner = f"{path}.{key}".removeprefix(".")
            if key not in PROSE and inner not in JUDGEMENTS:
                assert_holds(found[key], value, within, inner)
    elif isinstance(expected, list) and expected and naming(expected[0]):
        for entry in (each for each in expected if each.get("by") != "length"):  # which counted punctuation
            names = {key: entry[key] for key in NAMING if key in entry}
            same = [each for each in found if names.items() <= each.items()]
            assert len(same) == 1, (path, names)
            assert_holds(same[0], entry, within, path)
    elif isinstance(expected, list):
        assert len(found) == len(expected), path
        for found_entry, entry in zip(found, expected, strict=True):
            assert_holds(found_entry, entry, within, path)
    else:
        assert found == (pytest.approx(expected, abs=within) if isinstance(expected, float) else expected), (
            path
        )


def assert_predicts_as_released(study, folder=None):
    expected = released(study, "predict")
    texts = [text for each in expected for text in (each["text"], each["text_b"]) if text]
    with mock.patch("core.shipping.serving.live.calibration_of", return_value=None):  # the release had none
        found = json.loads(worthit("predict", folder or study, *texts, "--json", "--device", "cpu"))
    assert_holds(found, expected, within=5e-3)  # the weights and features are fp16


def scores(result):
    return {(point["embedding"], point["fraction"]): point["seed_scores"] for point in result["curves"]}


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_gives_the_figures_that_it_gave(stored, study):
    assert_holds(report(study), released(study, "report"))


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.slow
def test_its_models_answer_as_they_did(stored, study):
    assert_predicts_as_released(study)


# In tagging the file has a row per entity, and 2 of the 40 test sentences have none.
@pytest.mark.parametrize(("study", "examples"), [("sentences", 32), ("pairs", 20), ("tagging", 38)])
def test_the_test_examples_are_there_with_their_text(stored, study, examples):
    core.export_examples(study, "examples.csv")
    data = next(stored.glob(f"{study}.c*")).read_text(encoding="utf-8")
    with Path("examples.csv").open(encoding="utf-8-sig", newline="") as file:
        texts = {row["text"] for row in csv.DictReader(file)}
    assert len(texts) == examples
    assert all(word in data for text in texts for word in text.replace('"', " ").split())


def test_an_export_is_imported_whole(stored):
    folder = core.import_study("tagging.zip")
    assert_holds(report(folder), released("tagging", "report"))
    assert_predicts_as_released("tagging", folder)


def test_an_export_without_text_has_its_scores_and_takes_its_text_back(stored):
    folder = core.import_study("pairs-no-text.zip")
    assert_holds(report(folder)["curves"], released("pairs", "report")["curves"])
    core.attach(folder, "pairs.csv")
    assert_holds(report(folder), released("pairs", "report"))
    assert_predicts_as_released("pairs", folder)


def test_a_released_study_can_be_exported_again(stored):
    core.export_study("sentences", "again.zip")
    assert_holds(report(core.import_study("again.zip")), released("sentences", "report"))


@pytest.mark.parametrize(
    ("study", "key", "command"),
    [
        ("sentences", "tfidf", "run"),
        ("sentences", "tfidf", "extend"),
        ("pairs", "bert", "extend"),
        ("tagging", "random", "extend"),
    ],
)
@pytest.mark.slow
def test_an_interrupted_study_resumes_and_keeps_its_finished_runs(stored, study, key, command):
    before = released(study, "report")
    shutil.rmtree(stored / study / "runs" / key / "1of1-seed0")
    same_run = [*shlex.split(before["commands"][0])[1:], "--out", study]
    worthit(*(same_run if command == "run" else ["extend", study]), "--device", "cpu")
    after = report(study)
    assert after["runs_finished"] == after["runs_planned"] == before["runs_planned"]
    assert after["dataset"]["fingerprint"] == before["dataset"]["fingerprint"]
    found, expected = scores(after), scores(before)
    redone, lost = found.pop((key, 1)), expected.pop((key, 1))
    assert found == {point: pytest.approx(each) for point, each in expected.items()}
    assert redone == pytest.approx(lost, abs=10)  # training varies by CPU and by release


@pytest.mark.parametrize("study", ["pairs-begun", "tagging-begun"])
@pytest.mark.slow
def test_the_same_run_command_takes_the_study_as_its_own(stored, study):
    before = report(study)
    worthit(*shlex.split(before["commands"][0])[1:], "--out", study, "--device", "cpu")
    assert_holds(report(study), before)


@pytest.mark.parametrize(
    ("study", "more", "new_runs"),
    [("pairs", {"embeddings": ["glove"]}, 4), ("tagging", {"fractions": ["1/16"]}, 3)],
)
@pytest.mark.slow
def test_a_study_is_extended_and_keeps_its_scores_and_models(stored, study, more, new_runs):
    before = released(study, "report")
    core.extend(study, device="cpu", **more)
    after = report(study)
    assert after["runs_finished"] == after["runs_planned"] == before["runs_planned"] + new_runs
    assert {point: scores(after)[point] for point in scores(before)} == {
        point: pytest.approx(each) for point, each in scores(before).items()
    }
    assert_predicts_as_released(study)


def test_another_model_is_compared_beside_the_stored_one(stored):
    core.compare("sentences", "keyword-rule.csv", name="The same rule")
    found = scores(report("sentences"))
    assert found["own-the-same-rule", 1] == found["own-keyword-rule", 1]
