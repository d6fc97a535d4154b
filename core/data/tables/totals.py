"""The totals and averages that a spreadsheet has below its data."""

import re
from itertools import takewhile

from ..names import TOTAL, name_words
from .labels import is_number
from .table import Table

_MOST_FOOTER_ROWS = 10
_FEWEST_ROWS_ABOVE = 5
_MOST_WORDS_IN_A_CAPTION = 3
_FIGURE = re.compile(r"[-+]?\d[\d\s.,'’]*+([eE][-+]\d+)?")
_COMPARED_DIGITS = 10


def leave_out_totals(table: Table) -> None:
    """A caption is not enough: the text 'Total' with a label like the others is an example."""
    footer = [*takewhile(_is_footer, reversed(table.rows[-_MOST_FOOTER_ROWS:]))]
    if footer and len(above := table.rows[: -len(footer)]) >= _FEWEST_ROWS_ABOVE:
        totals = [row for row in footer if _sums_up(row[: table.width], above)]
        table.leave_out(totals.__contains__, "Left out {row} of totals")


def _is_footer(row: list[str]) -> bool:
    """A caption with figures, or a footnote."""
    cells = [*filter(None, map(str.strip, row))]
    words = [name_words(cell) for cell in cells if not _FIGURE.fullmatch(cell)]
    is_short = len(words) == 1 and len(words[0]) <= _MOST_WORDS_IN_A_CAPTION
    return len(cells) == 1 or (is_short and not TOTAL.isdisjoint(words[0]))


def _sums_up(row: list[str], above: list[list[str]]) -> bool:
    """Its caption and one of its figures are new to their columns, and each figure is a total."""
    cells = {at: cell.strip() for at, cell in enumerate(row) if cell.strip()}
    columns = {at: [*filter(None, (other[at].strip() for other in above))] for at in cells}
    figures = {at for at in cells if _FIGURE.fullmatch(cells[at])}
    new = {at for at in cells if cells[at] not in columns[at]}
    return bool(new - figures and new & figures) and all(_is_total(cells[at], columns[at]) for at in figures)


def _is_total(figure: str, column: list[str]) -> bool:
    """A count below words, the sum or mean in any format, or a sum that edits have outdated."""
    values = [float(cell.replace(",", ".")) for cell in column if is_number(cell)]
    if 2 * len(values) <= len(column):
        return bool(column) and is_number(figure)
    if is_number(figure) and abs(float(figure.replace(",", "."))) > 2 * max(map(abs, values)):
        return True
    total = sum(values)
    shown = [f"{value:.{places}f}" for value in (total, total / len(values)) for places in range(1, 16)]
    return _digits(figure) in map(_digits, [f"{total:.0f}", *shown])


def _digits(number: str) -> str:
    return re.sub(r"\D", "", number)[:_COMPARED_DIGITS]
