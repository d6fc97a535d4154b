"""One model's precision and recall for each class, label, tag or entity type."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..scoring import SCORES, Array, Gold
from ..tasks.base import Task


@dataclass(frozen=True)
class ClassScore:
    """In points. None where there is nothing to divide by."""

    label: str  # as it is shown
    precision: float | None  # None if the model never gives this class
    recall: float | None  # None if no tested row has it
    rows: int  # tested rows that have it; entities or tokens in tagging


def class_scores(task: Task, gold: Gold, answers: Sequence[Array]) -> list[ClassScore]:
    """Pools `answers`, which has each seed's predicted values. Empty for a task without classes."""
    if task.class_noun is None:
        return []
    totals = np.mean([SCORES[task.class_score].totals(gold, each) for each in answers], axis=0)
    return [
        ClassScore(label, _share(hits, given), _share(hits, wanted), round(wanted))
        for label, (hits, given, wanted) in zip(task.label_names, totals.T.tolist(), strict=True)
        if given or wanted
    ]


def _share(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None
