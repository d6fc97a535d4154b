"""Real workers that are killed, crash, or fill the disk."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace

import pytest

import core
from core import paths
from core.dashboard import jobs
from core.models.embeddings.cache import cache_size
from core.store.job_board import board

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")


@pytest.fixture(scope="module", autouse=True)
def brief_recipe(brief_workers):
    with brief_workers(steps=160):
        yield


@pytest.fixture(autouse=True)
def no_worker_outlives_its_test(home):
    yield
    for job in jobs.all_jobs():
        jobs.cancel(job.name)


@pytest.fixture(scope="module")
def arguments(reviews_file, tiny_bert, tmp_path_factory):
    # Named as the jobs are, since a job of another name gives its study another title.
    data = shutil.copy(reviews_file, tmp_path_factory.mktemp("data") / "study.csv")
    return jobs.RunArguments(
        data, embeddings=["bert", "random"], encoder=tiny_bert, fractions=["1/16", "1"], device="cpu"
    )


@pytest.fixture(scope="module")
def unbroken(arguments, new_home, brief_recipe):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(new_home()))
        given = {name: value for name, value in asdict(arguments).items() if value}
        return results(core.run(**given).path)


def results(study):
    """Every file's bytes, less the clock's part in them."""
    files = (file for file in study.rglob("*") if file.is_file() and file.name != ".lock")
    return {
        file.relative_to(study).as_posix(): json.loads(file.read_bytes()) | {"seconds": 0, "created": ""}
        if file.suffix == ".json"
        else file.read_bytes()
        for file in files
    }


def until(reached):
    deadline = time.monotonic() + 400
    while not reached(status := jobs.status("study")):
        assert status.state in ("queued", "running") and time.monotonic() < deadline, status
        time.sleep(0.02)
    return status


def ended():
    return until(lambda status: status.state not in ("queued", "running"))


def signal_worker(number):
    with board() as found:
        os.kill(found["study"].ticket.pid, number)


def test_kills_at_several_moments_change_no_bit(arguments, unbroken):
    moments = [
        lambda status: status.message == "Loading the embeddings",  # before the study exists
        lambda status: cache_size() > 150_000,  # among the encoder's batches
        lambda status: status.done >= 2.3,  # within a full-size run
    ]
    jobs.start("study", arguments)
    for moment in moments:
        until(moment)
        signal_worker(signal.SIGKILL)
        status = ended()
        assert status.state == "failed"
        assert "was killed" in str(status.problem)
        jobs.resume("study")
    status = ended()
    assert (status.state, status.done, status.total) == ("done", 4, 4)
    assert results(status.path) == unbroken


def test_a_crash_shows_its_cause(arguments):
    jobs.start("study", arguments)
    until(lambda status: status.message.startswith("Reading"))
    signal_worker(signal.SIGSEGV)
    assert "crashed: Fatal Python error: Segmentation fault" in str(ended().problem)


@contextmanager
def little_room(folder, size):
    """A small tmpfs where mounting is allowed, else a limit on the size of a worker's files."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", str(folder)]
    mounted, limits = False, resource.getrlimit(resource.RLIMIT_FSIZE)
    with suppress(OSError):
        mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0

    def start(arguments):
        resource.setrlimit(resource.RLIMIT_FSIZE, limits if mounted else (size, limits[1]))
        try:
            jobs.start("study", arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    def make_room():
        if mounted:
            subprocess.run(["mount", "-o", "remount,size=100m", str(folder)], check=True)

    try:
        yield start, make_room
    finally:
        if mounted:
            subprocess.run(["umount", "-l", str(folder)], check=True)


def test_a_full_disk_is_explained_and_loses_no_finished_run(arguments, unbroken, home, tmp_path, monkeypatch):
    with little_room(tmp_path / "disk", 700_000) as (start, make_room), monkeypatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(tmp_path / "disk"))
        paths.cache_dir().mkdir()
        (paths.cache_dir() / "models").symlink_to(home / "cache" / "models")
        start(arguments)
        status = ended()
        assert (status.state, status.done) == ("failed", 2)
        assert "Free some space" in str(status.problem)
        assert core.report(status.path).runs_finished == 2
        make_room()
        assert results(core.extend("study", device="cpu").path) == unbroken


def test_a_loss_of_nan_fails_the_job_and_keeps_the_other_runs(arguments, tmp_path):
    vectors = tmp_path / "huge.txt"
    vectors.write_text(
        "".join(f"{word} {' '.join(['3e38'] * 50)}\n" for word in ("the", "a", "and", ".", ","))
    )
    jobs.start("study", replace(arguments, embeddings=["bert", str(vectors)], fractions=["1/16"]))
    status = ended()
    assert (status.state, status.done, status.total) == ("failed", 1, 2)
    assert "huge.txt" in str(status.problem)
    assert "not a finite number" in str(status.problem)
    assert core.report(status.path).runs_finished == 1
