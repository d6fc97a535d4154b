"""What a shipped model's confidence is worth, over all its answers and for each class that it gives."""

from dataclasses import dataclass

import numpy as np

from ...ranking import Threshold, lower_bound, threshold_for
from ...scoring import Gold, Predictions, rows_right
from ...tasks.base import Task
from ...tasks.calibration import row_confidence

PRECISIONS = (0.95, 0.99)
DIGITS = 4


@dataclass(frozen=True)
class Coverage:
    precision: float
    overall: Threshold
    not_shown_for: list[str]  # classes whose answers above that threshold are not shown to be as precise
    by_class: dict[str, float]  # the classes that have a threshold of their own


def coverage(task: Task, gold: Gold, found: Predictions, precision: float) -> Coverage:
    """From held-out answers. A row is right when all its labels or tags are."""
    # Cut to the digits that a card shows, so that its thresholds are exact.
    confidence = np.floor(10**DIGITS * row_confidence(found, gold.offsets)) / 10**DIGITS
    right = rows_right(gold, found.values)
    overall, not_shown_for, by_class = threshold_for(precision, confidence, right), [], {}
    named = task.named_classes(found.values, len(gold))
    for name, rows in zip(task.label_names, named.T.tolil().rows, strict=False):
        if not rows:
            continue
        passing = right[rows][confidence[rows] >= overall.confidence]
        if lower_bound(passing.sum(), np.array(len(passing))) < precision:
            not_shown_for.append(name)
        if (own := threshold_for(precision, confidence[rows], right[rows])).reached:
            by_class[name] = own.confidence
    return Coverage(precision, overall, not_shown_for, by_class)
