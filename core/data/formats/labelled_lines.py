"""One example a line with no columns: fastText, and a label that a space sets off from its text."""

import json
import re
from collections import Counter
from collections.abc import Callable

from ...errors import use
from ..tables.header import names_both_sides
from ..tables.table import SAMPLE_ROWS, Table, opening_lines

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_LEADING_NUMBER = re.compile(r"\s*[-+]?\d+(\.\d+)?( |$)")
_MOST_LINES = 0.9
_FEWEST_ROWS_PER_WORD_LABEL = 3
_WORD_LABEL_SHARE = 0.99


def looks_like_fasttext(sample: list[str]) -> bool:
    marked = [match for line in sample if (match := _FASTTEXT_LABEL.search(line))]
    return 2 * len(marked) > len(sample) and not all(re.search(r"[,;]\S", match[1]) for match in marked)


def read_fasttext(lines: list[str]) -> Table:
    def cells(line: str) -> list[str]:
        labels = [label.removesuffix(",") for label in _FASTTEXT_LABEL.findall(line)]
        text = _FASTTEXT_LABEL.sub("", line).partition(" __comment__")[0]  # doccano adds those
        return [json.dumps(labels) if len(labels) > 1 else "".join(labels), text.strip()]

    table = _table(lines, cells, "fasttext", "fastText")
    # fastText's own example script leaves the comma of the CSV that it starts from.
    if sum(text.startswith(",") for _, text in table.rows) >= _MOST_LINES * len(table.rows):
        table.rows = [[label, text.removeprefix(",")] for label, text in table.rows]
    return table


def read_label_text(lines: list[str], header: bool | None) -> Table:
    table = _table(
        lines, lambda line: [*line.split(maxsplit=1), ""][:2], "label-text", "a label, a space and the text"
    )
    if header or (header is None and table.rows and names_both_sides(table.rows[0])):
        del table.rows[0], table.numbers[0]
    if _start_with_numbers([label for label, _ in table.rows]):
        # The first word of a title or of a wrapped line is no class.
        table.rows = [row if _LEADING_NUMBER.match(row[0]) else ["", " ".join(row)] for row in table.rows]
    return table


def read_if_unseparated(
    lines: list[str], separator: str | None, is_sure: bool, header: bool | None
) -> Table | None:
    """None unless a label at one end of each line fits better than the `separator` that was found."""
    sample = opening_lines(lines)
    if separator and is_sure and not _is_punctuation(sample, separator):
        return None
    if _start_with_numbers(sample[1:] or sample):
        return read_label_text(lines, header)
    if separator:
        return None
    ends = [line.rsplit(maxsplit=1)[-1] for line in sample]
    if all(map(_LEADING_NUMBER.match, ends)) and 2 * len(set(ends)) <= len(ends):
        return _table(lines, _label_last, "text-label", "the text, a space and a label")
    if not _start_with_few_words(lines):
        return None
    table = read_label_text(lines, header)
    table.warn(
        "Took the first word of each line as its label.", use("format", "label-text"), " to confirm that."
    )
    return table


def _table(lines: list[str], cells: Callable[[str], list[str]], format: str, note: str) -> Table:
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    rows = [cells(lines[number - 1]) for number in numbers]
    return Table(2, ["label", "text"], format, rows=rows, numbers=numbers, notes=[note])


def _label_last(line: str) -> list[str]:
    *text, label = line.rsplit(maxsplit=1)
    return [label, "".join(text)] if _LEADING_NUMBER.match(label) else ["", line]


def _start_with_numbers(sample: list[str]) -> bool:
    return sum(1 for line in sample if _LEADING_NUMBER.match(line)) >= _MOST_LINES * len(sample)


def _is_punctuation(sample: list[str], separator: str) -> bool:
    """True for lines like `1 boils fast , too`, whose endings may repeat by chance as labels would."""
    if separator == "\t" or not all(map(_LEADING_NUMBER.match, sample)):
        return False
    if any(_LEADING_NUMBER.fullmatch(line.partition(separator)[0]) for line in sample if separator in line):
        return False  # `1 | boils fast`
    numbers = {line.split(maxsplit=1)[0] for line in sample}
    endings = {line.rpartition(separator)[2] for line in sample}
    return len(numbers) < len(endings) and any(" " in ending.strip() for ending in endings)


def _start_with_few_words(lines: list[str]) -> bool:
    """Prose also repeats its first words, but unlike labels it has a long tail of words used once."""
    sample = [line.split(maxsplit=1) for line in lines[:: len(lines) // SAMPLE_ROWS + 1] if line.strip()]
    words = Counter(parts[0].casefold() for parts in sample if len(parts) > 1)
    repeated = sum(count for count in words.values() if count >= _FEWEST_ROWS_PER_WORD_LABEL)
    return bool(words) and repeated >= _WORD_LABEL_SHARE * len(sample)
