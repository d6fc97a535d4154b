import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

from core import paths

# Threads that spin while they wait make two torch processes on few cores many times slower.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

ROOT = Path(__file__).parents[1]
DOWNLOADED_MODELS = paths.cache_dir() / "models"


@pytest.fixture(scope="session")
def new_home(tmp_path_factory):
    """Makes an empty WORTHIT_HOME that shares the downloaded models."""

    def make():
        home = tmp_path_factory.mktemp("home")
        DOWNLOADED_MODELS.mkdir(parents=True, exist_ok=True)
        (home / "cache").mkdir()
        (home / "cache" / "models").symlink_to(DOWNLOADED_MODELS, target_is_directory=True)
        return home

    return make


@pytest.fixture(autouse=True)
def home(new_home, monkeypatch):
    home = new_home()
    monkeypatch.setenv("WORTHIT_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def tiny_bert():
    return "google/bert_uncased_L-2_H-128_A-2"


@pytest.fixture(scope="session")
def reviews_file(tmp_path_factory):
    """The first 150 rows of the bundled sample."""
    with (paths.BUNDLED / "data" / "reviews.csv").open(encoding="utf-8", newline="") as source:
        rows = list(csv.reader(source))[:151]
    file = tmp_path_factory.mktemp("data") / "reviews.csv"
    with file.open("w", encoding="utf-8", newline="") as target:
        csv.writer(target).writerows(rows)
    return file


@pytest.fixture(scope="session")
def cli():
    def run(*arguments, env=None):
        command = [sys.executable, "-m", "core", *map(str, arguments)]
        environment = {**os.environ, "COLUMNS": "200", **(env or {})}
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)

    return run
