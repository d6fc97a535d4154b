"""Filtering and sorting the test examples of one fraction and seed."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import count

import numpy as np
import pyarrow.compute as pc

from ..errors import StudyError
from ..scoring import Array
from ..slices import groupings, metrics_of
from ..slices.conditions import matching
from ..store.parts import finished_fractions
from ..store.read import Study
from ..study import Run
from ..tasks.units import Outcomes, UnitName
from .curves import text_readers
from .slices import halves_of
from .suspects import looks_mislabelled

MAX_MATRIX_CLASSES = 12


class View:
    """The units of one metric, with every contender's outcome on them."""

    def __init__(
        self, study: Study, fraction: Fraction, seed: int, metric: str, unit: UnitName | None
    ) -> None:
        self.study, self.fraction, self.gold = study, fraction, study.gold("test")
        cut = halves_of(study, fraction, metrics_of(study)[metric], unit)
        self.metric, self.units, self.values, self.split = cut.metric, cut.units, cut.values, cut.split
        self.everything, self.judges = np.arange(len(cut.units)), [each.key for each in text_readers(study)]
        self.runs: dict[str, Run] = {
            each.key: run
            for each in study.manifest.contenders
            for run in study.runs_at(each.key, fraction)
            if run.seed == seed or each.role == "given"
        }
        self.outcomes: dict[str, Outcomes] = {
            key: study.task.outcomes(self.units, self.gold, study.predicted(run))
            for key, run in self.runs.items()
        }

    @cached_property
    def gold_classes(self) -> list[str]:
        return [self.units.classes[position] for position in np.flatnonzero(self.units.members.any(0))]

    def confusions(self, key: str) -> Array | None:
        return self.study.task.confusions(self.units, self.gold, self.study.predicted(self.runs[key]))

    @cached_property
    def misses(self) -> Array:
        """How many of the `judges` get each unit wrong."""
        return np.asarray(np.sum([self.outcomes[key].wrong for key in self.judges], axis=0))


def finished_seeds(study: Study, fraction: Fraction) -> list[int]:
    seeds = ({run.seed for run in study.runs_at(each.key, fraction)} for each in study.manifest.trained)
    return sorted(set.intersection(*seeds))


def default_view(study: Study) -> View:
    fractions = finished_fractions(study)
    if not fractions:
        raise StudyError(
            f"{study.path} has no finished runs to show. Resume it with: worthit extend {shlex.quote(str(study.path))}"
        )
    metric = next(iter(metrics_of(study)))
    return View(study, fractions[-1], finished_seeds(study, fractions[-1])[0], metric, None)


@dataclass(frozen=True)
class Filter:
    half: str | None = None  # "low" or "high"
    text: str = ""
    right: Collection[str] = ()  # contenders that all got it right
    wrong: Collection[str] = ()
    example: int | None = None
    group: tuple[str, str] | None = None  # a grouping's key, and a name in it
    suspect: bool = False
    where: Sequence[str] = ()  # conditions


@dataclass(frozen=True)
class Order:
    title: str
    key: Callable[[View], Array]  # ascending
    tier: Callable[[View], Array] | None = None  # which comes before the key


ORDERS = {
    "disagreement": Order(
        "Disagreements first",
        lambda view: -view.values,
        lambda view: (view.misses == 0) | (view.misses == len(view.judges)),
    ),
    "highest": Order("Highest value first", lambda view: -view.values),
    "lowest": Order("Lowest value first", lambda view: view.values),
    "errors": Order("Most often wrong first", lambda view: -view.values, lambda view: -view.misses),
    "stored": Order("Test set order", lambda view: view.everything),
}


def select(view: View, wanted: Filter, order: str = "stored") -> Array:
    units = view.units
    keep = matching(view.study, units, wanted.where)
    if wanted.half is not None:
        keep &= view.split.is_high == (wanted.half == "high")
    if wanted.example is not None:
        keep &= units.example == wanted.example
    if wanted.group is not None:
        keep &= groupings(view.study, units.name)[wanted.group[0]].inside(wanted.group[1])
    if wanted.suspect:
        keep &= looks_mislabelled(view.study)[units.example]
    for key in wanted.right:
        keep &= ~view.outcomes[key].wrong
    for key in wanted.wrong:
        keep &= view.outcomes[key].wrong
    if needle := wanted.text.strip():
        texts = view.study.texts("test")
        found = (pc.match_substring(texts[name], needle, ignore_case=True) for name in ("text", "text_b"))
        keep &= np.any([column.fill_null(False).to_numpy() for column in found], axis=0)[units.example]
    return _ordered(view, np.flatnonzero(keep), ORDERS[order])


def _ordered(view: View, chosen: Array, order: Order) -> Array:
    """A sentence may hold many units. Within a tier, every sentence has its turn before any has another."""
    chosen = chosen[np.argsort(order.key(view)[chosen], kind="stable")]
    if order.tier is None:
        return chosen
    tiers, seen = order.tier(view)[chosen], defaultdict[object, Iterator[int]](count)
    places = zip(tiers.tolist(), view.units.example[chosen].tolist(), strict=True)
    turns = np.array([next(seen[place]) for place in places])
    return chosen[np.lexsort([turns, tiers])]


def in_cell(view: View, chosen: Array, contender: str, gold: int | None, predicted: int | None) -> Array:
    """Narrows to a row, a column or a cell of the contender's confusion matrix."""
    if predicted is None or (entries := view.confusions(contender)) is None:
        return chosen if gold is None else np.asarray(chosen[view.units.members[chosen, gold]])
    in_row = True if gold is None else entries[1] == gold
    return np.asarray(chosen[np.isin(chosen, entries[0, in_row & (entries[2] == predicted)])])


@dataclass(frozen=True)
class Confusion:
    gold: list[int]  # the classes shown, as positions in the units' classes
    predicted: list[int]
    counts: Array  # [all classes, all classes]
    hidden: int  # gold classes left out to keep it legible


def confusion(view: View, chosen: Array, contender: str) -> Confusion:
    size, entries = len(view.units.classes), view.confusions(contender)
    assert entries is not None
    _, gold, predicted = entries[:, np.isin(entries[0], chosen)]
    counts = np.bincount(gold * size + predicted, minlength=size * size).reshape(size, size)
    present, shown = np.unique(entries[1]), set(entries[1:].ravel().tolist())
    if size > MAX_MATRIX_CLASSES:
        mistakes = (counts - np.diag(np.diag(counts))).ravel()
        worst_first = np.argsort(-mistakes, kind="stable")[: size * MAX_MATRIX_CLASSES]
        involved = dict.fromkeys(np.column_stack(np.divmod(worst_first, size)).ravel().tolist())
        shown = set([each for each in involved if each in shown][:MAX_MATRIX_CLASSES])
    rows = sorted(shown.intersection(present.tolist()))
    return Confusion(rows, sorted(shown), counts, len(present) - len(rows))
