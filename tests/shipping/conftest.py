import csv
import json
import subprocess
import sys

import pytest

import core
from core import paths
from core.shipping.delivery import folder


@pytest.fixture(autouse=True)
def few_checked_rows(monkeypatch):
    monkeypatch.setattr(folder, "_CHECKED_ROWS", 50)


@pytest.fixture(scope="session")
def ask():
    """Runs a folder's command on these bytes."""

    def run(shipped, content):
        ended = subprocess.run(
            [sys.executable, shipped / "predict.py"], input=content, capture_output=True, check=True
        )
        return [json.loads(line) for line in ended.stdout.splitlines()]

    return run


@pytest.fixture(scope="session")
def reviews():
    with (paths.BUNDLED / "data" / "reviews.csv").open(encoding="utf-8", newline="") as file:
        return [(row["text"], row["label"]) for row in csv.DictReader(file)]


@pytest.fixture(scope="session")
def write_csv():
    def write(file, *rows):
        with file.open("w", encoding="utf-8", newline="") as opened:
            csv.writer(opened).writerows(rows)
        return file

    return write


@pytest.fixture(scope="session")
def look(new_home, reviews, write_csv):
    """A first look of 200 reviews, with 60 more as a test split of its own."""
    home = new_home()
    train = write_csv(home / "[x](y).csv", ("text", "label"), *reviews[:200])
    test = write_csv(home / "test.csv", ("text", "label"), *reviews[200:260])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        rungs = ["tfidf", "bert-tiny"]
        core.run(
            train, home / "study", test=test, preset="look", embeddings=rungs, fractions=[1], device="cpu"
        )
    return home / "study"
