"""Banking77 rows, one at a time and in a batch: shipped folders, beside the libraries that would otherwise serve.

The batch is timed where WORTHIT_ONNX_PYTHON names a Python that has `sentence-transformers[onnx]`.
"""

import csv
import json
import os
import random
import runpy
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

import core
from core.corpus import Example
from core.data.load import load_corpus
from core.models.embeddings.known import SHORT_NAMES
from core.shipping.serving.folders import run_folder

from .timing import Bench, Result

_TRAINING_ROWS, _TIMED_ROWS, _BATCH_ROWS, _ROUNDS = 1200, 100, 512, 3


def run(bench: Bench) -> Result:
    from sentence_transformers import SentenceTransformer

    corpus, draw = load_corpus("banking77"), random.Random(0)
    rows, texts = (
        draw.sample(corpus.train, _TRAINING_ROWS),
        [e.text for e in draw.sample(corpus.test, _BATCH_ROWS)],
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
        memory = (
            run_folder(root / "minilm-6", [*map(Example, texts[:_TIMED_ROWS])]).footprint.memory_bytes or 0
        )
        encoder = SentenceTransformer(SHORT_NAMES["minilm"], device="cpu")
        shipped = [runpy.run_path(str(root / key / "predict.py"))["Model"]() for key in ("minilm-6", "tfidf")]
        contestants = [*(each.predict for each in shipped), encoder.encode, _pipeline(rows)]
        minilm, tfidf, default, pipeline = _median_ms(contestants, texts[:_TIMED_ROWS])
        batch = _batch(shipped[0].predict_batch, texts, root / "baseline")
    return Result(
        default / minilm,
        f"{summary.partition('.')[0]}: {minilm:.2f} ms in {memory / 1e6:.0f} MB, against {default:.1f} ms for "
        f"sentence-transformers. TF-IDF: {tfidf:.2f} ms, against {pipeline:.2f} ms for scikit-learn's pipeline. "
        + batch,
    )


def _batch(predict_batch: Callable[[Sequence[str]], object], texts: Sequence[str], scratch: Path) -> str:
    """On all the cores that this process may use. They take turns by round, and each counts with its best."""
    if not (python := os.environ.get("WORTHIT_ONNX_PYTHON")):
        return "The batch was not timed, as WORTHIT_ONNX_PYTHON is not set."
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count()
    script = Path(__file__).with_name("onnx_baseline.py")
    command = [python, "-P", str(script), SHORT_NAMES["minilm"], str(scratch), str(cores)]

    def own() -> list[float]:
        clock, processor = time.perf_counter(), time.process_time()
        predict_batch(texts)
        return [time.perf_counter() - clock, time.process_time() - processor]

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as baseline:

        def theirs(precision: str) -> list[float]:
            assert baseline.stdin and baseline.stdout
            print(json.dumps([precision, texts]), file=baseline.stdin, flush=True)
            if not (reply := baseline.stdout.readline()):
                raise core.WorthitError(f"{python} cannot run sentence-transformers' ONNX back end.")
            return list(json.loads(reply))

        rounds = [[theirs("fp32"), theirs("int8"), own()] for _ in range(_ROUNDS)]
    fp32, int8, shipped = (
        f"{clock:.2f} ms ({processor:.2f})" for clock, processor in 1000 * np.min(rounds, axis=0) / len(texts)
    )
    return (
        f"A row of a batch of {len(texts)} on {cores} core(s), by the clock (and in processor time): {shipped}, "
        f"against {fp32} for sentence-transformers' ONNX back end, and {int8} for that in int8."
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
    """In processor time on one core. They take turns by round, and each counts with its best."""

    def seconds(predict: Callable[[str], object], text: str) -> float:
        started = time.process_time()
        predict(text)
        return time.process_time() - started

    with threadpool_limits(1):  # torch too, through OpenMP
        rounds = [
            [statistics.median(seconds(each, text) for text in texts) for each in contestants]
            for _ in range(_ROUNDS)
        ]
    return [1000 * min(own) for own in zip(*rounds, strict=True)]
