"""Finding the column that ties rows together: a hidden group, such as an author, or a date along which they drift.

Each likely column is tried with a quick model. It counts where holding rows out by it lowers the score by more than
the margin, and by more than chance would.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from ...corpus import Corpus, Example
from ...errors import DataError
from ...scoring import SCORES, Array, Gold
from ...study import FOLDS, Related
from ...tasks.base import Task
from ..dates import moments
from .copies import mostly_decides
from .splitters import ByTime, Splitter, cells_of, dates_of, draw_lots, other_columns
from .trial import CrossPredict, quick_model

_LEAST_FALL = 2.0  # points, as the default margin
_STANDARD_ERRORS = 3  # a file may have several columns to try
_DRAWS, _SHUFFLES = 200, 5
_FEWEST_ROWS, _MOST_ROWS = 100, 3000  # of a trial
_ROWS_PER_GROUP = 40  # that a sample keeps, or more where groups are few
_FEWEST_GROUPS = 2 * FOLDS  # fewer values are a category, of which new rows have the same ones
_LEAST_REPEATED, _LARGEST_GROUP = 0.1, 0.5  # shares of the rows
_MOST_GROUP_COLUMNS, _MOST_DATE_COLUMNS = 5, 3
_FIRST_YEAR = 1900  # smaller numbers are durations or counts
_MOST_CHARACTERS, _LONGEST_CATEGORY = 1000, 4  # of a text, and in words
_WORD = re.compile(r"[^\W_]{3,}")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TIME_WORD = re.compile(r".*(date|time|stamp)|year|month|week|day|created|posted|published|epoch|utc|ts|at")
_CATEGORY_WORD = re.compile(
    r"(sub)?([ck]at(egor.*)?|class(es)?|labels?|intents?|topics?|types?|tags?|themes?|reasons?|issues?|emotions?)"
    r"|fine|finegrained|coarse|detail(ed)?|scenario|rating|stars|score|target|annotation|prediction|predicted"
)


def find_related(corpus: Corpus, task: Task, copies: Array) -> list[Related]:
    """The columns that count, the largest fall first. `copies` has a number per training row."""
    columns = other_columns(corpus.train)
    # A benchmark keeps the splits that it is known by, and questions are held out by passage.
    if not columns or corpus.about.title or corpus.target == "span":
        return []
    rows = _distinct_rows(corpus.train, copies)
    if len(rows) < _FEWEST_ROWS:
        return []
    trials, strata = _Trials(task, rows), task.strata(rows)
    dates = [] if corpus.test else [column for column in columns if _holds_dates(rows, column)]
    found = [each for column in dates[:_MOST_DATE_COLUMNS] if (each := trials.by_time(column))]
    groups = {
        column: values
        for column in columns
        if all(column != each.column for each in found)
        and _could_group(values := _values(rows, column))
        and not _restates_label(task, rows, column, values, strata)
    }
    likeliest = sorted(groups, key=lambda column: -_agreement(groups[column], strata))
    for column in likeliest[:_MOST_GROUP_COLUMNS]:
        if each := trials.by_group(column, groups[column]):
            found.append(each.model_copy(update={"shared_with_test": _shared_with_test(corpus, column)}))
    return sorted(found, key=lambda each: each.apart - each.mixed)


class _Trials:
    """No seed and no order of the file's rows changes them, so the same data always gets the same answer."""

    def __init__(self, task: Task, rows: Sequence[Example]) -> None:
        self._task, self._rows, self._score = task, rows, SCORES[task.dataset.score]
        self._sample = cache(self._new_sample)

    def by_group(self, column: str, values: Array) -> Related | None:
        chosen, rng = _whole_groups(values), np.random.default_rng(0)
        rows, gold, cross_predict = self._sample(tuple(chosen))
        groups = np.unique(values[chosen], return_inverse=True)[1]
        folds = (draw_lots(list(map(str, groups)), 0) * FOLDS).astype(np.int64)
        strata, count = self._task.strata(rows), groups.max() + 1
        mixed = [cross_predict(_shuffled_within(strata, folds, rng)) for _ in range(_SHUFFLES)]
        apart, scores = cross_predict(folds), [self._score(gold, each) for each in mixed]
        # Chance lies both in which groups the file has, and in how the folds fell.
        resamples = rng.multinomial(count, np.full(count, 1 / count), _DRAWS)
        *high, low = (self._scores(gold, each, groups, resamples) for each in (*mixed, apart))
        error = float(np.hypot(np.std(np.mean(high, axis=0) - low), np.std(scores)))
        return self._judged(column, False, float(np.mean(scores)), self._score(gold, apart), error)

    def by_time(self, column: str) -> Related | None:
        chosen, rng = np.arange(len(self._rows))[:_MOST_ROWS], np.random.default_rng(0)
        rows, gold, cross_predict = self._sample(tuple(chosen))
        try:
            latest = ByTime(rows, column).take("test", rows, chosen, np.ones(len(chosen), bool))
        except DataError:
            return None
        if not latest.any() or _sorts_labels(self._task, rows, latest):
            return None
        mixed, tested = cross_predict(chosen % FOLDS), np.flatnonzero(latest)
        apart = self._score(gold.take(tested), cross_predict(latest)[gold.items_of(tested)])
        # What any rows of that number would score, with no drift.
        by_chance = self._scores(gold, mixed, chosen, rng.permuted(np.tile(latest, (_DRAWS, 1)), axis=1))
        return self._judged(column, True, float(by_chance.mean()), apart, error=float(by_chance.std()))

    def _new_sample(self, chosen: tuple[int, ...]) -> tuple[list[Example], Gold, CrossPredict]:
        rows = [self._rows[at] for at in chosen]
        gold = self._task.gold_of(rows)
        return rows, gold, quick_model(self._task, rows, gold)

    def _scores(self, gold: Gold, answers: Array, groups: Array, draws: Array) -> Array:
        """Each draw says how many times each group counts."""
        return self._score.of_totals(np.tensordot(draws, self._score.tally(gold, answers, groups), 1), gold)

    def _judged(self, column: str, drifts: bool, mixed: float, apart: float, error: float) -> Related | None:
        if mixed - apart <= max(_LEAST_FALL, _STANDARD_ERRORS * error):
            return None
        score = self._task.dataset.score
        return Related(
            column=column, drifts=drifts, score=score, mixed=round(mixed, 1), apart=round(apart, 1)
        )


