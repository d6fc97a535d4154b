"""Where a review of a study's labels stands: what is decided, and what to look at next."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from ..errors import StudyError
from ..scoring import Array
from ..store.notes import Action, RowDecision, review_of
from ..store.read import Study
from ..tasks.answers import Answer
from .conflicts import Twins, conflicting_copies, twin_classes
from .suspects import answers_in, spelt, suspects_of


@dataclass(frozen=True)
class Row:
    row: int  # its position in the stored tables
    texts: tuple[str, ...]
    given: Answer
    proposed: Answer
    shares: tuple[float, float] | None  # the probabilities of those two, where a row has one class
    columns: dict[str, str]
    tokens: tuple[str, ...]  # where the file gives them

    @property
    def label(self) -> str:
        return spelt(self.given)

    @property
    def suggested(self) -> str:
        return spelt(self.proposed)

    @property
    def disputed(self) -> tuple[Answer, Answer]:
        return without_shared(self.given, self.proposed)


def without_shared(one: Answer, other: Answer) -> tuple[Answer, Answer]:
    """Two readings of a tagged text, without the tags that both have, unless that is all of them."""
    if one.entities is None or other.entities is None or one.entities == other.entities:
        return one, other
    shared = {*one.entities} & {*other.entities}
    return (
        replace(one, entities=tuple(each for each in one.entities if each not in shared)),
        replace(other, entities=tuple(each for each in other.entities if each not in shared)),
    )


def rows_of(study: Study, rows: Iterable[int]) -> list[Row]:
    picked, suspects, gold = np.fromiter(rows, np.int64), suspects_of(study), study.all_gold
    given, proposed = (answers_in(study, picked, values) for values in (gold.values, suspects.suggested))
    extras, shares = study.all_texts["extra"].take(picked).to_pylist(), suspects.probabilities
    return [
        Row(
            row,
            example.texts,
            given[at],
            proposed[at],
            None if shares is None else (float(shares[row, gold.values[row]]), float(shares[row].max())),
            dict(extras[at]),
            example.tokens,
        )
        for at, (row, example) in enumerate(zip(picked.tolist(), study.examples(picked), strict=True))
    ]


def changed_rows(study: Study) -> int:
    """By the decisions so far."""
    return sum(_action(study, *each) != "keep" for each in review_of(study).by_row().items())


def _action(study: Study, row: int, decision: RowDecision) -> Action:
    """To give a row the class that it has is to keep it."""
    own = study.task.row_classes(study.all_gold.values[row : row + 1])
    return "keep" if decision.label in own else decision.action


class ReviewState:
    """`settled` are rows that the review of an earlier version has dealt with."""

    def __init__(self, study: Study, settled: Collection[int] = ()) -> None:
        self.study, self.review, self.suspects = study, review_of(study), suspects_of(study)
        self.decided = self.review.by_row()
        self._done = {*self.decided, *settled}
        self.likely_left = len({*self.suspects.order[: self.suspects.likely].tolist()} - self._done)

    @property
    def counts(self) -> Counter[Action]:
        return Counter(self.action_on(row) for row in self.decided)

    def action_on(self, row: int) -> Action:
        return _action(self.study, row, self.decided[row])

    def label_now(self, row: Row) -> str:
        decision = self.decided.get(row.row)
        return decision.label if decision and decision.action == "relabel" else row.label

    def waiting(self, most: int, skipped: Collection[int] = ()) -> list[int]:
        rows = (row for row in map(int, self.suspects.order) if row not in self._done and row not in skipped)
        return list(islice(rows, most))

    def rank_of(self, row: int) -> int | None:
        return next((at + 1 for at in np.flatnonzero(self.suspects.order == row).tolist()), None)

    @cached_property
    def copies(self) -> list[list[int]]:
        """Those that still conflict after the decisions so far, without the dropped rows."""
        found = []
        for rows in conflicting_copies(self.study.whole):
            left = [row for row in rows if row not in self.decided or self.action_on(row) != "drop"]
            is_untouched = self.decided.keys().isdisjoint(rows)
            if not self._done.issuperset(left) and (
                is_untouched or len({*map(self.label_now, rows_of(self.study, left))}) > 1
            ):
                found.append(left)
        return found

    @property
    def twins(self) -> list[Twins]:
        found = twin_classes(self.study.whole)
        return [each for each in found if not any(self._done.issuperset(self._of(at)) for at in each.classes)]

    def with_copies(self, row: int) -> list[int]:
        """It, and the undecided rows with its text and its label, which a new label would set in conflict with it."""
        ids, labels = self.study.content_ids(), self.study.all_gold.values
        same = (at for at, each in enumerate(ids) if each == ids[row] and labels[at] == labels[row])
        return [row, *(at for at in same if at != row and at not in self.decided)]

    def merging(self, away: int, into: int) -> RowDecision:
        """Of the rows that have one class after the decisions so far."""
        labels = self.study.dataset.labels
        rows = [row for row in self._of(away) if row not in self.decided or self.action_on(row) == "keep"]
        rows += (row for row, each in self.decided.items() if each.label == labels[away] and row not in rows)
        return RowDecision(action="relabel", rows=tuple(rows), label=labels[into])

    def _of(self, position: int) -> list[int]:
        return list(np.flatnonzero(self.study.all_gold.values == position).tolist())


def settled_before(study: Study, others: Collection[Study]) -> Array:
    """The rows whose text was decided on, in all its copies, in one of the studies that this one was corrected from."""
    decided, ids = set(_decided_texts(study, others)), study.content_ids()
    return np.flatnonzero([each in decided for each in ids] if decided else [])


def _decided_texts(study: Study, others: Collection[Study]) -> Iterator[str]:
    for earlier in others:
        try:
            review = review_of(earlier)
        except StudyError:  # which that study's own page reports
            continue
        if study.path.name in review.successors:
            ids, decided = earlier.content_ids(), review.by_row()
            yield from {*ids} - {each for row, each in enumerate(ids) if row not in decided}
            yield from _decided_texts(earlier, [each for each in others if each is not earlier])
