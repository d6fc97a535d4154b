"""What the rungs share: a linear model on one vector for each item, and how static vectors become that."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from ...corpus import Example
from ...scoring import Array, Gold, Predictions
from ...shipping.export.steps import Step
from ...store.models import SavedModel
from ...study import Contender
from ..embeddings.inputs import Inputs
from ..fitting.folds import Solver
from ..fitting.work import Plan, Work, probe_work
from .base import Advance, LinearKind, Model
from .embedding import EmbeddingKind, EmbeddingModel
from .workspace import Workspace

WINDOW = 2  # words to each side, which are all the context that static vectors get in tagging


class DenseRung(EmbeddingKind, LinearKind):
    has_context: ClassVar[bool] = False  # so a tagged word needs no window of its neighbours

    def work(self, contender: Contender, plan: Plan, fraction: Fraction) -> Work:
        return probe_work(contender, plan, fraction)

    @abstractmethod
    def table(self, contender: Contender, workspace: Workspace, advance: Advance) -> Array:
        """A vector for each item."""

    def tables(self, rungs: Sequence[Contender], workspace: Workspace, advance: Advance) -> list[Array]:
        return [self.table(rung, workspace, advance) for rung in rungs]

    def features(
        self, rungs: Sequence[Contender], workspace: Workspace, gold: Gold, basis: Array, advance: Advance
    ) -> Iterator[Solver]:
        from ..fitting.solvers import DenseSolver

        tables, items = self.tables(rungs, workspace, advance), gold.items_of(basis)
        workspace.unload()  # the solver wants the memory
        return (DenseSolver(table, gold.values, items, workspace.task, workspace.device) for table in tables)

    def model(self, saved: SavedModel, device: str) -> Model:
        return Probe(self, saved, device)


class Probe(EmbeddingModel[DenseRung]):
    def predict(self, examples: Sequence[Example]) -> Predictions:
        table = self.kind.table(
            self.contender, self.workspace.over(self.inputs(examples)), lambda share: None
        )
        return self.decide(table.astype(np.float32) @ self.weights["matrix"] + self.weights["bias"], examples)

    def export_head(self, folder: Path) -> Step:
        from ...shipping.export import heads

        body: heads.Body = heads.mean_and_max
        if self.task.per_word:
            body = heads.each_word if self.kind.has_context else partial(heads.in_windows, WINDOW)
        elif self.kind.joins_pairs:  # an encoder, whose first token is a summary too
            body = partial(heads.with_endings, self.contender.endings)
        texts = self.kind.sequences(self.task)
        return heads.export_head(folder, body, texts, self.weights["matrix"].T, self.weights["bias"])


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