def _distinct_rows(examples: Sequence[Example], copies: Array) -> list[Example]:
    """One of each family of copies, since those share a fold anyway. Their content shuffles them."""
    lots = draw_lots(Splitter().names(examples, copies), 0).tolist()
    first: dict[float, Example] = {}
    for lot, example in zip(lots, examples, strict=True):
        other = first.setdefault(lot, example)
        first[lot] = min(other, example, key=lambda row: (row.texts, *row.extra.values()))
    return [first[lot] for lot in sorted(first)]


def _values(rows: Sequence[Example], column: str) -> Array:
    """A number per row, in order of first appearance. A row with a blank cell is a group of its own."""
    number: dict[str | int, int] = {}
    cells = enumerate(cells_of(rows, column))
    return np.array([number.setdefault(cell.casefold() or at, len(number)) for at, cell in cells])


def _could_group(values: Array) -> bool:
    sizes = np.bincount(values)
    repeated = sizes[sizes > 1]
    return bool(
        len(repeated) >= _FEWEST_GROUPS
        and repeated.sum() >= _LEAST_REPEATED * len(values)
        and repeated.max() <= _LARGEST_GROUP * len(values)
    )


def _restates_label(task: Task, rows: Sequence[Example], column: str, values: Array, strata: Array) -> bool:
    """A coarser category follows from the label, and the label from a finer one.

    The label also follows from an author who writes in one class, so there only the names can tell.
    """
    if not rows[0].tokens and mostly_decides(strata, values):
        return True
    if not mostly_decides(values, _classes(task, rows)):
        return False
    return _is_named(column, _CATEGORY_WORD) or _describes(rows[:_MOST_ROWS], column)


def _describes(rows: Sequence[Example], column: str) -> bool:
    """Whether most values are a few common words of the texts, like card_arrival, and no names or ids."""
    cells, used_with = cells_of(rows, column), defaultdict[str, set[str]](set)
    for row, cell in zip(rows, cells, strict=True):
        for word in _WORD.findall(row.text[:_MOST_CHARACTERS].casefold()):
            used_with[word].add(cell)
    phrases = {cell: _WORD.findall(cell.casefold()) for cell in set(cells)}
    common = [
        0 < len(words) <= _LONGEST_CATEGORY
        and not (cell.istitle() or any(map(str.isdigit, cell)))
        and 2 * sum(len(used_with[word]) > 1 for word in words) > len(words)
        for cell, words in phrases.items()
    ]
    return 2 * sum(common) > len(common)


def _shuffled_within(strata: Array, folds: Array, rng: np.random.Generator) -> Array:
    """Folds that mix the groups, with the same sizes and labels, so that neither can pass for a fall."""
    shuffled = np.empty_like(folds)
    shuffled[np.argsort(strata, kind="stable")] = folds[np.lexsort((rng.random(len(folds)), strata))]
    return shuffled


def _agreement(values: Array, strata: Array) -> float:
    """How often a row has the label of the one before it in its group."""
    order = np.argsort(values, kind="stable")
    return float((np.diff(strata[order]) == 0)[np.diff(values[order]) == 0].mean())


def _whole_groups(values: Array) -> Array:
    """The rows of a trial. A sample of single rows would leave hardly two of one group."""
    if len(values) <= _MOST_ROWS:
        return np.arange(len(values))
    members = defaultdict[int, list[int]](list)
    for row, value in enumerate(values.tolist()):
        members[value].append(row)
    most = max(_ROWS_PER_GROUP, _MOST_ROWS // len(members))
    shuffled = np.random.default_rng(0).permutation(len(members)).tolist()
    return np.array([row for value in shuffled for row in members[value][:most]][:_MOST_ROWS])


def _holds_dates(rows: Sequence[Example], column: str) -> bool:
    """Plain numbers need a name that says so, as they may be anything."""
    cells = set(filter(None, dates_of(rows[:_MOST_ROWS], column)))
    with suppress(ValueError):
        return min(map(float, cells)) >= _FIRST_YEAR and _is_named(column, _TIME_WORD)
    with suppress(DataError):
        return bool(moments(cells))
    return False


def _sorts_labels(task: Task, rows: Sequence[Example], latest: Array) -> bool:
    """Where the classes were gathered one after another, the latest rows are no sample of new ones."""
    classes = _classes(task, rows)
    lacks_others = np.ptp(classes[latest]) == 0 < np.ptp(classes)
    return bool(lacks_others or np.isin(classes[latest], classes[~latest]).mean() < 0.5)


def _classes(task: Task, rows: Sequence[Example]) -> Array:
    return np.unique([*map(task.class_of, rows)], return_inverse=True)[1]


def _is_named(column: str, word: re.Pattern[str]) -> bool:
    return any(word.fullmatch(each.lower()) for each in _NAME_WORD.findall(column))


def _shared_with_test(corpus: Corpus, column: str) -> float | None:
    if not corpus.test:
        return None
    known = {cell.casefold() for cell in cells_of(corpus.train, column) if cell}
    return float(np.mean([cell.casefold() in known for cell in cells_of(corpus.test, column)]))
