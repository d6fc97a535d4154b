"""Running a worthit command as a user would, with nothing cached but the downloaded models."""

import math
import os
import subprocess
import sys
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree
from unittest.mock import patch

import psutil

from core.paths import cache_dir

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Watched:
    started: float  # as a file's time
    seconds: float
    peak_bytes: int  # resident in the command and its children, mapped files included
    private_bytes: int  # the same without mapped files, where the system tells them apart
    first_output: float  # when it first printed a result
    memory: tuple[tuple[float, int], ...]  # resident bytes, by time

    def peak_until(self, moment: float) -> int:
        return max(resident for at, resident in self.memory if at <= moment)


def empty_home(name: str) -> Path:
    """It stays afterwards, so that its study can be opened."""
    home, models = ROOT / "build" / "benchmarks" / name, cache_dir() / "models"
    rmtree(home, ignore_errors=True)
    models.mkdir(parents=True, exist_ok=True)
    (home / "cache").mkdir(parents=True)
    (home / "cache" / "models").symlink_to(models, target_is_directory=True)
    return home


def using_home(home: Path) -> AbstractContextManager[object]:
    return patch.dict(os.environ, WORTHIT_HOME=str(home))


def worthit(home: Path, *arguments: object) -> Watched:
    command, started = [sys.executable, "-m", "core", *map(str, arguments)], time.time()
    resident, private, first_output, output = [], 0, math.inf, home / "output.txt"
    with output.open("wb") as file, using_home(home):
        process = psutil.Popen(command, cwd=ROOT, stdout=file)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            memory = [each.memory_info() for each in (process, *process.children(recursive=True))]
            resident.append((time.time(), sum(each.rss for each in memory)))
            private = max(private, sum(each.rss - getattr(each, "shared", 0) for each in memory))
        if output.stat().st_size:
            first_output = min(first_output, time.time())
        time.sleep(0.25)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    peak = max(size for _, size in resident)
    return Watched(started, time.time() - started, peak, private, first_output, tuple(resident))
