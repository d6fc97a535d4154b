"""What the rungs share: a linear model on one vector for each item."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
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
from ...tasks.base import Level
from ..embeddings.inputs import WINDOW
from ..fitting.folds import Solver
from ..fitting.work import Plan, Work, probe_work
from .base import Advance, LinearKind, Model
from .embedding import EmbeddingKind, EmbeddingModel
from .workspace import Workspace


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

        bodies: dict[Level, heads.Body] = {
            # An encoder's first token is a summary too.
            "row": partial(heads.with_endings, self.contender.endings)
            if self.kind.joins_pairs
            else heads.mean_and_max,
            "word": heads.each_word if self.kind.has_context else partial(heads.in_windows, WINDOW),
        }
        body, texts = bodies[self.task.level], self.kind.sequences(self.task)
        if self.contender.reads_apart:
            body, texts = heads.compared_means, 2
        return heads.export_head(folder, body, texts, self.weights["matrix"].T, self.weights["bias"])
