"""Does a stated time hold on fresh rows? It times the models of the studies that `benchmarks regret` has left."""

import os
import runpy
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from core.shipping.serving.folders import run_folder, scratch_folder
from core.shipping.serving.footprints import typical_rows
from core.shipping.serving.saved import saved_model, with_models
from core.store.read import Study

from .draws import Draw
from .regret import DEVELOPED_ON, FOLDER, HELD_APART

_MODELS = ("tfidf", "glove-pooled", "minilm-0", "minilm-2", "minilm-6", "bert-8")
_TURNS, _WARM_ROWS, _TIMED_ROWS = 3, 100, 200


def fresh_ms(folder: Path, draw: Draw, turn: int) -> list[float]:
    """By the wall clock, in a plain loop over rows that the study never saw."""
    model, rows = runpy.run_path(str(folder / "predict.py"))["Model"](), _WARM_ROWS + _TIMED_ROWS
    times = []
    for row in map(draw.task.as_raw_text, draw.fresh[turn * rows :][:rows]):
        started = time.perf_counter()
        model.predict(row.texts if row.text_b else row.text)
        times.append(1000 * (time.perf_counter() - started))
    return times[_WARM_ROWS:]


def main() -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    threadpool_limits(1)
    ratios = defaultdict(list)
    for name in (*DEVELOPED_ON, *HELD_APART):
        study, draw = Study(FOLDER / name / "study"), Draw(name)
        for contender in filter(None, map(with_models(study).get, _MODELS)):
            with scratch_folder(saved_model(study, contender), int8=True) as (folder, _):
                for turn in range(_TURNS):
                    stated = run_folder(folder, time=typical_rows(study)).footprint
                    fresh = np.quantile(fresh_ms(folder, draw, turn), [0.5, 0.95])
                    ratios[contender.name].append(fresh / [stated.median_ms, stated.p95_ms or np.nan])
    print("| Model | Fresh median over stated | Eight in ten turns | Fresh p95 over stated |")
    for model, own in ratios.items():
        (low, _), (median, slow), (high, _) = np.quantile(own, [0.1, 0.5, 0.9], axis=0)
        print(f"| {model} | {median:.2f} | {low:.2f} to {high:.2f} | {slow:.2f} |")


if __name__ == "__main__":
    main()
