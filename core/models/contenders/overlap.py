"""The floor of question answering: the words that stand nearest to the question's. It learns nothing."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ...corpus import Example
from ...scoring import Predictions
from ...shipping.export.steps import Exported, Step
from ...shipping.runtime.overlap import WordOverlap, overlap_scores
from ...store.models import SavedModel
from ...tasks.base import Task
from .base import Advance, Assignment, Fit, Model, TrainedKind
from .ngrams import Texts


class Overlap(TrainedKind):
    family = "overlap"
    role = "floor"
    title = "Word overlap"
    levels = ("span",)

    def fit(self, job: Assignment, features: Texts, device: str, advance: Advance) -> Iterator[Fit]:
        pairs = list(zip(*features, strict=True))
        on_dev, on_test = (
            _answers(job.task, (pairs[row] for row in job.rows[split])) for split in ("dev", "test")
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
