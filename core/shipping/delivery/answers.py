"""Checking a folder's answers to raw text against those of the study's model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...scoring import Array
from ...tasks.base import Task

# Of the rows, by whether it is int8. That is judged by its score, so here it need only be the same model.
LEAST_AGREEMENT = {False: 0.995, True: 0.75}


def values_of(task: Task, answers: Sequence[dict[str, Any]]) -> Array:
    """As a study stores them: a value for each item."""
    return np.array([value for answer in answers for value in task.from_shipped(answer)])


def agreement(task: Task, expected: Array, found: Array, offsets: Array) -> float:
    """The share of rows on which every item is the same."""
    if len(found) != len(expected):
        return 0.0
    is_same = np.abs(found - expected) <= task.tolerance(expected)
    return float(np.logical_and.reduceat(is_same, offsets[:-1]).mean())
