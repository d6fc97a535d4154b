"""What a column's values look like: running text, a label, or neither."""

import re
from collections import Counter

from .labels import is_number, whole_number

_PROSE_WORDS = 3  # the mean number of words from which a column is running text
_LONG_SENTENCE_WORDS = 6
_LONGEST_LABEL = 80
_CLOCK = re.compile(r"\d:\d\d:\d\d")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")  # Thai, Japanese and Chinese


class Profile:
    def __init__(self, cells: list[str]) -> None:
        values = Counter(cell.casefold() for cell in cells if cell)
        count = max(1, values.total())
        self.filled = values.total() / max(1, len(cells))  # share of rows
        self.distinct = len(values)
        self.variety = len(values) / count  # distinct values per filled cell
        self.repeats = self.variety <= 0.7
        self.words = sum(count_words(value) * times for value, times in values.items()) / count
        self.length = sum(len(value) * times for value, times in values.items()) / count
        self.wordiness = self.length * self.words * self.variety * self.filled
        self.is_numeric = bool(values) and all(map(is_number, values))
        self.is_whole = self.is_numeric and all(map(whole_number, values))
        self.is_list = all(value[0] + value[-1] in ("[]", "{}") for value in values)
        self.has_full_stops = 2 * sum(value[-1] in ".?!。？" for value in values) > len(values)

    @property
    def is_wordy(self) -> bool:
        return self.words >= _PROSE_WORDS and self.filled > 0.5 and not self.is_list

    @property
    def is_prose(self) -> bool:
        return self.is_wordy and self.variety > 0.25

    @property
    def is_repeated_text(self) -> bool:
        """Such as a question that stands beside each of its candidate answers."""
        is_sentence = self.has_full_stops or self.words >= _LONG_SENTENCE_WORDS
        return self.is_wordy and is_sentence and self.distinct > 1 and self.repeats

    @property
    def is_running_text(self) -> bool:
        return self.is_prose and self.variety > 0.9 and self.length > 40

    @property
    def is_label_like(self) -> bool:
        are_classes = self.repeats and self.length <= _LONGEST_LABEL
        return self.filled > 0.5 and (are_classes or (self.is_numeric and not self.is_whole))


def count_words(cell: str) -> int:
    """A timestamp has spaces too, but is no text. Scripts without spaces have about two characters a word."""
    if len(cell) < 40 and _CLOCK.search(cell):
        return 1
    return len(cell.split()) + (0 if cell.isascii() else len(_UNSPACED.findall(cell)) // 2)
