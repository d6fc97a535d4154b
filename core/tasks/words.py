"""Learning how a tagger's training sentences were split into words, so that new text is split alike."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..shipping.runtime.splitter import (
    CLITIC,
    LETTER,
    LETTERS,
    SIGNS,
    Splitter,
    letters_of,
    word_hash,
    word_pattern,
)
from ..study import Record

_SPACE_BETWEEN_LETTERS = re.compile(f"(?<=[{LETTERS}{SIGNS}]) (?=[{LETTERS}])")


class WordRule(Record):
    """The settings of a `Splitter`."""

    splits_every_mark: bool  # no training word holds a mark
    splits_clitics: bool  # "Handel's" was two words
    abbreviations: tuple[str, ...]  # hashes of the training words that keep their full stop
    splits_letters: bool = False  # each Chinese, Japanese, Korean or Thai letter was a word
    keeps_vowel_signs: bool = False  # a stored model without this field was trained on words cut at them

    @classmethod
    def learn(cls, words: Iterable[str]) -> "WordRule":
        vocabulary = set(words)
        splits_letters = {len(letters_of(word)) for word in vocabulary if LETTER.search(word)} == {1}
        marked = {word for word in vocabulary if not word_pattern(splits_letters).fullmatch(word)}
        return cls(
            splits_every_mark=not marked,
            splits_clitics=any(re.fullmatch(CLITIC, word, re.IGNORECASE) for word in marked),
            abbreviations=tuple(sorted(word_hash(word) for word in marked if word.endswith("."))),
            splits_letters=splits_letters,
            keeps_vowel_signs=True,
        )

    def split(self, text: str) -> tuple[str, ...]:
        return tuple(Splitter(Path(), **dict(self))(text))


def as_typed(words: Iterable[str]) -> str:
    """The words with a space between each two, except in a script that is split into letters."""
    return _SPACE_BETWEEN_LETTERS.sub("", " ".join(words))
