"""The commonest training class: the floor that any model must beat."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...corpus import Example
from ...scoring import Array, Gold, Predictions
from ...shipping.export.steps import Exported, Step
from ...shipping.runtime.constant import Constant
from ...store.models import SavedModel
from ...study import Contender
from ...tasks.base import Task
from ..fitting.folds import Solved, Solver
from .base import Advance, Assignment, Choice, Fit, LinearKind, Model, TrainedKind, plain_choice
from .workspace import Workspace


class Majority(LinearKind, TrainedKind):
    family = "majority"
    role = "floor"
    title = "Majority class"
    levels, losses = ("row",), ("softmax", "sigmoid")  # a constant finds no entity, and has no correlation

    def parse(self, name: str, bert: str) -> Choice | None:
        return plain_choice(self.family, name)

    def fit(self, job: Assignment, features: object, device: str, advance: Advance) -> Iterator[Fit]:
        task, values = job.task, job.gold["train"].values[: job.gold["train"].offsets[job.n_train]]
        bias = task.prior(values)
        bias -= task.thresholds(np.tile(bias, (job.n_train, 1)), values)
        on_dev, on_test = (
            task.decide(np.tile(bias, (len(job.rows[split]), 1)), job.gold[split].offsets)
            for split in ("dev", "test")
        )
        return (Fit(on_dev, on_test, {"bias": bias}) for _ in job.seeds)

    def features(
        self, rungs: Sequence[Contender], workspace: Workspace, gold: Gold, basis: Array, advance: Advance
    ) -> Iterator[Solver]:
        yield _Counter(gold.values, workspace.task)

    def model(self, saved: SavedModel, device: str) -> Model:
        return _Constant(saved)


class _Counter(Solver):
    penalties = (1.0,)

    def __init__(self, values: Array, task: Task) -> None:
        self._values, self._task = values.reshape(-1, task.items_per_vector), task

    def solve(self, weights: Array, penalties: Array, warm: bool = False) -> Solved:
        logits = np.array([self._task.prior(self._values[own > 0].ravel()) for own in weights])
        return Solved(np.repeat(logits[:, None], len(self._values), axis=1), {"bias": logits[-1]})


class _Constant(Model):
    def predict(self, examples: Sequence[Example]) -> Predictions:
        return self.decide(np.tile(self.weights["bias"], (len(examples), 1)), examples)

    def export(self, folder: Path, int8: bool) -> Exported:
        return Exported([Step(Constant, scores=self.weights["bias"].tolist())])
