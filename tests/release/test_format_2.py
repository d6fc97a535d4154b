"""Studies that the second release stored, and what it answered about them. make_format_2.py made both."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pytest

import core
from core.store.library import open_study
from core.store.notes import review_of
from tests.release.test_format_1 import assert_holds, report, scores, worthit

STORED = Path(__file__).with_name("format-2")
STUDIES = ("sentences", "tagging")
# That release gave each of these keys to two models.
RENAMED = {"tfidf": "tfidf-split", "majority": "majority-split"}
RUNGS = ("bert-1", "bert-2")  # those whose curves that release reported
OF_A_RUNG = ("embedding", "score", "low", "high", "rows_tested", "disk_bytes", "memory_bytes", "depth")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "format-2"))
    monkeypatch.setenv("WORTHIT_BF16", "0")
    return Path.cwd()


def released(study, command):
    return json.loads((STORED / f"{study}.json").read_text())[command]


def widened(entry, middle):
    """That release's intervals out of fold were too narrow, and they are now a fifth wider."""
    return entry | {end: entry[middle] + 1.2 * (entry[end] - entry[middle]) for end in ("low", "high")}


def figures(study):
    """What its report measured, without the judgements, whose methods may improve."""
    old = released(study, "report")
    kept = {
        name: [each | {"embedding": RENAMED.get(each["embedding"], each["embedding"])} for each in old[name]]
        for name in ("curves", "standings", "classes", "slices")
    }
    kept["ladder"] = [{name: rung[name] for name in OF_A_RUNG} for rung in old["ladder"]]
    kept["ladder"] = [widened(each, "score") if each["rows_tested"] > 41 else each for each in kept["ladder"]]
    floor = next((each["score"] for each in old["ladder"] if each["embedding"] == "majority"), 0)
    for points in (kept["curves"], kept["standings"]):
        for each in (each for each in points if each["embedding"] in RUNGS):
            each |= widened(each, "score") if "low" in each else {}
            each["gap"] = each["gap"] and widened(each["gap"], "value")
            if "beats_floor" in each:
                each["beats_floor"] &= each["low"] > floor
    kept["own_slices"] = [{name: each[name] for name in ("name", "where")} for each in old["own_slices"]]
    return kept | {name: old[name] for name in ("dataset", "runs_finished", "runs_planned", "commands")}


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_gives_the_figures_that_it_gave(stored, study):
    assert_holds(report(study), figures(study))


@pytest.mark.parametrize("imported", [False, True])
def test_it_keeps_its_decisions_its_slices_and_its_budget(stored, imported):
    study = core.import_study("sentences.zip") if imported else "sentences"
    assert [each.action for each in review_of(open_study(study)).decisions] == ["drop", "keep", "relabel"]
    core.export_corrected(study, "again.csv")
    assert Path("again.csv").read_bytes() == Path("corrected.csv").read_bytes()
    found = core.report(study)
    assert [(each.name, list(each.where)) for each in found.own_slices] == [("Negated", ["text has not"])]
    assert found.recommendation.budget.max_mb == 50
    assert all(rung.median_ms for rung in found.ladder if rung.method != "given")


def test_it_can_be_exported_again(stored):
    core.export_study("sentences", "again.zip")
    found = report(core.import_study("again.zip", name="sentences"))
    assert_holds(found, figures("sentences"))


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.slow
def test_its_models_answer_as_they_did(stored, study):
    expected = [
        each | {"answers": {RENAMED.get(key, key): answer for key, answer in each["answers"].items()}}
        for each in released(study, "predict")
    ]
    asked = [*(each["text"] for each in expected), "--embeddings", ",".join(expected[0]["answers"])]
    with mock.patch("core.shipping.serving.live.calibration_of", return_value=None):  # the release had none
        found = json.loads(worthit("predict", study, *asked, "--json", "--device", "cpu"))
    assert_holds(found, expected, within=5e-3)  # the weights and features are fp16


@pytest.mark.slow
def test_an_interrupted_study_resumes_and_ships(stored):
    before = scores(report("sentences"))
    shutil.rmtree(stored / "sentences" / "runs" / "tfidf" / "1of1-seed0")
    worthit("extend", "sentences", "--embeddings", "tfidf", "--device", "cpu")
    after = report("sentences")
    found = scores(after)
    assert found.pop(("tfidf-split", 1)) == pytest.approx(before.pop(("tfidf-split", 1)), abs=10)
    assert found == before and after["runs_finished"] == after["runs_planned"]
    assert core.ship("sentences", "model", model="tfidf").startswith("TF-IDF")
