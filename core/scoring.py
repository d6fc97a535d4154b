"""Scores as functions of addable counts, so that a slice or a bootstrap sample is only a sum.

An *item* is what gets one prediction: an example, a token in tagging, or one label of an example that may have
several. Scores are in points (0 to 100).
Tag ids are 0 for O, 2t + 1 for B- of type t, and 2t + 2 for its I-.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .corpus import ScoreName
from .ranking import Curve, tally_steps

Array = NDArray[Any]
Key = TypeVar("Key")
# In place of a class, where a model abstains. Among entity tags or a row's labels, one of a type that the study lacks.
NO_ANSWER = -1


@dataclass(frozen=True)
class Gold:
    """The right answers of one split. Example i owns values[offsets[i]:offsets[i + 1]]."""

    values: Array
    offsets: Array
    classes: int  # classes or entity types; 0 for regression
    positive: int = 1  # the class that binary F1 scores
    groups: Array | None = None  # per example; those of one group are no independent draws
    item_per_class: bool = False  # an example has a 0 or a 1 for each
    keys: Array | None = None  # per question, what gives the F1 and the exact match of a predicted value
    kinds: Array | None = None  # per question
    min_precision: float = 0  # the targets of a score at an operating point, from 0 to 1
    min_recall: float = 0

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def example_of_item(self) -> Array:
        return example_of(self.offsets)

    def items_of(self, examples: Array) -> Array:
        return items_of(self.offsets, examples)

    def take(self, examples: Array) -> "Gold":
        offsets = np.concatenate([[0], np.cumsum(np.diff(self.offsets)[examples])])
        groups, keys, kinds = (
            None if each is None else each[examples] for each in (self.groups, self.keys, self.kinds)
        )
        values = self.values[self.items_of(examples)]
        return replace(self, values=values, offsets=offsets, groups=groups, keys=keys, kinds=kinds)


def example_of(offsets: Array) -> Array:
    """Each item's."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def items_of(offsets: Array, examples: Array) -> Array:
    """The positions of these examples' items, end to end."""
    counts = offsets[examples + 1] - offsets[examples]
    return np.asarray(
        np.repeat(offsets[examples] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    )


@dataclass(frozen=True)
class Predictions:
    """One model's answers, an entry per item. Regression has neither confidence nor probabilities."""

    values: Array
    confidence: Array | None = None  # the probability of the predicted class or tag
    probabilities: Array | None = None  # [examples, classes], for classification

    def take(self, items: Array) -> "Predictions":
        return combined(lambda each: each[items], self)

    def class_shares(self, classes: int) -> Array:
        """Its probabilities. Where only a confidence is stored, the other classes share the rest."""
        if self.probabilities is not None:
            return self.probabilities
        assert self.confidence is not None
        sure = self.confidence[:, None]
        return np.where(self.values[:, None] == np.arange(classes), sure, (1 - sure) / (classes - 1))


def combined(combine: Callable[..., Array], *answers: Predictions) -> Predictions:
    """Combines their values, then their confidences, then their probabilities. What one lacks, the result lacks."""
    fields = zip(*(vars(each).values() for each in answers), strict=True)
    found: list[Any] = [None if any(each is None for each in own) else combine(*own) for own in fields]
    return Predictions(*found)


class Entities(NamedTuple):
    """Spans over items, in order. `end` is exclusive."""

    start: Array
    end: Array
    type: Array


def tag_types(tags: Array) -> Array:
    """Entity type per tag id, with -1 for O."""
    return np.asarray((tags.astype(np.int64) - 1) // 2)


def entities(tags: Array, offsets: Array) -> Entities:
    types = tag_types(tags)
    continues = (tags > 0) & (tags % 2 == 0) & (types == np.roll(types, 1))
    continues[offsets[:-1]] = False
    start = np.flatnonzero((tags > 0) & ~continues)
    end = np.flatnonzero((tags > 0) & ~np.append(continues[1:], False)) + 1
    return Entities(start, end, types[start])


def same_span_type(wanted: Entities, found: Entities, items: int) -> Array:
    """For each wanted entity, the type of the found one with exactly its span, or -1."""
    end_at, type_at = np.zeros(items, np.int64), np.zeros(items, np.int64)
    end_at[found.start], type_at[found.start] = found.end, found.type
    return np.where(end_at[wanted.start] == wanted.end, type_at[wanted.start], -1)


# It takes each example's group and gives [groups, 3, classes]: hits, predicted and gold counts.
Tally = Callable[[Gold, Array, Array], Array]


def _count(groups: Array, classes: int, *parts: tuple[Array, Array]) -> Array:
    size = int(groups.max()) + 1
    counts = [np.bincount(groups[rows] * classes + ids, minlength=size * classes) for rows, ids in parts]
    return np.stack([count.reshape(size, classes) for count in counts], axis=1).astype(np.float64)


def answer_credit(gold: Gold, predicted: Array) -> Array:
    """[2, questions]: each one's F1, and a 1 for an exact match."""
    assert gold.keys is not None
    found = [key(value) for key, value in zip(gold.keys, predicted.tolist(), strict=True)]
    return np.array(found, np.float64).reshape(-1, 2).T


def rows_right(gold: Gold, predicted: Array) -> Array:
    if gold.keys is not None:
        return np.asarray(answer_credit(gold, predicted)[1] > 0)
    return np.logical_and.reduceat(gold.values == predicted, gold.offsets[:-1])


def _tally_answers(gold: Gold, predicted: Array, groups: Array) -> Array:
    return _tally_credit(answer_credit(gold, predicted)[0], groups)


def _tally_rows(gold: Gold, predicted: Array, groups: Array) -> Array:
    return _tally_credit(rows_right(gold, predicted), groups)


def _tally_credit(credit: Array, groups: Array) -> Array:
    sizes = np.bincount(groups)
    return np.stack([np.bincount(groups, credit), sizes, sizes], axis=1)[..., None]


def tally_classes(gold: Gold, predicted: Array, groups: Array) -> Array:
    if gold.item_per_class:
        marked = (np.flatnonzero(each > 0) for each in (gold.values * predicted, predicted, gold.values))
        return _count(groups, gold.classes, *(np.divmod(items, gold.classes) for items in marked))
    first, cells = groups[gold.example_of_item] * gold.classes, (int(groups.max()) + 1) * gold.classes
    wanted = first + gold.values
    given = (first + predicted)[predicted != NO_ANSWER]
    parts = ((wanted, gold.values == predicted), (given, None), (wanted, None))
    counts = [np.bincount(cell, weights, cells).reshape(-1, gold.classes) for cell, weights in parts]
    return np.stack(counts, axis=1, dtype=np.float64)


def tally_entities(gold: Gold, predicted: Array, groups: Array) -> Array:
    wanted, found = entities(gold.values, gold.offsets), entities(predicted, gold.offsets)
    hit = same_span_type(wanted, found, len(predicted)) == wanted.type
    rows = gold.example_of_item
    parts = (wanted.start[hit], wanted.type[hit]), (found.start, found.type), (wanted.start, wanted.type)
    return _count(groups, gold.classes, *((rows[start], types) for start, types in parts))


def _with_unknown(tally: Tally, gold: Gold, predicted: Array, groups: Array) -> Array:
    """For a score that pools the classes. An answer of an unknown type is one too many, in whichever of them."""
    counts = tally(gold, predicted, groups)
    counts[:, 1, 0] += np.bincount(
        groups[gold.example_of_item[predicted == NO_ANSWER]], minlength=len(counts)
    )
    return counts


def offers(values: Array, confidence: Array) -> Array:
    """What a score that ranks reads: for each row, a class that is given from some threshold on."""
    fields = [("value", np.int64), ("confidence", np.float64)]
    return np.asarray(np.rec.fromarrays([values, confidence], fields))


def _tally_offers(gold: Gold, offered: Array, groups: Array) -> Array:
    return tally_steps(offered["confidence"], offered["value"] == gold.values, groups)


def _moments(x: Array, y: Array, groups: Array) -> Array:
    x, y = x.astype(np.float64), y.astype(np.float64)
    x, y = x - x.mean(), y - y.mean()  # keeps the sums of squares well conditioned
    terms = (np.ones_like(x), x, y, x * x, y * y, x * y)
    return np.stack([np.bincount(groups, weights=term) for term in terms], axis=1)


def _tally_values(gold: Gold, predicted: Array, groups: Array) -> Array:
    if not gold.item_per_class:
        return _moments(gold.values, predicted, groups)
    # Within each label, so that knowing how common the labels are earns nothing.
    wanted, given = (each.reshape(len(gold), -1) for each in (gold.values, predicted.clip(0)))
    return _moments(
        (wanted - wanted.mean(0)).ravel(), (given - given.mean(0)).ravel(), groups[gold.example_of_item]
    )


def _tally_ranks(gold: Gold, predicted: Array, groups: Array) -> Array:
    return _moments(_ranks(gold.values), _ranks(predicted), groups)


def _ranks(values: Array) -> Array:
    # scipy.stats.rankdata would add most of a second to the first page load.
    _, position, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - (ties - 1) / 2)[position])


