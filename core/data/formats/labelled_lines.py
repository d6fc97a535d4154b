"""One example a line with no columns: fastText, and a label followed by a space and the text."""

import json
import re
from collections import Counter

from .. import limits
from ..tables.header import names_both_sides
from ..tables.table import SAMPLE_ROWS, Table

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_LEADING_NUMBER = re.compile(r"\s*[-+]?\d+(\.\d+)?( |$)")
_MOST_LINES = 0.9
_FEWEST_ROWS_PER_WORD_LABEL = 3
_WORD_LABEL_SHARE = 0.99


def looks_like_fasttext(sample: list[str]) -> bool:
    marked = [match for line in sample if (match := _FASTTEXT_LABEL.search(line))]
    return 2 * len(marked) > len(sample) and not all(re.search(r"[,;]\S", match[1]) for match in marked)


def starts_with_numbers(sample: list[str]) -> bool:
    return sum(1 for line in sample if _LEADING_NUMBER.match(line)) >= _MOST_LINES * len(sample)


def separator_is_punctuation(sample: list[str], separator: str) -> bool:
    """True for lines like `1 boils fast , too`, whose endings may repeat by chance as labels would."""
    if separator == "\t" or not all(map(_LEADING_NUMBER.match, sample)):
        return False
    if any(_LEADING_NUMBER.fullmatch(line.partition(separator)[0]) for line in sample if separator in line):
        return False  # `1 | boils fast`
    numbers = {line.split(maxsplit=1)[0] for line in sample}
    endings = {line.rpartition(separator)[2] for line in sample}
    return len(numbers) < len(endings) and any(" " in ending.strip() for ending in endings)


def ends_with_few_numbers(sample: list[str]) -> bool:
    ends = [line.rsplit(maxsplit=1)[-1] for line in sample]
    return all(_LEADING_NUMBER.match(end) for end in ends) and 2 * len(set(ends)) <= len(ends)


def starts_with_few_words(lines: list[str]) -> bool:
    """Prose also repeats its first words, but unlike labels it has a long tail of words used once."""
    sample = [line.split(maxsplit=1) for line in lines[:: len(lines) // SAMPLE_ROWS + 1] if line.strip()]
    words = Counter(parts[0].casefold() for parts in sample if len(parts) > 1)
    repeated = sum(count for count in words.values() if count >= _FEWEST_ROWS_PER_WORD_LABEL)
    return bool(words) and repeated >= _WORD_LABEL_SHARE * len(sample)


def _empty_table(lines: list[str], format: str, note: str) -> Table:
    limits.refuse_past(sum(map(bool, lines)), limits.MAX_ROWS, "rows")
    return Table([], [], 2, ["label", "text"], format=format, notes=[note])


def read_fasttext(lines: list[str]) -> Table:
    table = _empty_table(lines, "fasttext", "fastText")  # doccano adds its comments after the text
    for number, line in enumerate(lines, 1):
        if line.strip():
            labels = [label.removesuffix(",") for label in _FASTTEXT_LABEL.findall(line)]
            label = json.dumps(labels) if len(labels) > 1 else "".join(labels)
            table.rows.append([label, _FASTTEXT_LABEL.sub("", line).partition(" __comment__")[0].strip()])
            table.numbers.append(number)
    # fastText's own example script leaves the comma of the CSV that it starts from.
    if sum(text.startswith(",") for _, text in table.rows) >= _MOST_LINES * len(table.rows):
        table.rows = [[label, text.removeprefix(",")] for label, text in table.rows]
    return table


def read_label_text(lines: list[str], header: bool | None) -> Table:
    table = _empty_table(lines, "label-text", "a label, a space and the text")
    for number, line in enumerate(lines, 1):
        if parts := line.split(maxsplit=1):
            table.rows.append([*parts, ""][:2])
            table.numbers.append(number)
    if header or (header is None and table.rows and names_both_sides(table.rows[0])):
        del table.rows[0], table.numbers[0]
    if starts_with_numbers([label for label, _ in table.rows]):
        for row in table.rows:
            if not _LEADING_NUMBER.match(row[0]):  # a title or a wrapped line: its first word is no class
                row[:] = ["", " ".join(row)]
    return table


def read_text_label(lines: list[str]) -> Table:
    table = _empty_table(lines, "text-label", "the text, a space and a label")
    for number, line in enumerate(lines, 1):
        if parts := line.rsplit(maxsplit=1):
            is_labelled = _LEADING_NUMBER.match(parts[-1])
            table.rows.append([parts[-1], "".join(parts[:-1])] if is_labelled else ["", line])
            table.numbers.append(number)
    return table
