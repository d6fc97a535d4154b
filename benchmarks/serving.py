"""One Banking77 row on one core: shipped folders, beside the libraries that a user would otherwise serve with."""

import csv
import random
import runpy
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import core
from core.corpus import Example
from core.data.load import load_corpus
from core.embeddings.known import SHORT_NAMES
from core.serving.costs import one_core
from core.serving.folders import run_folder

from .timing import Bench, Result

_TRAINING_ROWS, _TIMED_ROWS, _ROUNDS = 1200, 100, 3


def run(bench: Bench) -> Result:
    from sentence_transformers import SentenceTransformer

    corpus, draw = load_corpus("banking77"), random.Random(0)
    rows, texts = (
        draw.sample(corpus.train, _TRAINING_ROWS),
        [e.text for e in draw.sample(corpus.test, _TIMED_ROWS)],
    )
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with (root / "rows.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *((each.text, each.label) for each in rows)])
        core.run(
            root / "rows.csv",
            root / "study",
            preset="look",
            embeddings=["tfidf", "minilm"],
            fractions=[1],
            device="cpu",
        )
        summary = core.ship(root / "study", root / "minilm-6", model="minilm-6")
        core.ship(root / "study", root / "tfidf", model="tfidf")
        memory = run_folder(root / "minilm-6", [*map(Example, texts)]).footprint.memory_bytes or 0
        encoder = SentenceTransformer(SHORT_NAMES["minilm"], device="cpu")
        shipped = [
            runpy.run_path(str(root / key / "predict.py"))["Model"]().predict for key in ("minilm-6", "tfidf")
        ]
        minilm, tfidf, default, pipeline = _median_ms([*shipped, encoder.encode, _pipeline(rows)], texts)
    return Result(
        default / minilm,
        f"{summary.partition('.')[0]}: {minilm:.2f} ms in {memory / 1e6:.0f} MB, against {default:.1f} ms for "
        f"sentence-transformers. TF-IDF: {tfidf:.2f} ms, against {pipeline:.2f} ms for scikit-learn's pipeline.",
    )


def _pipeline(rows: Sequence[Example]) -> Callable[[str], object]:
    """scikit-learn's defaults. They count words alone, which is far less work than the shipped model's n-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    fitted = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(
        [e.text for e in rows], [e.label for e in rows]
    )
    return lambda text: fitted.predict([text])


def _median_ms(contestants: Sequence[Callable[[str], object]], texts: Sequence[str]) -> list[float]:
    """They take turns by round, and each counts with its best."""

    def seconds(predict: Callable[[str], object], text: str) -> float:
        started = time.perf_counter()
        predict(text)
        return time.perf_counter() - started

    with one_core():
        rounds = [
            [statistics.median(seconds(each, text) for text in texts) for each in contestants]
            for _ in range(_ROUNDS)
        ]
    return [1000 * min(own) for own in zip(*rounds, strict=True)]