def ratio(above: Array, below: Array) -> Array:
    """above / below, and 0 where below is 0."""
    return np.asarray(np.where(below > 0, above / np.where(below > 0, below, 1), 0.0))


def class_f1(totals: Array) -> Array:
    return ratio(2 * totals[..., 0, :], totals[..., 1, :] + totals[..., 2, :])


def _accuracy(totals: Array, gold: Gold) -> Array:
    return ratio(totals[..., 0, :].sum(-1), totals[..., 2, :].sum(-1))


def _macro_f1(totals: Array, gold: Gold) -> Array:
    present = totals[..., 1, :] + totals[..., 2, :] > 0
    return ratio(class_f1(totals).sum(-1), present.sum(-1))


def _binary_f1(totals: Array, gold: Gold) -> Array:
    return class_f1(totals)[..., gold.positive]


def _micro_f1(totals: Array, gold: Gold) -> Array:
    return class_f1(totals.sum(-1, keepdims=True))[..., 0]


def _matthews(totals: Array, gold: Gold) -> Array:
    hits, predicted, wanted = (totals[..., part, :] for part in range(3))
    n = wanted.sum(-1)
    spread = (n**2 - (predicted**2).sum(-1)) * (n**2 - (wanted**2).sum(-1))
    # A resample adds fractions of imagined answers, and those alone would swing a constant model's score widely.
    spread = spread * (predicted.sum(-1) - predicted.max(-1) >= 1)
    return ratio(hits.sum(-1) * n - (predicted * wanted).sum(-1), np.sqrt(np.maximum(spread, 0)))


