"""A folder's answers, beside those of the study's model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...scoring import Array
from ...tasks.base import Task

# Of the rows, by whether it is int8. That is judged by its score, so here it need only be the same model.
LEAST_AGREEMENT = {False: 0.995, True: 0.75}
_SAME_VALUE = 0.1  # in standard deviations of the study's answers


def values_of(task: Task, answers: Sequence[dict[str, Any]]) -> Array:
    """As a study stores them: a value for each item."""
    return np.array([value for answer in answers for value in task.from_shipped(answer)])


def agreement(task: Task, expected: Array, found: Array, offsets: Array) -> float:
    """The share of rows on which every item is the same."""
    if len(found) != len(expected):
        return 0.0
    tolerance = 0 if task.classifies else _SAME_VALUE * expected.std() + 1e-5 * np.abs(expected).max()
    return float(np.logical_and.reduceat(np.abs(found - expected) <= tolerance, offsets[:-1]).mean())
