"""Slices that nobody named: searched for on one half of the rows, and reported only if the other half agrees."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ..scoring import Array
from ..slices.column import cells_of, sliced_columns
from ..slices.conditions import LABEL, TEXT, WORDS, Condition, mask_of, subjects
from ..slices.length import word_counts
from ..slices.vocabulary import vocabulary_of
from ..store.memo import remembered
from ..store.read import Study
from ..tasks.units import Units
from .intervals import buckets
from .slices import mean_errors, usual_units

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_ALPHA = 0.025  # of one search. A page makes two.
_TRIES = 5  # slices that the first half puts to the second
_FEWEST, _MOST_SEARCHED = 5, 10_000  # rows of a slice, and of the half that is searched
_MOST_VALUES = 30  # of a column
_PAIRED = 40  # the best single conditions, which are also tried two at a time
_PAIR_PENALTY = 1.0  # standard errors, as there are many more pairs to be lucky with
_IMAGINED_ROWS = 10  # average ones in every slice, so that a handful of errors does not win the search
_DRAWS = 20_000


@dataclass(frozen=True)
class FoundSlice:
    """`inside` and `outside` are the model's error, or its lead over `rival`, on the half that was not searched."""

    name: str
    where: tuple[str, ...]
    embedding: str
    rival: str | None
    size: int  # in both halves
    inside: float
    outside: float


@remembered
def found_slices(study: Study, key: str, rival: str | None, fraction: Fraction) -> list[FoundSlice]:
    """Where the model fails most, or with a `rival`, where its lead is largest."""
    if not study.has_text:
        return []
    units = usual_units(study)
    errors = mean_errors(study, key, fraction, units)
    return ranked(study, mean_errors(study, rival, fraction, units) - errors if rival else errors, key, rival)


def ranked(study: Study, values: Array, key: str, rival: str | None) -> list[FoundSlice]:
    """The highest first, without one that lies wholly in another."""
    # The lead on one label or one column's value is among the groups already.
    confirmed = list(search(study, values, lone_attributes=rival is None))
    unseen, found = is_unseen(study, usual_units(study)), []
    for conditions, inside in confirmed:
        if not any(other is not inside and other[inside].all() for _, other in confirmed):
            name, where = " and ".join(each.title for each in conditions), tuple(map(str, conditions))
            means = (float(values[unseen & side].mean()) for side in (inside, ~inside))
            found.append(FoundSlice(name, where, key, rival, int(inside.sum()), *means))
    return sorted(found, key=lambda each: -each.inside)


def search(
    study: Study, values: Array, lone_attributes: bool = True
) -> Iterator[tuple[tuple[Condition, ...], Array]]:
    """The confirmed slices in which `values`, one per unit, are high, each with its mask."""
    units, space = usual_units(study), _space(study)
    unseen = space.unseen
    for conditions in _proposals(space, values[space.searched], lone_attributes):
        inside = np.all([mask_of(study, units, each) for each in conditions], axis=0)
        if _chance(values[unseen], inside[unseen]) <= _ALPHA / _TRIES:
            yield conditions, inside
            unseen = unseen[~inside[unseen]]  # the next one must add something of its own


@dataclass(frozen=True)
class _Space:
    searched: Array  # units
    unseen: Array
    conditions: list[Condition]
    members: "csc_array"  # [searched, conditions]


def is_unseen(study: Study, units: Units) -> Array:
    return np.asarray(buckets(study.gold("test"))[units.example] % 2 == 1)


@remembered
def _space(study: Study) -> _Space:
    from scipy.sparse import csc_array, hstack

    units, vocabulary, rng = usual_units(study), vocabulary_of(study), np.random.default_rng(0)
    rows, shuffled = study.rows("test")[units.example], rng.permutation(len(units))
    # Near copies, and the entities of one sentence, are no separate evidence, so one stands for them all.
    apart = shuffled[np.sort(np.unique(study.copies()[rows[shuffled]], return_index=True)[1])]
    held = is_unseen(study, units)[apart]
    searched = apart[~held][:_MOST_SEARCHED]
    phrases, codes = vocabulary.phrases(rows[searched])
    common = np.flatnonzero(phrases.sum(0) >= _FEWEST)
    attributes = list(_attributes(study, units))
    masks = np.column_stack([mask_of(study, units, each)[searched] for each in attributes])
    words = [Condition(TEXT, "has", vocabulary.spelt(code)) for code in codes[common].tolist()]
    members = hstack([phrases[:, common], csc_array(masks.astype(np.float32))], format="csc")
    return _Space(searched, apart[held], words + attributes, members)


def _attributes(study: Study, units: Units) -> Iterator[Condition]:
    lengths = word_counts(study)
    for sign, share in (("<=", 0.2), (">=", 0.8)):
        yield Condition(WORDS, sign, f"{np.quantile(lengths, share):.0f}")
    if study.gold("test").classes:
        common = np.flatnonzero(units.members.sum(0) >= 2 * _FEWEST)
        yield from (Condition(LABEL, "=", units.classes[at]) for at in common)
    for subject, column in subjects(study).items():
        if column in sliced_columns(study):
            values = cells_of(study, column).dictionary.to_pylist()
            yield from (Condition(subject, "=", value) for value in values if len(values) <= _MOST_VALUES)


def _proposals(space: _Space, values: Array, lone_attributes: bool) -> Iterator[tuple[Condition, ...]]:
    """The best first. Each is sought among the rows that those before it leave."""
    left = np.ones(len(values), bool)
    for _ in range(_TRIES):
        if left.sum() < 2 * _FEWEST or not (spread := values[left].std()):
            return
        excess, rows = left * (values - values[left].mean()) / spread, left.astype(np.float32)
        alone = _merit(excess @ space.members, rows @ space.members, left.sum())
        best = np.argsort(-alone, kind="stable")[:_PAIRED]
        some = space.members[:, best].toarray()
        sums, sizes = ((some.T * each) @ some for each in (excess, rows))
        merit = _merit(sums, sizes, left.sum()) - _PAIR_PENALTY
        may_be_alone = [lone_attributes or space.conditions[at].subject == TEXT for at in best]
        np.fill_diagonal(merit, np.where(may_be_alone, alone[best], 0))
        if merit.max() <= 1:
            return
        pair = sorted(set(map(int, np.unravel_index(merit.argmax(), merit.shape))))
        yield tuple(space.conditions[best[at]] for at in pair)
        left &= some[:, pair].min(1) == 0


def _merit(sums: Array, sizes: Array, rows: int) -> Array:
    """In standard errors. A slice holds at most half of the rows."""
    fits = (sizes >= _FEWEST) & (2 * sizes <= rows)
    return np.where(fits, sums / np.sqrt(sizes * (1 - sizes / rows) + _IMAGINED_ROWS), 0)


def _chance(values: Array, inside: Array) -> float:
    """That as many rows, drawn at random, would reach this sum. Drawn, as few errors are far from normal."""
    if inside.sum() < _FEWEST or inside.all() or not np.ptp(values):
        return 1.0
    steps = np.round(30 * (values - values.min()) / np.ptp(values)).astype(np.int64)
    levels, counts = np.unique(steps, return_counts=True)
    drawn = np.random.default_rng(0).multivariate_hypergeometric(counts, int(inside.sum()), _DRAWS) @ levels
    return float((1 + (drawn >= steps[inside].sum()).sum()) / (1 + _DRAWS))