def _average_precision(totals: Array, gold: Gold) -> Array:
    return Curve.of(totals).average_precision


def _at_the_point(figure: str, totals: Array, gold: Gold) -> Array:
    """The most of it at any threshold that is shown to meet the targets. So each resample chooses its own."""
    curve = Curve.of(totals)
    return np.asarray((getattr(curve, figure) * curve.meets(gold.min_precision, gold.min_recall)).max(-1))


def _correlation(totals: Array, gold: Gold) -> Array:
    n, x, y, xx, yy, xy = np.moveaxis(totals, -1, 0)
    return ratio(n * xy - x * y, np.sqrt(_spread(n, x, xx) * _spread(n, y, yy)))


def _spread(n: Array, total: Array, squares: Array) -> Array:
    """n² times the variance. Equal values leave only rounding error, which must not pass for spread."""
    spread = n * squares - total * total
    return np.where(spread > 1e-12 * n * squares, spread, 0)


@dataclass(frozen=True)
class Score:
    title: str
    tally: Tally
    share: Callable[[Array, Gold], Array]
    counts_hits: bool = True  # its tally is hits, predicted and gold counts
    pools_classes: bool = False  # it reads only their sums, which are quicker to resample

    @property
    def ranks(self) -> bool:
        """Whether it reads `offers`, and not the predicted values."""
        return self.tally is _tally_offers

    def of_totals(self, totals: Array, gold: Gold) -> Array:
        return 100 * self.share(totals, gold)

    def totals(self, gold: Gold, predicted: Array) -> Array:
        return np.asarray(self.tally(gold, predicted, np.zeros(len(gold), np.int64))[0])

    def __call__(self, gold: Gold, predicted: Array) -> float:
        return float(self.of_totals(self.totals(gold, predicted), gold))


SCORES: dict[ScoreName, Score] = {
    "accuracy": Score("Accuracy", tally_classes, _accuracy, pools_classes=True),
    "macro_f1": Score("Macro-F1", tally_classes, _macro_f1),
    "f1": Score("F1", tally_classes, _binary_f1),
    "mcc": Score("MCC", tally_classes, _matthews),
    "entity_f1": Score("Entity F1", partial(_with_unknown, tally_entities), _micro_f1, pools_classes=True),
    "micro_f1": Score("Micro-F1", partial(_with_unknown, tally_classes), _micro_f1, pools_classes=True),
    "exact_match": Score("Exact match", _tally_rows, _accuracy),
    "answer_f1": Score("F1", _tally_answers, _accuracy),
    "pearson": Score("Pearson", _tally_values, _correlation, counts_hits=False),
    "spearman": Score("Spearman", _tally_ranks, _correlation, counts_hits=False),
    "average_precision": Score("Average precision", _tally_offers, _average_precision),
    "recall": Score("Recall", _tally_offers, partial(_at_the_point, "recall")),
    "precision": Score("Precision", _tally_offers, partial(_at_the_point, "precision")),
    "answered": Score("Share answered", _tally_offers, partial(_at_the_point, "answered")),
}


def cheapest_within(margin: float, cheapest_first: Mapping[Key, float]) -> Key:
    """The first model whose score is within the margin of the best. Rounding error must not put one outside it."""
    best = max(cheapest_first.values())
    return next(key for key, score in cheapest_first.items() if round(best - score, 9) <= margin)
