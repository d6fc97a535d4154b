"""Checking a folder's answers to raw text: against those of the study's model, and against its entities."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ...corpus import Example
from ...errors import ModelError
from ...scoring import Array, Gold, entities
from ...store.read import Study
from ...tasks.base import Task
from ...tasks.words import as_typed

# Of the rows, by whether it is int8. That is judged by its score, so here it need only be the same model.
LEAST_AGREEMENT = {False: 0.995, True: 0.75}
_LEAST_REACHABLE = 0.9  # of the entities


def values_of(task: Task, answers: Sequence[dict[str, Any]]) -> Array:
    """As a study stores them: a value for each item."""
    return np.array([value for answer in answers for value in task.from_shipped(answer)])


def agreement(task: Task, expected: Array, found: Array, offsets: Array) -> float:
    """The share of rows on which every item is the same."""
    if len(found) != len(expected):
        return 0.0
    is_same = np.abs(found - expected) <= task.tolerance(expected)
    return float(np.logical_and.reduceat(is_same, offsets[:-1]).mean())


def as_raw_text(study: Study, example: Example) -> Example:
    """A file of tokens may have spaces where its language has none."""
    return Example(as_typed([example.text]) if study.task.has_spans else example.text, text_b=example.text_b)


def require_reachable_entities(
    examples: Sequence[Example], gold: Gold, answers: Sequence[dict[str, Any]]
) -> None:
    """No model can find an entity that begins or ends inside one of the folder's words."""
    stored = _edges([word for example in examples for word in example.tokens])
    found = set(_edges([word for answer in answers for word in answer["words"]]))
    starts, ends, _ = entities(gold.values, gold.offsets)
    reachable = sum({stored[start], stored[end]} <= found for start, end in zip(starts, ends, strict=True))
    if reachable < _LEAST_REACHABLE * len(starts):
        raise ModelError(
            f"Nothing was shipped: in raw text, the folder's words fit only {reachable:,} of {len(starts):,} "
            "entities, so it would score far below the study.",
            "Run a new study, on a file that gives the entities as character spans.",
        )


def _edges(words: Sequence[str]) -> list[int]:
    """In characters other than white space."""
    return [*accumulate((len("".join(word.split())) for word in words), initial=0)]
