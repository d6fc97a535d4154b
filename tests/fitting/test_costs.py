import json
import shutil

import pytest

import core
from core import paths
from core.store.library import open_study


def test_a_study_without_a_first_look_is_timed_in_its_shipped_form(reviews_file, tmp_path, monkeypatch):
    monkeypatch.setenv("WORTHIT_COSTS", "1")
    report = core.run(reviews_file, embeddings="tfidf", fractions=[1], device="cpu")
    (rung,) = report.ladder
    assert report.costs.models == [rung] and 0 < rung.median_ms <= rung.p95_ms
    core.ship(report.path, tmp_path / "folder", model="tfidf")
    card = json.loads((tmp_path / "folder" / "model.json").read_text())["card"]
    assert rung.disk_bytes == pytest.approx(card["disk_bytes"], abs=20_000)  # the card itself
    assert core.extend(report.path, device="cpu").costs == report.costs

    (report.path / "costs.json").write_text("{")
    with pytest.raises(core.WorthitError, match="worthit measure"):
        core.report(report.path)
    assert core.measure(report.path).ladder[0].disk_bytes == rung.disk_bytes


def test_an_unfinished_study_cannot_be_measured():
    study = shutil.copytree(open_study("sample").path, paths.studies_dir() / "copy")
    shutil.rmtree(study / "runs" / "random")
    with pytest.raises(core.WorthitError, match="no full-size model of every contender"):
        core.measure(study)
