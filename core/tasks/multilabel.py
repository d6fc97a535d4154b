"""Any number of labels on a sentence or pair. Each label of each example is an item, 1 where it applies."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..corpus import Example, ScoreName
from ..errors import DataError
from ..scoring import NO_ANSWER, Array, Gold, Predictions
from ..shipping.runtime.labels import Labels, chosen_labels
from .answers import Answer
from .base import Shipped, Spelling, Task, count_of
from .units import Outcomes, UnitName, Units

NONE, SEVERAL = "no label", "several labels"
_UNKNOWN = "an unknown label"
_FEWEST_FOR_OWN_THRESHOLD = 10  # held-out rows with the label


class MultiLabel(Task):
    target = "labels"
    title = "rows with several labels"
    counted_as = "rows by label"
    nothing = NONE
    loss = "sigmoid"
    has_thresholds = True
    unusable_value = NO_ANSWER
    chance_score = "pearson"
    floor_name = "the same labels on every row"
    error_note = "A row is an error here when any of its labels is wrong."

    @classmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        return ("micro_f1", "macro_f1", "exact_match")

    @classmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        if len({example.tags for example in train}) < 2:
            raise DataError("Every training row has the same labels.", "Add rows with others.")
        if not cls.labels_of(test):
            raise DataError("No test row has a label.", "Add labelled rows.")

    @classmethod
    def has_none(cls, example: Example) -> bool:
        return not example.tags

    @property
    def summary(self) -> str:
        return f"with any of {count_of(self.dataset.labels, 'label')} each"

    @property
    def items_per_vector(self) -> int:
        return self.outputs

    def item_axes(self, words: int) -> tuple[int, ...]:
        return (self.outputs,)

    def encode(self, example: Example) -> list[float]:
        own = {self._ids[label] for label in example.tags}
        return [int(at in own) for at in range(self.outputs)]

    def gold(self, values: Array, offsets: Array, groups: Array | None = None) -> Gold:
        return Gold(values.astype(np.int64), offsets, self.outputs, groups=groups, item_per_class=True)

    def answered(self, example: Example, answer: Answer) -> Example:
        return replace(example, tags=answer.labels or ())

    def respelt(self, example: Example, spelling: Callable[[str], str]) -> Example:
        return replace(example, tags=tuple(map(spelling, example.tags)))

    def from_given(self, answer: Example, spelling: Spelling, gold: Gold, row: int, usual: float) -> Array:
        """Each unknown label is marked in the place of one that was not given. So is a blank that would be right."""
        values = np.array(self.encode(replace(answer, tags=tuple(filter(None, map(spelling, answer.tags))))))
        unknown = {tag for tag in answer.tags if spelling(tag) is None}
        if not np.array_equal(values, self._rows(gold.values)[row]):
            unknown.discard("")
        values[np.argsort(values, kind="stable")[: len(unknown)]] = NO_ANSWER
        return values

    def from_folder(
        self, example: Example, answer: Mapping[str, Any], spelling: Mapping[str, str]
    ) -> list[float]:
        return self.encode(Example("", tags=tuple(spelling[label] for label in answer["labels"])))

    def even_odds(self, means: Array) -> Array | float:
        """Ridge shrinks each label towards its mean."""
        return (means + 0.5) / 2

    def holds(self, values: Array) -> bool:
        return bool(np.isin(values, (0, 1)).all())

    def usual_answer(self, values: Array) -> float:
        return 0

    def prior(self, values: Array) -> Array:
        rows = self._rows(values)
        return np.asarray(np.log((rows.sum(0) + 0.5) / (len(rows) - rows.sum(0) + 0.5)), np.float32)

    def calibrate(self, outputs: Array, values: Array) -> tuple[float, float]:
        logits = outputs.ravel()
        return super().calibrate(np.column_stack([np.zeros_like(logits), logits]), values)

    def thresholds(self, outputs: Array, values: Array) -> Array:
        """One for all labels is best for micro-F1 (Lipton et al., 2014). Macro-F1 gains from one for each."""
        logits, wanted = self._rows(outputs), self._rows(values)
        if self.dataset.score == "exact_match":
            return np.zeros(self.outputs, np.float32)
        if not self.dataset.allows_none:  # a row's likeliest label is given whatever the threshold
            logits = np.where(np.eye(self.outputs, dtype=bool)[logits.argmax(1)], np.inf, logits)
        found = np.full(self.outputs, _best_threshold(logits.ravel(), wanted.ravel()), np.float32)
        if self.dataset.score == "macro_f1":
            for label in np.flatnonzero(wanted.sum(0) >= _FEWEST_FOR_OWN_THRESHOLD):
                found[label] = _best_threshold(logits[:, label], wanted[:, label])
        return found

    def network_thresholds(self, held_out: Callable[[], Predictions], gold: Gold) -> Array:
        from scipy.special import logit

        found = held_out()
        assert found.confidence is not None
        margins = logit(found.confidence.astype(np.float64).clip(1e-7, 1 - 1e-7))
        return self.thresholds(np.where(found.values, margins, -margins), gold.values)

    def targets(self, answers: Sequence[Predictions]) -> Array:
        sure = ((each.values, 1.0 if each.confidence is None else each.confidence) for each in answers)
        return np.asarray(np.mean([np.where(given, chance, 1 - chance) for given, chance in sure], axis=0))

    def hardened(self, targets: Array) -> Array:
        return targets.round()

    def decide(self, outputs: Array, offsets: Array) -> Predictions:
        """The outputs count from their thresholds. A label's confidence grows with its distance from 0."""
        logits = self._rows(outputs)
        chosen = chosen_labels(logits, self.dataset.allows_none)
        confidence = np.exp(-np.logaddexp(0, np.where(chosen, -logits, logits)))
        return Predictions(chosen.ravel().astype(np.int64), confidence.ravel())

    def answer(self, example: Example, values: Array, confidence: float | None) -> Answer:
        labels = tuple(self.dataset.labels[at] for at in np.flatnonzero(values))
        return Answer(labels=labels, confidence=confidence)

    def shipped_as(self, weights: Mapping[str, Array]) -> Shipped:
        return Labels, {"labels": self.dataset.labels, "allows_none": self.dataset.allows_none}

    def written(self, units: Units, gold: Gold, values: Array, passages: Iterable[str]) -> Array:
        labels = np.array(self.dataset.labels, object)
        return np.array(["; ".join(labels[row > 0]) for row in self._rows(values)], object)

    def named_classes(self, values: Array, rows: int) -> Any:
        from scipy.sparse import csr_array

        return csr_array(self._rows(values).astype(np.float64))

    def as_labels(self, values: Array) -> Array:
        return self._rows(values)

    def from_label(self, example: Example, label: Any) -> Example:
        return replace(example, tags=tuple(self.dataset.labels[at] for at in np.flatnonzero(label)))

    def describe(self, units: Units, unit: int, gold: Gold, values: Array, words: Sequence[str]) -> str:
        own = self._rows(values)[unit]
        names = [self.label_names[at] for at in np.flatnonzero(own > 0)] + [_UNKNOWN] * (NO_ANSWER in own)
        return "; ".join(names) or NONE

    def units(self, name: UnitName, gold: Gold) -> Units:
        rows, classes = np.arange(len(gold)), (*self.label_names, SEVERAL, NONE)
        start, end = gold.offsets[:-1], gold.offsets[1:]
        has = self._rows(gold.values) > 0
        members = np.column_stack([has, has.sum(1) > 1, ~has.any(1)])
        return Units("example", "examples", rows, start, end, self._classes(gold.values), classes, members)

    def outcomes(self, units: Units, gold: Gold, predicted: Array) -> Outcomes:
        wrong = np.asarray(self._rows(predicted != gold.values).any(1))
        return Outcomes(self._classes(predicted), wrong, 100.0 * wrong)

    def confusions(self, units: Units, gold: Gold, predicted: Array) -> Array:
        """A label that was found meets itself. One that was missed meets each that was given wrongly, or no label."""
        has, given = self._rows(gold.values) > 0, self._rows(predicted) > 0
        missed, extra, never = has & ~given, given & ~has, np.zeros(len(has), bool)
        found = np.column_stack([has & given, never, ~(has | given).any(1)])
        left = np.column_stack([missed, never, extra.any(1) & ~missed.any(1)])
        right = np.column_stack([extra, never, missed.any(1) & ~extra.any(1)])
        (row, label), (wrong_row, wanted) = np.nonzero(found), np.nonzero(left)
        at, instead = np.nonzero(right[wrong_row])
        return np.hstack([np.stack([row, label, label]), np.stack([wrong_row[at], wanted[at], instead])])

    def word_classes(self, train: Gold) -> tuple[Array, tuple[str, ...]]:
        return self._rows(train.values), self.label_names

    def wrong_means(self, gold: Gold) -> str:
        return "any label wrong"

    def _rows(self, items: Array) -> Array:
        return items.reshape(-1, self.outputs)

    def _classes(self, values: Array) -> Array:
        count = self._rows(values > 0).sum(1)
        return np.asarray(np.where(count == 1, self._rows(values).argmax(1), self.outputs + (count == 0)))


def _best_threshold(logits: Array, wanted: Array) -> float:
    """Midway between the two neighbouring values at which F1 is highest."""
    distinct, place = np.unique(-logits, return_inverse=True)
    hits, given = np.bincount(place, wanted).cumsum(), np.bincount(place).cumsum()
    finite = -distinct[np.isfinite(distinct)]
    if not len(finite):
        return 0.0
    edges = np.append(-distinct, -np.inf).clip(finite[-1] - 1, finite[0] + 1)
    best = int((hits / (given + wanted.sum())).argmax())
    return float(edges[best : best + 2].mean())
