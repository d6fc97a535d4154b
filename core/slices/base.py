"""What a way to cut the tested rows tells the rest of the code. It gives each a value, or puts each in a group."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..scoring import Array, Gold
from ..store.read import Study
from ..tasks.base import MetricFamily
from ..tasks.units import UnitName, Units
from .marks import Card, Context
from .word_counts import WordCounts


@dataclass(frozen=True)
class Evidence:
    """What a metric is computed from."""

    texts: pa.Table
    gold: Gold
    words: WordCounts


@dataclass(frozen=True)
class Metric:
    """A value for each item, which is cut at its median."""

    key: str
    title: str
    measure: str  # what the number is, for an axis
    explanation: str
    low: str  # each half in plain words, to stand before a plural noun
    high: str
    compute: Callable[[Evidence], Array]
    mark: Callable[[Card, Context], None] = lambda card, context: None
    legend: str = ""  # of its marks
    family: MetricFamily = "sentence"  # the tasks that it applies to
    units: tuple[UnitName, ...] = ("example",)  # the default first
    ready: Callable[[pa.Table], bool] = lambda texts: True  # whether these texts have what it needs
    typical: Callable[[Array, int], float] = lambda values, classes: float(values.mean())  # across datasets


@dataclass(frozen=True)
class Grouping:
    key: str
    title: str
    names: tuple[str, ...]
    member: Array  # each unit's position in `names`, or the one past them for a unit in no group
    overlapping: Array | None = None  # [units, names], where a unit may be in several

    def inside(self, name: str) -> Array:
        at = self.names.index(name)
        return np.asarray(self.member == at if self.overlapping is None else self.overlapping[:, at])

    def apart(self) -> list["Grouping"]:
        """As groupings that put each unit in at most one group."""
        if self.overlapping is None:
            return [self]
        return [Grouping(self.key, self.title, (name,), 1 - self.inside(name)) for name in self.names]


Grouper = Callable[[Study, Units], Iterable[Grouping]]
Slicer = Metric | Grouper


def quarters(values: Array, spell: Callable[[object], str]) -> tuple[list[str], Array]:
    """Up to four ranges of about equal size. Equal values stay together."""
    distinct, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / len(values)
    quarter = np.unique((4 * middles).astype(np.int64), return_inverse=True)[1]
    ranges = (distinct[quarter == each] for each in range(quarter.max() + 1))
    return [" to ".join(dict.fromkeys(map(spell, (own[0], own[-1])))) for own in ranges], quarter[position]
