"""CSV, TSV and their kin: which separator, and which lines hold no data."""

import re
from collections import Counter
from itertools import repeat, takewhile

from .. import limits
from ..options import SEPARATOR_NAMES, ReadOptions
from ..tables.header import names_both_sides, take_grid
from ..tables.table import Table, opening_lines
from .label_studio import reduce_flat_export
from .quoting import parse_lines

_USUAL_SEPARATORS = ("\t", ",", ";", "|")
_RARE_SEPARATORS = ("|||", "||", ":::", "::", "@", "~", "^", "#", "\x1f", "\x01", "§", "¦", ":")
_SNIFFED_LINES = 500
_TOP_LINES = 30
_LONGEST_LABEL = 60
_MARKDOWN_RULE = re.compile(r"[ |:]*+---[ |:-]*+")
_WRAPPED = re.compile(r'"(?:[^"]|"")*+"')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def read_delimited(lines: list[str], separator: str, options: ReadOptions) -> Table:
    name = next((name for name, sign in SEPARATOR_NAMES.items() if sign == separator), repr(separator))
    table = Table(format="csv", separator=separator, notes=[f"{name}-separated"])
    lines = _without_decoration(table, lines, separator, options.header)
    limits.refuse_many_cells(sum(map(str.count, lines, repeat(separator))))
    parse = parse_lines(lines, separator, options.quoting)
    table.last_lines = parse.last_lines
    if not parse.has_markup:
        table.notes.append("quotes are ordinary characters")
    take_grid(table, parse.rows, parse.numbers, options)
    for number in parse.broken:
        table.warn_at(number, "Kept the quotes as characters in {row} where they do not pair up")
    reduce_flat_export(table, [])
    return table


def _without_decoration(table: Table, lines: list[str], separator: str, header: bool | None) -> list[str]:
    """Blanks Excel's sep= line, Markdown's rule and opening comments."""
    lines = lines[: -1 if lines[1:] and not lines[-1] else None]  # a final line break opens no row
    if _EXCEL_HINT.fullmatch(lines[0]):
        lines[0] = ""
    if separator == "|":
        lines[:_TOP_LINES] = ["" if _MARKDOWN_RULE.fullmatch(line) else line for line in lines[:_TOP_LINES]]
    comments = list(takewhile(lambda line: line.startswith("# "), lines[:_TOP_LINES]))
    # "# " can also open a header, or every text of a file.
    if header is None and not any(line.startswith("# ") for line in lines[len(comments) : _SNIFFED_LINES]):
        for at, line in enumerate(comments):
            if not names_both_sides(line.split(separator)):
                table.warn_at(at + 1, "Skipped {comment line} starting with #")
                lines[at] = ""
    return lines


def unwrapped_rows(lines: list[str]) -> list[str] | None:
    """A CSV that Excel opened as one column comes back with each whole row in quotes."""
    sample = opening_lines(lines, _SNIFFED_LINES)
    if 2 * sum(1 for line in sample if _WRAPPED.fullmatch(line)) <= len(sample):
        return None
    return [line[1:-1].replace('""', '"') if _WRAPPED.fullmatch(line) else line for line in lines]


def sniff_separator(lines: list[str]) -> tuple[str | None, bool]:
    """The likeliest separator, and whether it leaves a named or label-like column."""
    if hint := _EXCEL_HINT.fullmatch(lines[0]):
        return hint[1], True
    sample = opening_lines(lines, _SNIFFED_LINES)
    best, best_fit = None, (False, False, 0.0, False)
    for separator in _USUAL_SEPARATORS + _RARE_SEPARATORS:
        if not any(separator in line for line in sample):
            continue
        rows = [row for row in parse_lines(sample, separator, None).rows if any(map(str.strip, row))]
        split = [row for row in rows if len(row) > 1]
        regular = max(Counter(map(len, split)).values(), default=0)
        is_named = any(map(names_both_sides, split[:_TOP_LINES]))
        has_labels = 2 * len(split) > len(rows) and _has_label_column(split, len(rows))
        if not is_named and not has_labels and (separator in _RARE_SEPARATORS or 2 * regular <= len(rows)):
            continue
        # A tab is never there by chance, whereas "3, 2, 1" is ordinary text.
        is_tab = separator == "\t"
        # Nor are three columns in every row, whereas the first clause of a passage that repeats looks like a label.
        is_grid = regular == len(rows) and len(rows[0]) > 2
        fit = (
            is_named,
            has_labels or is_tab or is_grid,
            regular / len(rows) + is_tab / 4,
            has_labels or is_tab,
        )
        if fit > best_fit:
            best, best_fit = separator, fit
    return best, best_fit[0] or best_fit[3]


def _has_label_column(rows: list[list[str]], total: int) -> bool:
    for column in (0, -1, *range(1, min(map(len, rows)) - 1)):
        values = Counter(row[column].strip().casefold() for row in rows)
        repeated = sum(n for value, n in values.items() if n > 1 and 0 < len(value) <= _LONGEST_LABEL)
        if 2 * repeated > total:
            return True
    return False
