"""What a user adds to a study while reading it: decisions on rows, named slices, and the terms of its answer."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Literal, TypeVar

from pydantic import Field, NonNegativeInt

from ..goal import Goal
from ..paths import require_writable
from ..study import Limits, Record
from . import layout, write
from .atomic import lock_on
from .files import reading
from .read import Study

DEFAULT_MARGIN = 2.0

Action = Literal["keep", "relabel", "drop"]
Note = TypeVar("Note", bound=Record)


class RowDecision(Record):
    """One step, which one undo takes back."""

    action: Action
    rows: tuple[NonNegativeInt, ...]  # positions in the stored tables
    label: str = ""  # the new one, as the study spells it


class Review(Record):
    decisions: tuple[RowDecision, ...] = ()
    successors: tuple[str, ...] = ()  # the names of the studies that were started from the corrected data

    def by_row(self) -> dict[int, RowDecision]:
        """The last decision on a row stands."""
        return {row: decision for decision in self.decisions for row in decision.rows}


class SavedSlices(Record):
    conditions: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # by name


class KeptTerms(Record):
    """What every page and command decides by, unless it is told otherwise."""

    margin: float = Field(DEFAULT_MARGIN, ge=0, le=100)
    budget: Limits = Limits()
    goal: Goal = Goal()


def kept_terms(study: Study) -> KeptTerms:
    """Until some are kept, the budget is the one that the study was run with."""
    return _read(study, layout.TERMS, KeptTerms(budget=study.whole.manifest.budget))


def keep_terms(study: Study, **changes: object) -> None:
    with _locked(study):
        write.save_record(study.additions / layout.TERMS, kept_terms(study).replace(**changes))


def inherit(study: Study, earlier: Study) -> None:
    """A corrected version starts with the slices and the terms of the one before."""
    terms = kept_terms(earlier)
    if not {terms.goal.positive, terms.goal.out_of_scope} <= {None, *study.dataset.labels}:
        terms = terms.replace(goal=Goal())  # its class was corrected away
    keep_terms(study, **dict(terms))
    for name, conditions in saved_slices(earlier).items():
        store_slice(study, name, conditions)


def review_of(study: Study) -> Review:
    """Read afresh each time."""
    review, rows = _read(study, layout.DECISIONS, Review()), sum(study.dataset.rows.values())
    with reading(study.file(layout.DECISIONS), fix="Delete it to start again."):
        if any(row >= rows for row in review.by_row()):
            raise ValueError("it names a row that the study lacks")
    return review


def decide(study: Study, decision: RowDecision) -> None:
    _change_review(study, lambda review: review.replace(decisions=(*review.decisions, decision)))


def undo(study: Study) -> None:
    _change_review(study, lambda review: review.replace(decisions=review.decisions[:-1]))


def add_successor(study: Study, name: str) -> None:
    _change_review(study, lambda review: review.replace(successors=(*review.successors, name)))


def saved_slices(study: Study) -> dict[str, tuple[str, ...]]:
    return _read(study, layout.SLICES, SavedSlices()).conditions


def store_slice(study: Study, name: str, conditions: tuple[str, ...]) -> None:
    """No conditions remove it."""
    with _locked(study):
        slices = {key: own for key, own in (saved_slices(study) | {name: conditions}).items() if own}
        write.save_record(study.additions / layout.SLICES, SavedSlices(conditions=slices))


def _change_review(study: Study, change: Callable[[Review], Review]) -> None:
    with _locked(study):
        write.save_record(study.additions / layout.DECISIONS, change(review_of(study)))


def _read(study: Study, name: str, otherwise: Note) -> Note:
    if not (file := study.file(name)).exists():
        return otherwise
    with reading(file, fix="Restore it from a copy, or delete it to start again."):
        return otherwise.model_validate_json(file.read_bytes())


def _locked(study: Study) -> AbstractContextManager[object]:
    """A lock of its own, so that two tabs lose nothing, and a study may be reviewed while it trains."""
    require_writable("change a study")
    return lock_on(study.additions / layout.REVIEW, "Check its permissions.")
