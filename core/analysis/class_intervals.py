"""Each class's precision and recall with 95% intervals, and its F1 paired with another model's."""

from dataclasses import dataclass

import numpy as np

from ..scoring import SCORES, Array, Gold, class_f1, ratio
from ..tasks.base import Task
from .intervals import Draws, Estimate, buckets, resample


@dataclass(frozen=True)
class ClassEstimate:
    """In points. None where there is nothing to divide by."""

    label: str  # as it is shown
    rows: int  # that have it; entities or tokens in tagging
    precision: Estimate | None
    recall: Estimate | None
    lead: Estimate | None  # in F1, over the other model


def class_estimates(
    task: Task, gold: Gold, values: Array, others: Array | None = None
) -> list[ClassEstimate]:
    """Empty for a task without classes."""
    if task.class_noun is None:
        return []
    own = _totals(task, gold, values, as_reference=False)
    precision, recall = (100 * ratio(own[:, 0], own[:, part]) for part in (1, 2))
    lead = None if others is None else 100 * (class_f1(own) - class_f1(_totals(task, gold, others, True)))
    _, given, wanted = own[0]

    def estimate(draws: Array | None, at: int, count: float) -> Estimate | None:
        return Draws(float(draws[0, at]), draws[1:, at]).estimate() if draws is not None and count else None

    return [
        ClassEstimate(
            label,
            round(wanted[at]),
            estimate(precision, at, given[at]),
            estimate(recall, at, wanted[at]),
            estimate(lead, at, wanted[at]),
        )
        for at, label in enumerate(task.label_names)
        if given[at] or wanted[at]
    ]


def _totals(task: Task, gold: Gold, values: Array, as_reference: bool) -> Array:
    """[1 + resamples, 3, classes], with the observed counts first. Each class gets an imagined hit and miss."""
    counts = SCORES[task.class_score].tally(gold, values, buckets(gold))
    imagined = np.ones((2, *counts.shape[1:]))
    imagined[int(as_reference), 0] = 0
    return np.concatenate([counts.sum(0, keepdims=True), resample(counts, imagined)])
