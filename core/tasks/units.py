"""The things that a slice counts and a card shows, and how a model did on each."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..scoring import Array

UnitName = Literal["example", "entity", "entity-token", "token"]


@dataclass(frozen=True)
class Units:
    """Unit u covers the items start[u]:end[u]."""

    name: UnitName
    noun: str  # plural
    example: Array
    start: Array
    end: Array
    gold: Array  # positions in `classes`
    classes: tuple[str, ...]  # every gold or predicted class, as shown
    overlapping: Array | None = None  # [units, classes], where a unit may be in several

    @property
    def members(self) -> Array:
        """[units, classes]: whether the unit is of that gold class."""
        if self.overlapping is not None:
            return self.overlapping
        return np.asarray(self.gold[:, None] == np.arange(len(self.classes)))

    def __len__(self) -> int:
        return len(self.example)


@dataclass(frozen=True)
class Outcomes:
    """How one model did on each unit."""

    predicted: Array  # positions in the units' `classes`
    wrong: Array
    error: Array  # in the task's `error_title`; its mean is the slice's error


def example_units(gold: Array, classes: tuple[str, ...]) -> Units:
    rows = np.arange(len(gold))
    return Units("example", "examples", rows, rows, rows + 1, gold, classes)
