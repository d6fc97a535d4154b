"""Does the quick preset widen BERT's lead? Cross-validation within CR's training rows, against a full sweep.

Dev chooses rates and stopping points, as in a study. CR's test rows are never read.
"""

import argparse
import json
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from fractions import Fraction
from functools import cache
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch

from core.data.splits.making import Splits
from core.models.contenders import resolve, trained_kind
from core.models.contenders.workspace import Workspace
from core.models.embeddings.inputs import Inputs
from core.models.embeddings.known import BERT_UNCASED
from core.models.embeddings.parser import Parser
from core.models.embeddings.texts import text_table
from core.models.fitting.inference import infer
from core.models.fitting.presets import PRESETS
from core.models.fitting.sweep import sweep
from core.models.fitting.trial import Problem
from core.scoring import Array, Gold
from core.store.atomic import staged
from core.study import FULL, subset_size
from core.tasks import task_of
from core.training.request import RunArguments, build_request

FOLDS = 5
FRACTIONS = (Fraction(1, 16), FULL)
CHEAP = ("glove", "random")
EMBEDDINGS = ("bert", *CHEAP)
_QUICK = PRESETS["quick"].recipes["cnn"]
_GRID = PRESETS["paper"].recipes["cnn"].rates
_NO_SHORTCUTS = {"cull_shares": (), "patience_share": None, "max_steps": None}
RECIPES = {
    "quick": _QUICK,
    "full": _QUICK.model_copy(update={"rates": _GRID, "first_rates": _GRID, **_NO_SHORTCUTS}),
}
_CPU = torch.device("cpu")
_RESAMPLES = 10_000

Right = dict[tuple[str, str], Array]  # by recipe and embedding: [fractions, rows], 1 for a right answer


@cache
def _data() -> tuple[Splits, pa.Table]:
    splits = build_request(RunArguments("cr")).splits
    return splits, text_table([*splits.examples["train"], *splits.examples["dev"]], Parser())


def _file(folder: Path, fold: int, key: str) -> Path:
    return folder / f"fold{fold}-{key}.json"


def _train(folder: Path, fold: int, key: str) -> None:
    """Stores which held-out rows each recipe gets right at each size."""
    torch.set_num_threads(1)
    splits, texts = _data()
    task, examples = task_of(splits.dataset), [*splits.examples["train"], *splits.examples["dev"]]
    rows = np.arange(splits.dataset.rows["train"])  # their order keeps the classes in proportion
    train, dev, held_out = rows[rows % FOLDS != fold], np.arange(len(rows), len(texts)), rows[fold::FOLDS]

    def gold(part: Array) -> Gold:
        return task.gold(
            np.concatenate([task.encode(examples[row]) for row in part]), np.arange(len(part) + 1)
        )

    with ExitStack() as caches:
        inputs = Inputs(texts.take(np.concatenate([train, dev, held_out])))
        names = ["glove", "random"] if key == "random" else [key]  # random is scaled to GloVe
        workspace = Workspace(task, inputs, 0, "cpu", caches)
        for choice in (resolve(name, task, BERT_UNCASED) for name in names):
            (contender,) = trained_kind(choice).contenders(choice, workspace)
            workspace.glove_norm = contender.rms_norm
        features = trained_kind(contender).embed(contender, workspace)
        features.prepare(range(len(texts)), lambda share: None)
        dev_rows, answers = range(len(train), len(train) + len(dev)), gold(held_out)
        right: dict[str, list[list[int]]] = {name: [] for name in RECIPES}
        for (name, recipe), fraction in product(RECIPES.items(), FRACTIONS):
            size = subset_size(len(train), fraction)
            problem = Problem(
                task, recipe, features, gold(train), size, fraction, gold(dev), dev_rows, fold, _CPU
            )
            predicted, _ = infer(
                sweep(problem).head, features, range(dev_rows.stop, len(texts)), answers.offsets
            )
            right[name].append((predicted.values == answers.values).astype(int).tolist())
    with staged(_file(folder, fold, key)) as file:
        file.write_text(json.dumps(right))


def bias(right: Right, others: tuple[str, ...], sizes: slice = slice(None)) -> tuple[float, float, float]:
    """Points that quick adds to BERT's lead, with a 95% interval. A row's answers are resampled together."""

    def lead(recipe: str) -> Array:
        return np.asarray(right[recipe, "bert"] - np.mean([right[recipe, key] for key in others], axis=0))

    per_row, rng = 100 * (lead("quick") - lead("full"))[sizes].mean(0), np.random.default_rng(0)
    means = [rng.choice(per_row, len(per_row)).mean() for _ in range(_RESAMPLES)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(per_row.mean()), float(low), float(high)


def _report(right: Right) -> Iterator[str]:
    for (place, fraction), key in product(enumerate(FRACTIONS), EMBEDDINGS):
        scores = ", ".join(f"{name} {100 * right[name, key][place].mean():.1f}" for name in RECIPES)
        yield f"Accuracy of {key} at {fraction}: {scores}"
    biases = {f"over {key}": bias(right, (key,)) for key in CHEAP}
    biases |= {f"at {share}": bias(right, CHEAP, slice(at, at + 1)) for at, share in enumerate(FRACTIONS)}
    for what, figures in {**biases, "pooled": bias(right, CHEAP)}.items():
        yield "Quick adds to BERT's lead, {}: {:+.2f} ({:+.2f} to {:+.2f})".format(what, *figures)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fairness", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("build/fairness"), help="resumes from this folder")
    parser.add_argument("--workers", type=int, default=min(4, os.cpu_count() or 1))
    arguments = parser.parse_args()
    folder: Path = arguments.out
    folder.mkdir(parents=True, exist_ok=True)
    # Cheap ones lie between BERT's folds, so that the first fills the feature cache for the rest.
    left = [job for job in product(range(FOLDS), EMBEDDINGS) if not _file(folder, *job).exists()]
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        for job in [pool.submit(_train, folder, *job) for job in left]:
            job.result()
    right = {
        (name, key): np.hstack(
            [json.loads(_file(folder, fold, key).read_text())[name] for fold in range(FOLDS)]
        )
        for name, key in product(RECIPES, EMBEDDINGS)
    }
    print(*_report(right), sep="\n")


if __name__ == "__main__":
    main()
