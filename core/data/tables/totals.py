"""The totals and averages that a spreadsheet has below its data, or below each group of it."""

import re
from bisect import bisect
from functools import cache
from itertools import accumulate

from ..names import TOTAL, name_words
from .labels import is_number
from .table import Table

_FEWEST_OTHER_ROWS = 5
_MOST_WORDS_IN_A_CAPTION = 3
_FIGURE = re.compile(r"[-+]?\d[\d\s.,'’]*+([eE][-+]\d+)?")
_COMPARED_DIGITS = 10


class _Column:
    def __init__(self, cells: list[str]) -> None:
        self.cells = {*cells} - {""}
        values = [float(cell.replace(",", ".")) if is_number(cell) else 0 for cell in cells]
        self._sums, self._counts = ([0, *accumulate(each)] for each in (values, map(is_number, cells)))
        self._has_words = 2 * self._counts[-1] <= sum(map(bool, cells))
        self._largest = max(map(abs, values))

    def has_total(self, figure: str, group: tuple[int, int]) -> bool:
        """A count below words, a sum or mean of all or of the group in any format, or an outdated sum."""
        if self._has_words:
            return bool(self.cells) and is_number(figure)
        if is_number(figure) and abs(float(figure.replace(",", "."))) > 2 * self._largest:
            return True
        shown = []
        for start, end in ((0, -1), group):
            total, count = (each[end] - each[start] for each in (self._sums, self._counts))
            shown += [
                f"{each:.{places}f}" for each in (total, total / max(count, 1)) for places in range(1, 16)
            ]
            shown.append(f"{total:.0f}")
        return _digits(figure) in map(_digits, shown)


def leave_out_totals(table: Table) -> None:
    """A caption is not enough: the text 'Total' with a label like the others is an example.

    So the caption and one of the row's figures must be new to their columns, and each figure must be a total.
    """
    captioned = [number for number, row in enumerate(table.rows) if _is_captioned(row)]
    if not captioned or len(others := sorted({*range(len(table.rows))} - {*captioned})) < _FEWEST_OTHER_ROWS:
        return
    column = cache(lambda at: _Column([table.rows[row][at].strip() for row in others]))
    totals, last = set(), (0, 0)
    for number in captioned:
        row, end = table.rows[number], bisect(others, number)
        cells = {at: cell.strip() for at, cell in enumerate(row[: table.width]) if cell.strip()}
        figures = {at for at in cells if _FIGURE.fullmatch(cells[at])}
        new = {at for at in cells if cells[at] not in column(at).cells}
        group = last if end == last[1] else (last[1], end)
        if new - figures and new & figures and all(column(at).has_total(cells[at], group) for at in figures):
            totals.add(id(row))
            last = group
    if totals:
        table.leave_out(lambda row: id(row) in totals, "Left out {row} of totals")


def _is_captioned(row: list[str]) -> bool:
    if any(cell.strip().count(" ") > _MOST_WORDS_IN_A_CAPTION for cell in row):  # most rows, and quickly
        return False
    words = [name_words(cell) for cell in filter(None, map(str.strip, row)) if not _FIGURE.fullmatch(cell)]
    return len(words) == 1 and len(words[0]) <= _MOST_WORDS_IN_A_CAPTION and not TOTAL.isdisjoint(words[0])


def _digits(number: str) -> str:
    return re.sub(r"\D", "", number)[:_COMPARED_DIGITS]
