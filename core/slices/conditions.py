"""The conditions that a user's slice, or a found one, is made of: `text ~ refunds?`, `stars >= 4`, `label = spam`."""

import operator
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.wording import listed, quoted
from ..errors import DataError
from ..scoring import Array
from ..shipping.runtime.scripts import UNSPACED
from ..store.memo import remembered
from ..store.read import Study
from ..tasks.units import Units
from .column import DATE, cells_of, column_names, numbers_in
from .length import word_counts
from .vocabulary import vocabulary_of

TEXT, LABEL, WORDS = "text", "label", "words"
PATTERN_SECONDS = 3.0
MOST_CHARACTERS, MOST_CONDITIONS = 500, 20
_FEW_VALUES, _MOST_VALUES = 4, 1000  # of a column: too few for a range, and too many to list
_COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_REST = re.compile(r"\s*(~|!=|>=|<=|=|>|<|(?<=\s)has(?=\s)) ?(.*)", re.DOTALL)
_WORD_EDGE = rf"[^\pL\pN\pM]|[{UNSPACED}]"
_SAID = {"~": "matches", "has": "has", "=": "is", "!=": "is not", ">=": "≥", "<=": "≤", ">": ">", "<": "<"}
_FORM = "Write it like 'text ~ refunds?', 'text has not good', 'label = spam', 'words > 20' or 'COLUMN <= 3'."


@dataclass(frozen=True)
class Condition:
    subject: str
    sign: str
    value: str

    def __str__(self) -> str:
        return f"{self.subject} {self.sign} {self.value}"

    @property
    def title(self) -> str:
        value = self.value if self.sign in _COMPARE else f"“{self.value}”"
        return f"{self.subject} {_SAID[self.sign]} {value}"


def subjects(study: Study) -> dict[str, str | None]:
    """Each name that a condition may open with, and the file's column that it stands for."""
    built_in: dict[str, str | None] = dict.fromkeys((TEXT, LABEL, WORDS))
    return built_in | {f"column:{name}" if name in built_in else name: name for name in column_names(study)}


def parse(study: Study, written: str) -> Condition:
    if len(written) > MOST_CHARACTERS:
        raise DataError(
            f"The condition {quoted(written)} is too long.", f"Keep it to {MOST_CHARACTERS} characters."
        )
    known = subjects(study)
    for subject in sorted(known, key=len, reverse=True):
        if written.startswith(subject) and (rest := _REST.fullmatch(written, len(subject))):
            return Condition(subject, rest[1], rest[2] if rest[1] == "~" else rest[2].strip())
    raise DataError(f"{quoted(written)} is no condition on {listed(map(quoted, known), most=12)}.", _FORM)


@remembered
def choices_for(study: Study, subject: str) -> tuple[list[str], bool]:
    """Values that a condition could name, and whether a range suits it better. Then they are its two ends."""
    if column := subjects(study)[subject]:
        values = sorted(filter(None, cells_of(study, column).dictionary.to_pylist()))
        if len(values) > _FEW_VALUES and all(map(DATE.match, values)):
            return [values[0][:10], values[-1][:10]], True
        numbers = numbers_in(values)
        if len(values) < _FEW_VALUES or np.isnan(numbers).mean() > 0.5:
            return values[:_MOST_VALUES], False
    elif subject == WORDS:
        numbers = word_counts(study)
    elif study.gold("test").classes:
        return list(study.task.label_names), False
    else:
        numbers = study.gold("test").values
    return [f"{np.nanmin(numbers):g}", f"{np.nanmax(numbers):g}"], True


def title_of(study: Study, where: Sequence[str]) -> str:
    return " and ".join(parse(study, each).title for each in where)


def matching(study: Study, units: Units, where: Sequence[str]) -> Array:
    """A mask of the units that meet every condition. Several values that one subject equals are alternatives."""
    if len(where) > MOST_CONDITIONS:
        raise DataError(f"A slice has {len(where):,} conditions.", f"Keep it to {MOST_CONDITIONS}.")
    masks: dict[object, Array] = {}
    for condition in (parse(study, each) for each in where):
        key = condition.subject if condition.sign == "=" else condition
        masks[key] = masks.get(key, False) | mask_of(study, units, condition)
    return np.asarray(np.all([np.ones(len(units), bool), *masks.values()], axis=0))


