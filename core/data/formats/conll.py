"""CoNLL columns: a token a line, split by tabs or spaces, and a blank line after each sentence."""

import re
from collections import Counter
from itertools import groupby

from ...errors import DataError
from .. import limits
from ..options import ReadOptions
from ..tables.header import names_both_sides
from ..tables.table import SAMPLE_ROWS, Table, opening_lines
from ..tagging.tags import is_tag, looks_like_tags
from ..wording import counted, quoted

TITLE = "Skipped {line} above the first token"
_SPACES = re.compile(r"[ \t]+")  # not str.split(): a no-break space can be a token
_NO_TOKENS = ("# ", "#\t", "-DOCSTART-")  # or rare ones, which a sample can do without
_OUTSIDE_SHARE = 0.2
_MOST_PLAIN_COLUMNS = 4
_LONGEST_SENTENCE = 100  # on average


def looks_like_conll(sample: list[str]) -> bool:
    lines = [line for line in sample if not line.startswith(_NO_TOKENS)] or sample
    rows = [_SPACES.split(line.strip(" \t")) for line in lines]
    width = _usual_width(rows)
    rows = [row for row in (_with_spaced_type(row, width) for row in rows) if len(row) == width]
    if not 2 <= width <= limits.MAX_COLUMNS or len(rows) < 0.8 * sum(line[0] not in " \t" for line in lines):
        return False
    return any(looks_like_tags([row[at] for row in rows]) for at in range(width))


def looks_like_tagged_words(lines: list[str]) -> bool:
    """Plain tags have no form of their own. Blank lines give them away, between runs of words whose tags vary."""
    opening = [line for line in lines[:SAMPLE_ROWS] if not line.startswith(_NO_TOKENS)]
    blocks = [
        [_SPACES.split(line.strip()) for line in block]
        for filled, block in groupby(opening, lambda line: bool(line.strip()))
        if filled
    ]
    rows = [row for block in blocks for row in block]
    width, tags = _usual_width(rows), {row[-1] for row in rows}
    return (
        2 <= width <= _MOST_PLAIN_COLUMNS
        and sum(len(row) == width for row in rows) >= 0.95 * len(rows)
        and len(tags) < len(rows) <= _LONGEST_SENTENCE * len(blocks)
        and 2 * sum(len({row[-1] for row in block}) > 1 for block in blocks) > max(2, len(blocks))
    )


def _usual_width(rows: list[list[str]]) -> int:
    """By the tokens outside entities, because a type may hold spaces."""
    widths = Counter(len(row) for row in rows if row[1:] and row[-1] == "O")
    if _OUTSIDE_SHARE * len(rows) > widths.total():
        widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=2)


def _with_spaced_type(row: list[str], width: int) -> list[str]:
    """`kettle B-Product name`, as Label Studio writes it."""
    is_spaced = len(row) > width > 1 and row[width - 1][1:2] == "-" and is_tag(row[width - 1])
    return [*row[: width - 1], " ".join(row[width - 1 :])] if is_spaced and not is_tag(row[-1]) else row


def read_conll(lines: list[str], options: ReadOptions) -> Table:
    sample = opening_lines(lines)
    separator = options.delimiter or (
        "\t" if 2 * sum("\t" in line.strip() for line in sample) > len(sample) else " "
    )

    def split(line: str) -> list[str]:
        return _SPACES.split(line.strip(" \t")) if separator == " " else line.rstrip(" \t").split(separator)

    width = _usual_width([split(line) for line in sample if not line.startswith(_NO_TOKENS)])
    limits.refuse_large_table(len(lines), width)
    table = Table(width, format="conll", notes=["CoNLL columns"])
    comments = 0
    for number, line in enumerate(lines, 1):
        row = split(line)
        if line.startswith("#") and (len(row) != width or _is_comment(line, row)):
            comments += 1
        elif "-DOCSTART-" in row or not line.strip():
            continue
        elif not table.rows and table.names is None and len(row) == width and _is_header(row, options.header):
            table.names = row
        elif not table.rows and len(row) != width and not any(map(is_tag, row)):
            table.warn_at(number, TITLE)
        else:
            table.add(number, row if len(row) == width else _mend(line, row, width, number))
    if comments:
        table.notes.append(f"{counted(comments, 'comment line')} skipped")
    return table


def _is_comment(line: str, row: list[str]) -> bool:
    """`# id = 7` is one; `# SYM`, the token # with a plain tag, is not."""
    return not any(map(is_tag, row)) and ("=" in line or (len(row) > 2 and "\t" not in line))


def _is_header(row: list[str], header: bool | None) -> bool:
    return names_both_sides(row) if header is None else header


def _mend(line: str, row: list[str], width: int, number: int) -> list[str]:
    spaced = _with_spaced_type(_SPACES.split(line.strip(" \t")), width)  # or typed with spaces among tabs
    if len(spaced) == width:
        return spaced
    if len(spaced) == width - 1 and is_tag(spaced[-1]) and (line[0] == " " or width == 2):
        return ["", *spaced]  # a token that is white space
    if len(row) < width and any(map(is_tag, row[1:])) and "\t" in line:
        return row + [""] * (width - len(row))
    raise DataError(
        f"Line {number} ({quoted(line)}) has {counted(len(row), 'column')} where the others have {width}.",
        "Give each token one line with all its columns; use tabs between columns if tokens hold spaces.",
    )
