"""Finds the title rows and the header in a grid of cells."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from operator import not_

from ...errors import DataError, use
from .. import limits, names
from ..names import name_key, name_words
from ..options import ReadOptions
from ..wording import counted, listed, quoted
from .labels import is_number
from .profiles import Profile, count_words
from .table import EMPTY, SAMPLE_ROWS, Table
from .totals import leave_out_totals

_MOST_TITLE_ROWS = 30
_LONGEST_NAME = 60
_MOST_WORDS_IN_A_NAME = 4
_FEW_ROWS = 5
_COMMON_WIDTH_SHARE = 0.1


def take_grid(table: Table, grid: list[list[str]], numbers: Sequence[int], options: ReadOptions) -> None:
    """Blank rows go. Titles go only above a header: without one they are rows that lack a label."""
    is_filled = [bool("".join(row).strip()) for row in grid]
    table.rows, table.numbers = [*compress(grid, is_filled)], [*compress(numbers, is_filled)]
    if table.rows and "".join(table.rows[-1]).strip() == "```":  # the end of a Markdown fence
        del table.rows[-1], table.numbers[-1]
    if not table.rows:
        raise DataError(EMPTY)
    limits.refuse_large_table(0, _filled_cells(table.rows[0]))
    at = None if options.header is False else _find_header(table, options)
    blank = compress(numbers, map(not_, is_filled))
    table.blank = [number for number in blank if at is None or number > table.numbers[at]]
    if at is None:
        table.width = _usual_width(table.rows)
        table.notes.append("no header")
    else:
        _take_header(table, at)
    limits.refuse_large_table(len(table.rows), table.width)
    for row in table.rows:
        if len(row) < table.width:
            row += [""] * (table.width - len(row))
    leave_out_totals(table)


def names_both_sides(row: list[str]) -> bool:
    keys = {name_key(cell) for cell in row if len(cell) <= _LONGEST_NAME}
    questions = names.QUESTION, names.ANSWER + names.RESPONSE
    sides = ((names.INPUTS, names.TARGETS), (("word", "token"), ("pos",)), questions)
    return any(keys.intersection(inputs) and keys.intersection(targets) for inputs, targets in sides)


def _find_header(table: Table, options: ReadOptions) -> int | None:
    top = table.rows[:_MOST_TITLE_ROWS]
    asked = {name_key(name) for name in (options.text, options.text_b, options.label) if name}
    asked = {name for name in asked if not name.isdecimal()}
    for at, row in enumerate(top):
        if asked and asked <= set(map(name_key, row)):
            return at
    for at, row in enumerate(top):
        if names_both_sides(row) and _stands_out(row, table.rows[at + 1 : at + SAMPLE_ROWS]):
            return at
    usual = Counter(map(_filled_cells, table.rows[:SAMPLE_ROWS])).most_common(1)[0][0]
    at, full = (
        next((at for at, row in enumerate(top) if _filled_cells(row) >= max(2, least)), 0)
        for least in (usual - 1, usual)
    )
    # A header may leave one column unnamed, but "Exported,1 May" above a full header is a title.
    if full > at and _could_be_names(top[full]) and _differs_from_body(top[full], table.rows[full + 1 :]):
        at = full
    row, below = top[at], table.rows[at + 1 :]
    if options.header or [cell.strip() for cell in row if cell] == list(map(str, range(max(2, usual)))):
        return at  # 0,1,… is what pandas writes for unnamed columns
    if not _could_be_names(row):
        return None
    differs = _differs_from_body(row, below)
    if any(name_key(cell) in names.KNOWN for cell in row) and (differs or not _recurring(row, below)):
        return at
    took = f"Took the row {listed(quoted(cell) for cell in row if cell)}"
    if differs or _heads_its_column(row, below[:SAMPLE_ROWS]):  # the label column may be named after a class
        table.warn(f"{took} as column names.", "If it is an example, ", use("header", False), ".")
        return at
    lengths = [sum(map(count_words, other)) for other in below[:SAMPLE_ROWS]]
    if len(lengths) > _FEW_ROWS and min(lengths) > sum(map(count_words, row)) + 1:  # it alone is short
        table.warn(f"{took} as an example.", "If it names the columns, ", use("header", True), ".")
    return None


def _heads_its_column(row: list[str], below: list[list[str]]) -> bool:
    """A name such as comment or email_body above sentences, or id above numbers."""
    for column, cell in enumerate(row[: limits.MAX_COLUMNS]):
        words, found = name_words(cell), Profile([other[column] for other in below if len(other) > column])
        is_one_name = len(cell.split()) == 1 and {*words} & {*names.TEXT, "mail", "email"}
        if words == ["text"] or (found.is_prose and (is_one_name or words[-1:] == ["text"])):
            return True
        if name_key(cell) in names.IDENTIFIER and found.is_numeric:
            return True
    return False


def _stands_out(row: list[str], below: list[list[str]]) -> bool:
    """False for an example that happens to read like names: the text 'review' with the label 'quality'."""
    targets = {column for column, cell in enumerate(row) if name_key(cell) in names.TARGETS}
    return not targets or not targets <= _recurring(row, below)


def _recurring(row: list[str], below: list[list[str]]) -> set[int]:
    """The columns in which another row has this one's value."""
    filled = [(at, cell) for at, cell in enumerate(row[: limits.MAX_COLUMNS]) if cell.strip()]
    return {at for at, cell in filled if any(each[at : at + 1] == [cell] and each != row for each in below)}


