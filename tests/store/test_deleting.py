"""Delete leaves no copy of a study's text behind."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import core
from core import paths
from core.models.embeddings.cache import cache_file, open_cache
from core.store import job_board, uploads, write
from core.store.manage import delete_study
from tests.tickets import tickets


def study_of(name, fingerprint, upload=""):
    """Deleting reads no more of a study than this."""
    (folder := paths.studies_dir() / name).mkdir(parents=True)
    manifest = {"dataset": {"fingerprint": fingerprint}, "commands": [f"worthit run {upload}"]}
    (folder / "study.json").write_text(json.dumps(manifest))
    (folder / "texts.parquet").touch()
    return folder


def encode(owner, *texts):
    with open_cache("revision", 4, owner) as cache:
        cache.hold(texts)
        cache.put((text, np.frombuffer(text.upper().ljust(8), np.float16)) for text in texts)


def cached():
    with closing(sqlite3.connect(cache_file("revision"))) as db:
        return {key for (key,) in db.execute("SELECT key FROM features")}


def test_vectors_go_with_the_last_study_that_has_their_text():
    first, second = study_of("first", "a"), study_of("second", "b")
    twin = shutil.copytree(first, first.with_name("twin"))
    encode("a", b"secret", b"common", b"stale")
    encode("b", b"common", b"other")
    encode("a study that was removed by hand", b"stale")
    encode("a study in another folder", b"far")
    delete_study(twin)
    assert b"secret" in cached()
    delete_study(first)
    assert cached() == {b"common", b"other", b"far"}
    assert b"secret" not in cache_file("revision").read_bytes().lower()
    delete_study(second)
    assert cached() == {b"far"}


@pytest.mark.slow
def test_added_rows_vectors_go_and_those_of_another_study_of_the_same_data_stay(tmp_path, tiny_bert):
    def vectors():
        with closing(sqlite3.connect(next(paths.features_dir().glob("*.sqlite")))) as db:
            return {key for (key,) in db.execute("SELECT key FROM features")}

    rows = tickets()[20:90][["message", "queue"]].set_axis(["text", "label"], axis=1)
    rows[50:].to_csv(tmp_path / "extra.csv", index=False)
    settings = {"embeddings": ["probe:bert"], "encoder": tiny_bert, "fractions": [1], "device": "cpu"}
    plain, own = core.run(rows[:50], paths.studies_dir() / "plain", **settings), vectors()
    more = core.run(rows[:50], paths.studies_dir() / "more", extra_train=tmp_path / "extra.csv", **settings)
    assert vectors() > own
    delete_study(more.path)
    assert vectors() == own != set()
    delete_study(plain.path)
    assert not vectors()


@pytest.mark.parametrize("owner", ["", "a"], ids=["older cache", "damaged study"])
def test_vectors_that_may_be_the_studys_go_too(owner):
    study, _ = study_of("first", "a"), study_of("second", "b")
    encode(owner, b"secret")
    encode("b", b"other")
    if owner:
        (study / "study.json").write_text("{")
    delete_study(study)
    assert cached() == {b"other"}


def test_an_upload_goes_though_a_failed_job_used_it_too(home):
    own, other = (uploads.keep_upload("a.csv", content) for content in (b"secret", b"other"))
    for name, upload in (("failed", own), ("unrelated", other)):
        facts = {"device": "cpu", "directory": home, "place": 1, "created": 0, "pid": 2**22, "token": "gone"}
        ticket = job_board.Ticket(
            study=paths.studies_dir() / name, kind="run", arguments={"data": str(upload)}, **facts
        )
        write.save_record(job_board.board_dir() / name / job_board.TICKET, ticket)
    delete_study(study_of("first", "a", own))
    with job_board.board() as jobs:
        assert (own.exists(), other.exists(), list(jobs)) == (False, True, ["unrelated"])
