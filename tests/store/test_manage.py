import json
import shutil

import pytest

import core
from core import paths
from core.cli.flags import split_names
from core.cli.serve import server_command
from core.dashboard import jobs
from core.errors import StudyError, WorthitError
from core.models.embeddings import cache as feature_cache
from core.store import write
from core.store.archive import import_study
from core.store.library import bundled_name, checked_name, open_study, safe_name
from core.store.manage import delete_study, rename_study


def own_names():
    return [entry.name for entry in core.studies() if not entry.bundled]


def test_renaming_moves_the_study_and_never_replaces_another(study):
    curves = core.report(study).curves
    shutil.copytree(study, study.with_name("other"))
    with pytest.raises(StudyError, match="'other' is taken"):
        rename_study(study, "other")
    assert rename_study(study, "Café v1.2") == study.with_name("Café v1.2")
    assert own_names() == ["Café v1.2", "other"]
    assert core.report("Café v1.2").curves == curves


@pytest.mark.parametrize(
    "name", ["", "..", "../x", "a/b", "a\\b", ".hidden", "a.", "a\n", "NUL", "x" * 81, "語" * 80, "a~2"]
)
def test_unsafe_names_are_refused_and_can_be_made_safe(study, name):
    with pytest.raises(StudyError, match="cannot name a study"):
        rename_study(study, name)
    assert checked_name(safe_name(name))


def test_deleting_removes_even_a_damaged_study(study):
    (study / "study.json").write_text("{")
    (study / ".partial-left-by-a-kill").mkdir()
    delete_study(study)
    assert list(paths.studies_dir().iterdir()) == []


def test_deleting_keeps_the_users_own_files(study):
    (study / "notes.txt").write_text("mine")
    delete_study(study)
    assert [file.name for file in study.iterdir()] == ["notes.txt"]
    with pytest.raises(StudyError, match="not a study"):
        delete_study(study)


@pytest.mark.parametrize("change", [delete_study, lambda path: rename_study(path, "new")])
def test_busy_and_bundled_studies_are_left_alone(study, change, monkeypatch):
    with write.locked(study), pytest.raises(StudyError, match="Another process is writing"):
        change(study)
    monkeypatch.setattr("core.paths.BUNDLED", study.parents[1])
    with pytest.raises(StudyError, match="bundled"):
        change(study)
    assert core.report(study).runs_finished == 4


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:100], r"broken/study.json is damaged"),
        (lambda text: json.dumps(json.loads(text) | {"format_version": 7}), r"broken has format 7.*Upgrade"),
    ],
)
def test_an_unreadable_study_is_named_and_the_others_open(study, damage, message):
    manifest = shutil.copytree(study, study.with_name("broken")) / "study.json"
    manifest.write_text(damage(manifest.read_text()))
    assert own_names() == ["broken", "mine"]
    with pytest.raises(StudyError, match=message):
        core.report("broken")
    assert core.report("mine").runs_finished == 4


def test_read_only_changes_nothing(study, reviews_file, monkeypatch):
    monkeypatch.setenv("WORTHIT_READ_ONLY", "1")
    arguments = jobs.RunArguments(reviews_file)
    for action, *given in [
        (rename_study, study, "new"),
        (delete_study, study),
        (import_study, reviews_file),
        (feature_cache.clear_cache,),
        (feature_cache.set_cache_cap, 0),
        (jobs.start, "new", arguments),
        (jobs.preflight, arguments),
        (jobs.extend, study),
        (jobs.attach, study, reviews_file),
        (jobs.keep_upload, "a.csv", b"a"),
        *((action, "mine") for action in (jobs.resume, jobs.cancel, jobs.dismiss)),
    ]:
        with pytest.raises(WorthitError, match="read-only"):
            action(*given)
    assert sorted(path.name for path in paths.data_dir().iterdir()) == ["cache", "studies"]


def test_only_a_read_only_server_may_leave_loopback():
    with pytest.raises(WorthitError, match="Add --read-only"):
        server_command("0.0.0.0", None, browser=False, read_only=False)
    assert "--server.address=127.0.0.1" in server_command("127.0.0.1", None, browser=False, read_only=False)
    shared = server_command("demo.example", None, browser=False, read_only=True)
    assert {"--server.address=demo.example", "--server.allowedHosts=demo.example"} <= set(shared)
    assert "--server.allowedHosts=*" not in shared


def test_splits_are_named_in_pairs():
    assert split_names("train=a, test=b,dev=") == {"train": "a", "test": "b", "dev": ""}
    for wrong in ("train", "train=a,train=b"):
        with pytest.raises(WorthitError, match="each split once"):
            split_names(wrong)


def test_a_users_study_keeps_its_name_beside_a_bundled_one():
    own = shutil.copytree(paths.BUNDLED / "studies" / "cr", paths.studies_dir() / "trec")
    assert (open_study("trec").path, bundled_name("trec")) == (own, "trec~bundled")
    assert open_study("trec~bundled").dataset.title == "TREC"
    assert bundled_name("cr") == "cr"
