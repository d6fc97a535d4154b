"""Growing and mending a stored study, whose data file is gone."""

import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import core
from core.errors import ModelError, StudyError
from core.models.contenders.encoders import FrozenEncoder
from core.models.embeddings.cache import cache_file
from core.models.embeddings.contextual import Encoder
from core.models.fitting.work import Work
from core.shipping.serving.saved import saved_model
from core.store.read import Study
from core.training import pace


def vector_file(folder, words, value=0.5):
    file = folder / "own.txt"
    file.write_text("".join(f"{word} {value} {number} -1 2\n" for number, word in enumerate(words)))
    return str(file)


def without_bert_runs(study):
    """Returns the weights that were there."""
    weights = saved_model(Study(study), Study(study).contender("bert")).weights
    shutil.rmtree(study / "runs" / "bert")
    return weights


@pytest.fixture
def encoded(monkeypatch):
    """The size of every batch that reaches the encoder."""
    sizes, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder, "encode", lambda self, batch: sizes.append(len(batch)) or encode(self, batch)
    )
    return sizes


def test_an_extension_redoes_no_run(study, tmp_path):
    before = {file: file.stat().st_mtime_ns for file in study.glob("runs/*/*/*")}
    vectors, seen = vector_file(tmp_path, ["good", "bad"]), []
    report = core.extend(
        "mine", seeds=2, embeddings=["bert", vectors], fractions=["1/2"], on_progress=seen.append
    )
    assert (report.runs_finished, report.runs_planned) == (14, 14)  # what is new is not trained at 1/4
    assert list(report.contenders) == ["bert", "random", "file-own-txt"]
    assert {file: file.stat().st_mtime_ns for file in before} == before
    assert report.commands[1:] == (
        f"worthit extend mine --seeds 2 --embeddings bert,{vectors} --fractions 1/2",
    )
    done = [progress.done for progress in seen if progress.total]
    assert (done[0], done[-1], done) == (4, 14, sorted(done))
    assert core.extend("mine", seeds=1) == report


def test_a_damaged_run_is_named_and_can_be_made_again(study):
    before, folder = core.report(study), study / "runs" / "random" / "1of1-seed0"
    (folder / "predictions.parquet").write_bytes(b"junk")
    with pytest.raises(StudyError, match=f"Delete {folder} and resume"):
        core.report(study)
    shutil.rmtree(folder)
    assert core.extend(study) == before


def features_file(study):
    return cache_file(Encoder(Study(study).contender("bert").source, torch.device("cpu")).cache_name)


def test_only_a_damaged_cache_entry_is_encoded_again(study, encoded):
    without_bert_runs(study)
    curves = core.extend(study).curves
    assert sum(encoded) == 151
    with closing(sqlite3.connect(features_file(study))) as db, db:
        db.execute("UPDATE features SET vectors = zeroblob(length(vectors)) WHERE rowid = 7")
    without_bert_runs(study)
    encoded.clear()
    assert core.extend(study).curves == curves
    assert encoded == [1]


def test_a_second_study_of_the_same_texts_encodes_nothing(reviews_file, tiny_bert, brief_training, encoded):
    settings = {"embeddings": "bert", "encoder": tiny_bert, "device": "cpu"}
    with brief_training():
        first = core.run(reviews_file, fractions=["1/4", 1], **settings)
        assert sum(encoded) == 150
        encoded.clear()
        core.run(reviews_file, first.path.with_name("other-splits"), fractions=[1], seed=1, **settings)
    assert encoded == []


def test_a_damaged_cache_file_is_replaced(study):
    weights, file = without_bert_runs(study), features_file(study)
    file.parent.mkdir()
    file.write_bytes(b"junk" * 10_000)
    core.extend(study)
    assert file.read_bytes().startswith(b"SQLite")
    np.testing.assert_equal(without_bert_runs(study), weights)


def test_the_encoder_goes_on_in_smaller_batches_when_memory_runs_out(study, encoded, monkeypatch):
    scores, encode = [point.score for point in core.report(study).curves], Encoder.encode
    without_bert_runs(study)

    def cramped(self, batch):
        if len(batch) > 4:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return encode(self, batch)

    monkeypatch.setattr(Encoder, "encode", cramped)
    assert [point.score for point in core.extend(study).curves] == scores
    assert sum(encoded) >= 151
    assert max(encoded) <= 4


def test_vectors_that_cover_no_word_are_refused(study, tmp_path):
    with pytest.raises(ModelError, match="none of the dataset's words"):
        core.extend(study, embeddings=[vector_file(tmp_path, ["xqzzy", "wqjjk"])])
    assert len(Study(study).manifest.contenders) == 2


def test_new_texts_need_no_known_word(study, tmp_path):
    """The vectors lack even "the", so only the study's own words can tell how wide they are."""
    core.extend(study, embeddings=[vector_file(tmp_path, ["Zanzibar", "good"])])

    def confidence(text):
        return core.predict(study, [text], embeddings=["file-own-txt"])[0].answers["file-own-txt"].confidence

    assert confidence("xqzzy wqjjk") == confidence("plmnb vcxzq") != confidence("xqzzy good")


def test_time_left_weighs_runs_by_their_work_and_learns_from_those_that_end(study, monkeypatch):
    shutil.rmtree(study / "runs" / "bert")
    opened, told, clock = Study(study), [], [0.0]
    monkeypatch.setattr(pace, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    monkeypatch.setattr(pace, "_TRUST_SECONDS", 1e-9)
    monkeypatch.setattr(FrozenEncoder, "feature_work", lambda *_: Work())
    monkeypatch.setattr(
        FrozenEncoder, "work", lambda kind, contender, plan, f: Work(plain_seconds=40 * float(f))
    )
    keeper = pace.Pace(told.append, "cpu")
    keeper.plan(opened)
    with keeper.step(pace.WorkItem(opened.contender("bert"), opened.manifest.fractions[0]), "", runs=1):
        clock[0] += 30  # where 10 were foreseen
    assert [(each.done, each.total, round(each.seconds_left)) for each in told] == [(2, 4, 50), (3, 4, 120)]
