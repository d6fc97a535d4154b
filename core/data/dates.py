"""A column of dates to numbers that sort by time. The whole column decides which part is the day."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from ..errors import DataError
from .wording import quoted

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
_UNCLEAR = re.compile(r"(?<![\d:])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])", re.ASCII)
_ZONE_BEFORE_OFFSET = re.compile(r"(GMT|UTC)(?=[-+])")  # dateutil gives GMT+1 the sign of POSIX
# Where the year, the month and the day stand.
_ORDERS = {"day first": (4, 3, 1), "month first": (4, 1, 3), "year first": (1, 3, 4)}
_NO_YEAR = datetime(4, 1, 1)
_FIX = "Write dates like 2024-03-31, or 2024-03-31 14:05."


def moments(cells: Collection[str]) -> dict[str, float]:
    """Plain numbers, such as years or Unix times, stand for themselves. A time without a zone is UTC."""
    if all(_NUMBER.fullmatch(cell) and math.isfinite(float(cell)) for cell in cells):
        return {cell: float(cell) for cell in cells}
    unclear = {cell: match for cell in cells if (match := _UNCLEAR.search(cell))}
    known = {}
    for cell in cells:
        if cell not in unclear:
            if (moment := _moment(cell)) is None:
                raise DataError(f"{quoted(cell)} is not a date.", _FIX)
            known[cell] = moment
    readings, misfits = {}, []
    for name, order in _ORDERS.items():
        reading = dict(known)
        for cell, match in unclear.items():
            if (moment := _in_order(match, order)) is None:
                misfits.append((len(reading), cell))
                break
            reading[cell] = moment
        else:
            readings[name] = reading
    if not readings:
        raise DataError(f"{quoted(max(misfits)[1])} is not a date, or is written unlike the others.", _FIX)
    (name, first), *others = readings.items()
    for other_name, other in others:
        if sorted(first, key=first.__getitem__) != sorted(other, key=other.__getitem__):
            cell = next(cell for cell in unclear if first[cell] != other[cell])
            raise DataError(f"Dates such as {quoted(cell)} could be {name} or {other_name}.", _FIX)
    return first


def _in_order(match: re.Match[str], order: tuple[int, int, int]) -> float | None:
    """Spelt as ISO 8601 first, because dateutil quietly swaps day and month where one order fails."""
    year, month, day = match.group(*order)
    if len(year) == 1 or len(day) > 2 or int(month) > 12:
        return None
    full_year = parser.parserinfo().convertyear(int(year)) if len(year) == 2 else year
    return _moment(
        f"{match.string[: match.start()]}{full_year}-{month:0>2}-{day:0>2}{match.string[match.end() :]}"
    )


def _moment(cell: str) -> float | None:
    with suppress(ValueError, ArithmeticError):
        try:
            found = datetime.fromisoformat(cell)  # a hundred times faster
        except ValueError:
            found = parser.parse(
                _ZONE_BEFORE_OFFSET.sub("", cell), default=_NO_YEAR, tzinfos=lambda name, offset: offset or 0
            )
        if found.year != _NO_YEAR.year:
            return found.replace(tzinfo=found.tzinfo or UTC).timestamp()
    return None
