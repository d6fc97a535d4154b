"""The floor of question answering: the words that stand nearest to the question's. It learns nothing."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ...corpus import Example
from ...scoring import Predictions
from ...shipping.export.steps import Exported, Step
from ...shipping.runtime.overlap import WordOverlap, overlap_scores
from ...store.models import SavedModel
from ...study import Contender
from ...tasks.base import Task
from .base import Advance, Assignment, Choice, Fit, Loaded, Model, TrainedKind
from .workspace import Workspace


class Overlap(TrainedKind):
    family = "overlap"
    role = "floor"

    def parse(self, name: str, bert: str) -> Choice | None:
        return Choice(name, self.family, name) if name == self.family else None

    def applies(self, task: Task) -> bool:
        return task.reads_passages

    def load(self, choice: Choice, workspace: Workspace, stored: Contender | None) -> Loaded:
        pairs = list(zip(*workspace.inputs.columns, strict=True))
        return Loaded(self.contender(choice, "Word overlap"), pairs)

    def fit(
        self, job: Assignment, features: Sequence[Sequence[str]], device: str, advance: Advance
    ) -> Iterator[Fit]:
        on_dev, on_test = (
            _answers(job.task, (features[row] for row in job.rows[split])) for split in ("dev", "test")
        )
        return (Fit(on_dev, on_test, {}) for _ in job.seeds)

    def model(self, saved: SavedModel, device: str) -> Model:
        return _Nearest(saved)


class _Nearest(Model):
    def predict(self, examples: Sequence[Example]) -> Predictions:
        return _answers(self.task, (example.texts for example in examples))

    def export(self, folder: Path, int8: bool) -> Exported:
        return Exported([Step(WordOverlap)])


def _answers(task: Task, pairs: Iterable[Sequence[str]]) -> Predictions:
    scores = [overlap_scores(*pair) for pair in pairs]
    return task.decide(np.concatenate(scores), np.cumsum([0, *map(len, scores)]))
