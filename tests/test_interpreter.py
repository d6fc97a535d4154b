import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from core.errors import StudyError, WorthitError
from core.interpreter import in_fresh_process
from core.store.library import checked_name, list_studies


def test_the_answer_comes_back_with_its_types():
    assert in_fresh_process(list_studies) == list_studies()


def test_an_error_comes_back_as_the_same_record():
    with pytest.raises(StudyError) as here:
        checked_name("../é")
    with pytest.raises(StudyError) as there:
        in_fresh_process(checked_name, "../é")
    assert there.value.finding == here.value.finding


def test_a_crash_is_told_by_its_last_line():
    with pytest.raises(WorthitError, match=r"The worker crashed: AttributeError: .*no attribute '<lambda>'"):
        absent = lambda: None  # noqa: E731
        absent.__module__ = "core.paths"
        in_fresh_process(absent)


WAITING = """
import os, pathlib, tempfile, time

def wait() -> None:
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        pathlib.Path(scratch, str(os.getpid())).touch()
        time.sleep(120)
"""


def soon(holds):
    deadline = time.monotonic() + 60
    while not (found := holds()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.skipif(os.name != "posix", reason="elsewhere a process is ended without a word")
def test_it_ends_with_a_caller_that_is_killed_and_deletes_its_scratch_files(tmp_path):
    (tmp_path / "waiting.py").write_text(WAITING)
    program = "import waiting; from core.interpreter import in_fresh_process; in_fresh_process(waiting.wait)"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, Path(__file__).parents[1])))}
    with subprocess.Popen([sys.executable, "-B", "-c", program], cwd=tmp_path, env=env) as server:
        try:
            (mark,) = soon(lambda: list(tmp_path.glob("tmp*/*")))
            worker = psutil.Process(int(mark.name))
        finally:
            server.kill()
        assert soon(lambda: has_ended(worker))
    assert not mark.parent.exists()
