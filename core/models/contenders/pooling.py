"""What the rungs share: a linear model on one vector for each item, and how static vectors become that."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from ...corpus import Example
from ...scoring import Array, Gold, Predictions
from ...shipping.export.steps import Exported, Step
from ...store.models import SavedModel
from ...study import Contender
from ...tasks.base import Task
from ..embeddings.inputs import Inputs
from ..fitting.folds import Solver
from ..fitting.work import Plan, Work, probe_work
from .base import LinearKind, Model
from .workspace import Reader, Workspace

WINDOW = 2  # words to each side, which are all the context that static vectors get in tagging


class DenseRung(LinearKind):
    def applies(self, task: Task) -> bool:
        return task.is_linear

    def work(self, contender: Contender, plan: Plan, fraction: Fraction) -> Work:
        return probe_work(contender, plan, fraction)


def dense_features(table: Array, workspace: Workspace, gold: Gold, basis: Array) -> Solver:
    from ..fitting.solvers import DenseSolver

    return DenseSolver(table, gold.values, gold.items_of(basis), workspace.task, workspace.device)


class Probe(Model):
    needs_words: ClassVar[bool] = False
    has_context: ClassVar[bool] = False  # so a tagged word needs no window of its neighbours

    def __init__(self, saved: SavedModel) -> None:
        super().__init__(saved)
        self._reader = Reader(saved.card, self.needs_words)

    @abstractmethod
    def table(self, inputs: Inputs) -> Array: ...

    def predict(self, examples: Sequence[Example]) -> Predictions:
        table = self.table(self._reader(examples)).astype(np.float32)
        return self.decide(table @ self.weights["matrix"] + self.weights["bias"], examples)

    def export_pooled(self, folder: Path, table: Step) -> Exported:
        """For a model on `static_table`."""
        from ...shipping.export import heads

        reach = 0 if self.has_context else WINDOW
        body = partial(heads.in_windows, reach) if self.task.per_word else heads.mean_and_max
        head = heads.export_head(
            folder, body, self.task.texts_per_row, self.weights["matrix"].T, self.weights["bias"]
        )
        return Exported([*self._reader.export(folder), table, head])


def static_table(texts: Iterable[Array], inputs: Inputs) -> Array:
    """From each text's vectors, a pair's two in a row: a vector for each item."""
    if inputs.per_word:
        return np.concatenate([_in_windows(vectors) for vectors in texts])
    pooled = np.array([_mean_and_max(vectors) for vectors in texts])
    if not inputs.is_pair:
        return pooled
    u, v = pooled[0::2], pooled[1::2]
    return np.hstack([u, v, np.abs(u - v), u * v])


def _mean_and_max(vectors: Array) -> Array:
    if not len(vectors):
        return np.zeros(2 * vectors.shape[1], np.float32)
    return np.concatenate([vectors.mean(0), vectors.max(0)])


def _in_windows(vectors: Array) -> Array:
    padded = np.pad(vectors, ((WINDOW, WINDOW), (0, 0)))
    return np.hstack([padded[shift : shift + len(vectors)] for shift in range(2 * WINDOW + 1)])