def _could_be_names(row: list[str]) -> bool:
    return all(
        len(cell) <= _LONGEST_NAME
        and len(cell.split()) <= _MOST_WORDS_IN_A_NAME
        and not is_number(cell.strip())
        for cell in row[: limits.MAX_COLUMNS]
    )


def _differs_from_body(row: list[str], below: list[list[str]]) -> bool:
    """A name sits above numbers, or above a few repeated values none of which it is. The columns vote."""
    sample = below[:: len(below) // SAMPLE_ROWS + 1]
    votes, recurring = 0, _recurring(row, below)
    for column, cell in enumerate(row[: limits.MAX_COLUMNS]):
        values = Counter(other[column].strip().casefold() for other in sample if len(other) > column)
        del values[""]
        if not values or not cell.strip():
            continue
        repeats = 2 * len(values) <= values.total()
        if repeats and column in recurring:
            votes -= 1
        elif (repeats and cell.strip().casefold() not in values) or all(map(is_number, values)):
            votes += 1
    return votes > 0


def _take_header(table: Table, at: int) -> None:
    header = table.rows[at]
    if at:
        table.notes.append(f"{counted(at, 'title row')} skipped")
    marked = ["\ufeff" + header[0], *header[1:]]  # files joined end to end keep their byte-order marks
    del table.rows[: at + 1], table.numbers[: at + 1]
    if header in table.rows or marked in table.rows:
        table.leave_out(lambda row: row in (header, marked), "Left out {row} repeating the header")
    sample = table.rows[:SAMPLE_ROWS]
    found = [cell.strip() for cell in header]
    if sample and all(len(row) == len(found) + 1 and row[0].isdecimal() for row in sample):
        found.insert(0, "")  # R writes row names without a heading
    # Spreadsheets pad rows with separators. What little lands out there has spilled from a text.
    extents = sorted(map(_extent, sample))
    found = found[: max(_extent(found), extents[(len(extents) - 1) // 2] if extents else 0)]
    table.names, table.width = found, len(found)


def _extent(row: list[str]) -> int:
    return next((end for end in range(len(row), 0, -1) if row[end - 1]), 0)


def _filled_cells(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _usual_width(rows: list[list[str]]) -> int:
    """The narrowest common width: unquoted separators inside texts only ever make rows wider."""
    sample = rows[:: len(rows) // SAMPLE_ROWS + 1]
    widths = Counter(map(len, sample))
    common = [
        width for width, count in widths.items() if width > 1 and count >= _COMMON_WIDTH_SHARE * len(sample)
    ]
    width = min(common, default=min(max(2, min(widths)), max(widths)))
    while width > 2 and not any(row[width - 1].strip() for row in sample if len(row) >= width):
        width -= 1
    return width
