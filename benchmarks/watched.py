"""Running a worthit command as a user would, with nothing cached but the downloaded models."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree

import psutil

from core.paths import cache_dir

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Watched:
    started: float  # as a file's time
    seconds: float
    peak_bytes: int  # resident in the command and its children, mapped files included
    private_bytes: int  # the same without mapped files, where the system tells them apart


def empty_home(name: str) -> Path:
    """It stays afterwards, so that its study can be opened."""
    home, models = ROOT / "build" / "benchmarks" / name, cache_dir() / "models"
    rmtree(home, ignore_errors=True)
    models.mkdir(parents=True, exist_ok=True)
    (home / "cache").mkdir(parents=True)
    (home / "cache" / "models").symlink_to(models, target_is_directory=True)
    return home


def worthit(home: Path, *arguments: object) -> Watched:
    command, started = [sys.executable, "-m", "core", *map(str, arguments)], time.time()
    peak = private = 0
    process = psutil.Popen(
        command, cwd=ROOT, env={**os.environ, "WORTHIT_HOME": str(home)}, stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            memory = [each.memory_info() for each in (process, *process.children(recursive=True))]
            peak = max(peak, sum(each.rss for each in memory))
            private = max(private, sum(each.rss - getattr(each, "shared", 0) for each in memory))
        time.sleep(0.25)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Watched(started, time.time() - started, peak, private)
