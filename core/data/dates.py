"""A column of dates to numbers that sort by time. The whole column decides which part is the day."""

import math
import re
from collections.abc import Callable, Collection
from datetime import UTC, datetime

from ..errors import DataError
from .wording import quoted

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
_NUMERIC_DATE = re.compile(r"(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})(?:[,T ]+(.+))?", re.ASCII)
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S %z", "%I:%M %p", "%I:%M:%S %p")
_WORDED_DAYS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%d-%b-%y")
_OTHER_FORMS = (
    *("%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y"),
    *("%a %b %d %H:%M:%S %z %Y", "%a %d %b %Y %H:%M:%S %z"),  # tweets, and mail
    *_WORDED_DAYS,
    *(f"{day} {clock}" for day in _WORDED_DAYS for clock in _CLOCKS),
)
# Where the year, the month and the day stand.
_ORDERS = {"day first": (2, 1, 0), "month first": (2, 0, 1), "year first": (0, 1, 2)}
_FIX = "Write dates like 2024-03-31, or 2024-03-31 14:05."


def moments(cells: Collection[str]) -> dict[str, float]:
    """Plain numbers, such as years or Unix times, stand for themselves. A time without a zone is UTC."""
    if all(_NUMBER.fullmatch(cell) and math.isfinite(float(cell)) for cell in cells):
        return {cell: float(cell) for cell in cells}
    known: dict[str, float] = {}
    numeric: dict[str, re.Match[str]] = {}
    forms = list(_OTHER_FORMS)
    for cell in cells:
        if (moment := _attempt(datetime.fromisoformat, re.sub(r" (UTC|GMT)$", "Z", cell))) is not None:
            known[cell] = moment
        elif match := _NUMERIC_DATE.fullmatch(cell):
            numeric[cell] = match
        elif (moment := _first_fit(" ".join(cell.replace(",", " ").split()), forms)) is not None:
            known[cell] = moment
        else:
            raise DataError(f"{quoted(cell)} is not a date. {_FIX}")
    return _with_numeric_dates(known, numeric) if numeric else known


def _with_numeric_dates(known: dict[str, float], numeric: dict[str, re.Match[str]]) -> dict[str, float]:
    readings, misfits = {}, []
    for name, order in _ORDERS.items():
        reading, clocks = dict(known), list(_CLOCKS)
        for cell, match in numeric.items():
            if (moment := _numeric_date(match, order, clocks)) is None:
                misfits.append((len(reading), cell))
                break
            reading[cell] = moment
        else:
            readings[name] = reading
    if not readings:
        raise DataError(f"{quoted(max(misfits)[1])} is not a date, or is written unlike the others. {_FIX}")
    (name, first), *others = readings.items()
    for other_name, other in others:
        if sorted(first, key=first.__getitem__) != sorted(other, key=other.__getitem__):
            cell = next(cell for cell in numeric if first[cell] != other[cell])
            raise DataError(f"Dates such as {quoted(cell)} could be {name} or {other_name}. {_FIX}")
    return first


def _numeric_date(match: re.Match[str], order: tuple[int, int, int], clocks: list[str]) -> float | None:
    parts = match.group(1, 3, 4)
    year, month, day = (parts[at] for at in (_ORDERS["year first"] if len(parts[0]) == 4 else order))
    if len(year) not in (2, 4):
        return None
    midnight = _first_fit(f"{year} {month} {day}", ["%Y %m %d" if len(year) == 4 else "%y %m %d"])
    if midnight is None or not match[5]:
        return midnight
    clock = _first_fit(match[5], clocks)  # which strptime dates to 1900
    return None if clock is None else midnight + clock - datetime(1900, 1, 1, tzinfo=UTC).timestamp()


def _first_fit(cell: str, forms: list[str]) -> float | None:
    """Moves the form that fits to the front, as the next cell will be written alike."""
    for at, form in enumerate(forms):
        if (moment := _attempt(datetime.strptime, cell, form)) is not None:
            forms.insert(0, forms.pop(at))
            return moment
    return None


def _attempt(parse: Callable[..., datetime], *arguments: str) -> float | None:
    try:
        moment = parse(*arguments)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
