import shutil

import pytest

import core
from core import paths
from core.embeddings.contextual import Encoder
from core.serving import costs
from core.store.library import open_study


def test_a_run_ends_by_measuring_each_model_in_its_own_process(
    reviews_file, tiny_bert, brief_training, monkeypatch
):
    monkeypatch.setenv(costs.SWITCH, "1")
    with brief_training():
        report = core.run(
            reviews_file, embeddings="bert,majority", encoder=tiny_bert, fractions=[1], device="cpu"
        )
    bert, majority = report.costs.models
    assert 0 < bert.median_ms <= bert.p95_ms
    assert majority.memory_bytes < bert.memory_bytes - 100e6
    assert majority.disk_bytes < 2000 < 17e6 < bert.disk_bytes
    assert report.costs.fine_tuning_seconds > 0
    assert core.extend(report.path, device="cpu").costs == report.costs


def test_every_timed_row_is_encoded_although_every_text_is_cached(task_studies, monkeypatch):
    monkeypatch.setenv("WORTHIT_HOME", str(task_studies))
    monkeypatch.setattr(costs, "_SECONDS", 0)
    encode, sizes = Encoder.encode, []
    monkeypatch.setattr(
        Encoder, "encode", lambda self, batch: sizes.append(len(batch)) or encode(self, batch)
    )
    cost = costs._measure(open_study("nli").path, "bert", "cpu")
    assert sizes.count(1) >= cost.timed_rows == 20


def test_an_unfinished_study_cannot_be_measured(task_studies):
    study = shutil.copytree(task_studies / "studies" / "nli", paths.studies_dir() / "nli")
    shutil.rmtree(study / "runs" / "random")
    with pytest.raises(core.WorthitError, match="no full-size model of every contender"):
        core.measure(study, device="cpu")
