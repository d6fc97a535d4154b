"""CoNLL columns: a token a line, split by tabs or spaces, and a blank line after each sentence."""

import re
from collections import Counter

from ...errors import DataError
from .. import limits
from ..options import ReadOptions
from ..tables.header import names_both_sides
from ..tables.table import Table, opening_lines
from ..tagging.tags import is_tag, looks_like_tags
from ..wording import counted, quoted

_SPACES = re.compile(r"[ \t]+")  # not str.split(): a no-break space can be a token


def looks_like_conll(sample: list[str]) -> bool:
    lines = [line for line in sample if not line.startswith(("# ", "-DOCSTART-"))] or sample
    rows = [_SPACES.split(line.strip(" \t")) for line in lines]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if not 2 <= width <= limits.MAX_COLUMNS or count < 0.8 * len(rows):
        return False
    return any(looks_like_tags([row[at] for row in rows if len(row) == width]) for at in range(width))


def read_conll(lines: list[str], options: ReadOptions) -> Table:
    sample = opening_lines(lines)
    separator = options.delimiter or (
        "\t" if 2 * sum("\t" in line.strip() for line in sample) > len(sample) else " "
    )

    def split(line: str) -> list[str]:
        return _SPACES.split(line.strip(" \t")) if separator == " " else line.rstrip(" \t").split(separator)

    widths = Counter(len(split(line)) for line in sample if not line.startswith("# "))
    width = widths.most_common(1)[0][0] if widths else 2
    limits.refuse_large_table(len(lines), width)
    table = Table([], [], width, format="conll", notes=["CoNLL columns"])
    comments, titles = 0, []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        row = split(line)
        if (
            line.startswith("#")
            and (len(row) != width or not any(map(is_tag, row)))
            and _is_comment(line, row, width)
        ):
            comments += 1
        elif "-DOCSTART-" in row:
            continue
        elif not table.rows and table.names is None and _is_header(row, width, options.header):
            table.names = row
        elif not table.rows and len(row) != width and not any(map(is_tag, row)):
            titles.append(number)
        else:
            table.rows.append(row if len(row) == width else _mend(line, row, width, number))
            table.numbers.append(number)
    if comments:
        table.notes.append(f"{counted(comments, 'comment line')} skipped")
    table.warn(titles, "Skipped {} above the first token", noun="line")
    return table


def _is_comment(line: str, row: list[str], width: int) -> bool:
    """`# id = 7` is one; `# SYM`, the token # with a plain tag, is not."""
    return len(row) != width or "=" in line or (width > 2 and "\t" not in line)


def _is_header(row: list[str], width: int, header: bool | None) -> bool:
    return len(row) == width and (names_both_sides(row) if header is None else header)


def _mend(line: str, row: list[str], width: int, number: int) -> list[str]:
    spaced = _SPACES.split(line.strip(" \t"))  # one line typed with spaces among tabs
    if len(spaced) == width:
        return spaced
    if len(row) < width and any(map(is_tag, row[1:])) and "\t" in line:
        return row + [""] * (width - len(row))
    raise DataError(
        f"Line {number} ({quoted(line)}) has {counted(len(row), 'column')} where the others have {width}. "
        "Give each token one line with all its columns; use tabs between columns if tokens hold spaces."
    )
