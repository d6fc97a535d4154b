"""Splits lines into cells, and decides whether their quotes are markup or ordinary characters."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...errors import DataError, use
from .. import limits


@dataclass
class Parse:
    rows: list[list[str]] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    has_markup: bool = True  # or else quotes are ordinary characters
    last_lines: dict[int, int] = field(default_factory=dict)  # of the rows that take several
    broken: list[int] = field(default_factory=list)  # lines whose quotes cannot be markup
    bare: int = 0  # rows with a quote inside an unquoted cell, which no CSV writer leaves
    needed: int = 0  # rows whose quotes protect a separator, a line break or a quote
    doubtful: int = 0  # those of them that two stray quotes on different lines would also give

    @property
    def regular_rows(self) -> int:
        widths = Counter(len(row) for row in self.rows if len(row) > 1)
        return max(widths.values(), default=0)


def parse_lines(lines: list[str], separator: str, quoting: bool | None) -> Parse:
    may_be_quoted = quoting is not False and len(separator) == 1
    if not may_be_quoted or not any('"' in line for line in lines):
        return _parse_plain(lines, separator, may_be_quoted)
    quoted = _parse_quoted(lines, separator, None)
    is_clean = not quoted.broken and not quoted.bare and quoted.needed > quoted.doubtful
    if quoted.doubtful and not quoting and not is_clean:
        quoted = _parse_quoted(lines, separator, None, _row_ends(quoted.rows))
    if (quoted.broken or quoted.bare) and any('\\"' in line for line in lines):
        escaped = _parse_quoted(lines, separator, "\\")
        if not escaped.broken and escaped.needed:
            return escaped
    if quoting and quoted.broken:
        cause = f"The quotes on line {quoted.broken[0]} do not pair up."
        raise DataError(cause, "Mend it, or ", use("quoting", False), ".")
    if quoting or len(quoted.broken) + quoted.bare <= quoted.needed:
        return quoted
    return max(_parse_plain(lines, separator, False), quoted, key=lambda parse: parse.regular_rows)


def _parse_plain(lines: list[str], separator: str, has_markup: bool) -> Parse:
    return Parse([line.split(separator) for line in lines], list(range(1, len(lines) + 1)), has_markup)


def _parse_quoted(
    lines: list[str], separator: str, escape: str | None, ends: Sequence[set[str]] = ()
) -> Parse:
    """Strict CSV row by row, so that one stray quote spoils one line and never swallows the next."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_UNPACKED_BYTES))
    parse = Parse()
    at = 0
    spare_lines = 4 * len(lines)  # bounds the re-reading after unclosed quotes, which keeps time linear
    while at < len(lines):
        line, used = lines[at], 1
        row = line.split(separator)
        if '"' in line:
            stop = len(lines) if spare_lines > 0 else at + 1
            cells, used = _read_record(lines, at, stop, separator, escape)
            if cells is not None and used > 1 and not any('"' in cell for cell in cells):
                parse.doubtful += 1
                if ends and _are_separate_rows(lines[at : at + used], separator, *ends):
                    cells = None
            if cells is None:
                parse.broken.append(at + 1)
                spare_lines, used = spare_lines - used, 1
            elif cells == row:
                parse.bare += 1
            else:
                parse.needed += any(separator in cell or "\n" in cell or '"' in cell for cell in cells)
                row = cells
        parse.rows.append(row)
        parse.numbers.append(at + 1)
        if used > 1:
            parse.last_lines[at + 1] = at + used
        at += used
    return parse


def _read_record(
    lines: list[str], start: int, stop: int, separator: str, escape: str | None
) -> tuple[list[str] | None, int]:
    def attempt(skip_spaces: bool) -> tuple[list[str] | None, int]:
        source = (lines[at] + "\n" for at in range(start, stop))
        reader = csv.reader(
            source, delimiter=separator, escapechar=escape, skipinitialspace=skip_spaces, strict=True
        )
        try:
            return next(reader), reader.line_num
        except csv.Error:
            return None, reader.line_num

    cells, used = attempt(False)
    may_be_spaced = used == 1 and separator != "\t" and f'{separator} "' in lines[start]
    if may_be_spaced and (cells is None or _is_spaced(cells)):
        spaced, spaced_used = attempt(True)
        if spaced is not None:
            return spaced, spaced_used
    if cells is None and used == 1:  # padding after a closing quote
        padded = re.sub(rf'" ++(?={re.escape(separator)}|$)', '"', lines[start])
        if padded != lines[start]:
            return _read_record([padded], 0, 1, separator, escape)
    return cells, used


def _is_spaced(cells: list[str]) -> bool:
    """True for `1, "a, b"`, and false for a quotation inside unquoted text: `He said, "no",neg`."""
    return cells[-1].startswith(" ") and any(cell.startswith(' "') for cell in cells)


def _row_ends(rows: list[list[str]]) -> list[set[str]]:
    """The values that open a row, and those that close one, where these repeat as labels do."""
    ends = ([row[at] for row in rows if len(row) > 1] for at in (0, -1))
    return [set(filter(str.strip, cells)) if len(set(cells)) < len(cells) else set() for cells in ends]


def _are_separate_rows(lines: list[str], separator: str, openers: set[str], closers: set[str]) -> bool:
    """Tells the end of a row from a line break in a text."""
    rows = [line.split(separator) for line in lines if line.strip()]
    if any(len(row) < 2 for row in rows):
        return False
    return all(row[-1] in closers for row in rows[:-1]) or all(row[0] in openers for row in rows[1:])
