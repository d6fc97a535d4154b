"""Real workers: starting, joining, queueing, cancelling and resuming them."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path

import psutil
import pytest

import core
from core import paths
from core.dashboard import jobs
from core.errors import DataError, StudyError, WorthitError
from core.models.embeddings.cache import cache_size
from core.store.job_board import board
from core.store.manage import delete_study, rename_study

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def no_worker_outlives_its_test(home):
    yield
    for job in jobs.all_jobs():
        jobs.cancel(job.name)


@pytest.fixture
def small(reviews_file):
    return jobs.RunArguments(reviews_file, embeddings=["random"], fractions=["1/16", "1/8"], device="cpu")


def until(name, reached):
    deadline = time.monotonic() + 400
    while not reached(status := jobs.status(name)):
        assert status.state in ("queued", "running") and time.monotonic() < deadline, status
        time.sleep(0.05)
    return status


def test_two_starts_of_one_study_share_a_worker(small):
    respelt = replace(small, data=str(small.data), embeddings="random", fractions=[0.125, "1/16"])
    with ThreadPoolExecutor() as browsers:
        first, second = browsers.map(jobs.start, ["one", "one"], [small, respelt])
    assert first.path == second.path == paths.studies_dir() / "one"
    with board() as found:
        workers = [child.pid for child in psutil.Process().children() if '"one"' in " ".join(child.cmdline())]
        assert workers == [found["one"].ticket.pid]
    with pytest.raises(StudyError, match="already running with other settings"):
        jobs.start("one", replace(small, seeds=2))
    with pytest.raises(StudyError, match="Cancel it first"):
        jobs.dismiss("one")


@pytest.fixture
def time_to_cancel(brief_workers):
    with brief_workers(steps=96):
        yield


def test_jobs_take_turns_and_survive_cancelling(small, tmp_path, time_to_cancel):
    data = tmp_path / "gone.csv"
    data.write_bytes(small.data.read_bytes())
    jobs.start("first", replace(small, data=data))
    jobs.start("dropped", small)
    jobs.start("bad", replace(small, data="missing.csv"))
    assert [job.state for job in jobs.all_jobs()] == ["running", "queued", "queued"]
    assert jobs.cancel("dropped").state == "cancelled"

    running = until("first", lambda status: status.done >= 1)
    assert until("bad", lambda status: status.message == "Waiting for first").state == "queued"
    with pytest.raises(StudyError, match="is training"):
        delete_study(running.path)
    cancelled = jobs.cancel("first")
    assert (cancelled.state, cancelled.done, cancelled.total) == ("cancelled", 1, 2)
    run = running.path / "runs/random/1of16-seed0/run.json"
    written = run.stat().st_mtime_ns
    data.unlink()

    assert jobs.resume("first").state == "queued"
    assert until("first", lambda status: status.seconds_left is not None).seconds_left > 0
    assert str(jobs.status("bad").problem).startswith("missing.csv: No such file")
    assert until("first", lambda status: status.state == "done").done == 2
    assert (core.report("first").runs_finished, run.stat().st_mtime_ns) == (2, written)
    assert [(job.name, job.state) for job in jobs.all_jobs()] == [
        ("dropped", "cancelled"),
        ("bad", "failed"),
        ("first", "done"),
    ]

    with pytest.raises(StudyError, match="already a study called 'first'"):
        jobs.start("first", small)
    rename_study(running.path, "renamed")
    jobs.dismiss("bad")
    assert [job.name for job in jobs.all_jobs()] == ["dropped"]


@pytest.fixture
def brief_recipe(brief_workers):
    with brief_workers(steps=16):
        yield


def test_a_worker_outlives_a_server_that_never_loads_torch(small, tmp_path, brief_recipe):
    (tmp_path / "data.csv").write_bytes(small.data.read_bytes())
    (tmp_path / "torch.py").write_text("raise SystemExit('the working folder is on the path')")
    server = (
        f"import sys; sys.path.insert(0, {str(ROOT.parent)!r}); import importlib;"
        # under another name, as when installed
        f"jobs = importlib.import_module({ROOT.name + '.core.dashboard.jobs'!r});"
        "jobs.start('kept', jobs.RunArguments('data.csv', embeddings=['random'], fractions=['1/16']));"
        "assert not {'torch', 'spacy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-P", "-c", server], cwd=tmp_path, check=True)
    assert jobs.status("kept").state == "running"
    until("kept", lambda status: status.state == "done")
    jobs.extend(paths.studies_dir() / "kept", seeds=2)
    assert until("kept", lambda status: status.state == "done").total == 2
    assert len(core.report("kept").curves[0].seed_scores) == 2


def test_bad_arguments_are_refused_before_a_worker_starts(small):
    for name, arguments, cause in [
        ("../x", small, "cannot name a study"),
        ("x", replace(small, fractions=["2"]), "out of range"),
        ("x", replace(small, preset="fast"), "no preset"),
    ]:
        with pytest.raises(WorthitError, match=cause):
            jobs.start(name, arguments)
    with pytest.raises(StudyError, match="no job or study called 'x'"):
        jobs.resume("x")
    assert (jobs.all_jobs(), jobs.status("x")) == ([], None)


@pytest.mark.slow
def test_the_estimate_checks_the_data_and_stores_nothing(small, tiny_bert, tmp_path):
    data = tmp_path / "long.csv"
    text = small.data.read_text(encoding="utf-8")
    data.write_text(f"{text}{'word ' * 600},positive,home,plain\n", encoding="utf-8")
    found = jobs.preflight(
        replace(small, data=data, embeddings="bert,random", encoder=tiny_bert, fractions=[1])
    )
    assert sum(found.rows.values()) == 151
    assert [(each.name, each.truncated_rows) for each in found.contenders] == [
        ("BERT-tiny", 0),  # it reads the long row in windows
        ("Random", 0),
    ]
    assert found.disk_bytes == pytest.approx(3.2e6, rel=0.7)  # two models of 2.2 MB in all, and the features
    assert (cache_size(), paths.studies_dir().exists()) == (0, False)
    with pytest.raises(DataError, match="No such file"):
        jobs.preflight(replace(small, data="missing.csv"))


@pytest.mark.slow
def test_the_estimate_scales_what_it_timed_by_the_work_that_is_planned(small, one_process, monkeypatch):
    ticks = count()
    monkeypatch.setattr(time, "perf_counter", lambda: next(ticks) / 8)  # all work takes equally long
    one, three = (jobs.preflight(replace(small, seeds=seeds)) for seeds in (1, 3))
    (alone,), (thrice,) = one.contenders, three.contenders
    assert thrice.seconds == pytest.approx(3 * alone.seconds) and alone.seconds > 0
    assert three.seconds > thrice.seconds


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("My reviews (2).csv.gz", "My-reviews-2.csv.gz"),
        ("../../up.tsv", "up.tsv"),
        ("C:\\Users\\me\\con.csv", "upload-con.csv"),
        ("..", "upload"),
        ("x" * 300 + ".jsonl", "x" * 60 + ".jsonl"),
    ],
    ids=range(5),
)
def test_an_upload_is_kept_by_content_under_a_safe_name(home, given, kept):
    file = jobs.keep_upload(given, b"one")
    assert (file.name, file.parents[1], file.read_bytes()) == (kept, home / "uploads", b"one")
    assert jobs.keep_upload(given, b"one") == file != jobs.keep_upload(given, b"two")