def mask_of(study: Study, units: Units, condition: Condition) -> Array:
    subject, sign = condition.subject, condition.sign
    if subject == LABEL and not study.gold("test").classes:
        return _of_numbers(study.gold("test").values, condition)[units.example]
    if subject == LABEL:
        name = study.dataset.label_names.get(condition.value, condition.value)
        return _of_labels(study, units, Condition(subject, sign, name))
    if subject == WORDS:
        found = _of_numbers(word_counts(study), condition)
    elif subject == TEXT and sign == "has" and condition.value:
        found = _text_has(study, condition.value)
    elif subject == TEXT and sign == "~":
        found = _text_matches(study, condition.value)
    elif column := subjects(study)[subject]:
        cells = cells_of(study, column)
        found = _of_cells(cells.dictionary, condition)[cells.indices.to_numpy()]
    else:
        raise _unfit(condition, "A text takes ~ and a pattern, or has and some words.")
    return np.asarray(found[units.example])


def _of_labels(study: Study, units: Units, condition: Condition) -> Array:
    """A row with several labels has each of them."""
    if condition.sign == "!=":
        return ~_of_labels(study, units, replace(condition, sign="="))
    return np.asarray(units.members[:, _of_cells(pa.array(units.classes), condition)].any(1))


def _text_has(study: Study, phrase: str) -> Array:
    """What is typed as one word may be stored as several, as can't is. Then it is sought in the text."""
    if (found := vocabulary_of(study).has(phrase)) is not None:
        return np.asarray(found[study.rows("test")])
    spelt = r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in phrase.split())
    return _text_matches(study, f"(?:^|{_WORD_EDGE}){spelt}(?:$|{_WORD_EDGE})")


@remembered
def _text_matches(study: Study, pattern: str) -> Array:
    texts = study.texts("test")
    columns = (texts[name] for name in ("text", "text_b") if texts[name].null_count < len(texts))
    return np.asarray(np.any([_matches(column, pattern) for column in columns], axis=0))


def _of_cells(cells: pa.Array, condition: Condition) -> Array:
    sign, value = condition.sign, condition.value
    if sign == "~":
        return _matches(cells, value)
    if sign in ("=", "!="):
        return np.asarray(pc.equal(cells, value).to_numpy(zero_copy_only=False) == (sign == "="))
    if DATE.fullmatch(value) and sign in _COMPARE:
        days = np.array([cell[:10] if DATE.match(cell) else "" for cell in cells.to_pylist()])
        return np.asarray(_COMPARE[sign](days, value) & (days != ""))
    numbers = numbers_in(cells.to_pylist())
    if np.isnan(numbers).all():
        raise _unfit(condition, f"{quoted(condition.subject)} holds no numbers, so use =, != or ~.")
    return _of_numbers(numbers, condition)


def _of_numbers(numbers: Array, condition: Condition) -> Array:
    compare = (_COMPARE | {"=": operator.eq, "!=": operator.ne}).get(condition.sign)
    (bound,) = numbers_in([condition.value])
    if compare is None or np.isnan(bound):
        raise _unfit(condition, "Compare it with a number, or a column of dates with one like 2026-01-31.")
    return np.asarray(compare(numbers, bound))


def _unfit(condition: Condition, fix: str) -> DataError:
    return DataError(f"The condition {quoted(str(condition))} cannot be tested.", fix)


def _matches(cells: pa.Array | pa.ChunkedArray, pattern: str) -> Array:
    """Arrow's engine is RE2, which never backtracks. A huge pattern is still slow, so it is timed in growing parts."""
    found, started, done = np.zeros(len(cells), bool), time.thread_time(), 0
    while done < len(cells):
        if time.thread_time() - started > PATTERN_SECONDS:
            raise DataError(
                f"The pattern {quoted(pattern)} ran for over {PATTERN_SECONDS:g} seconds, and was stopped.",
                "Make it simpler, with smaller counts in {…}.",
            )
        part = cells.slice(done, done // 2 + 32)
        try:
            hits = pc.match_substring_regex(part, pattern, ignore_case=True)
        except pa.ArrowInvalid as error:
            cause = str(error).removeprefix("Invalid regular expression: ").partition(": ")[0]
            raise DataError(
                f"The pattern {quoted(pattern)} is invalid: {cause}.",
                "Put \\ before a mark that stands for itself. Look-arounds and back-references are not supported.",
            ) from None
        found[done : done + len(part)] = hits.fill_null(False).to_numpy(zero_copy_only=False)
        done += len(part)
    return found
