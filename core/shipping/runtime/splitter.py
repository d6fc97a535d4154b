import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from .scripts import UNSPACED


class Words(list[str]):
    """A text's words, which know their places in it."""

    def __init__(self, words: Iterable[str], text: str) -> None:
        super().__init__(words)
        self.text = text

    def places(self) -> list[tuple[int, int]]:
        """Each word's first character, and the one after its last."""
        found, end = [], 0
        for word in self:
            start = self.text.index(word, end)
            end = start + len(word)
            found.append((start, end))
        return found


class Splitter:
    """Splits a text into words in the way that the training sentences were split."""

    def __init__(
        self,
        folder: Path,
        splits_every_mark: bool,
        splits_clitics: bool,
        abbreviations: Sequence[str],
        splits_letters: bool,
        keeps_vowel_signs: bool,
    ) -> None:
        self._every_mark, self._clitics, self._letters = splits_every_mark, splits_clitics, splits_letters
        self._abbreviations = set(abbreviations)
        self._word = word_pattern(splits_letters, keeps_vowel_signs)

    def __call__(self, text: str | Sequence[str]) -> Words:
        """Ready-made words count as a text with a space between each two."""
        if not isinstance(text, str):
            return Words(self._in_letters(text), " ".join(text))
        if self._every_mark:
            return Words(self._word.findall(text), text)
        return Words((word for chunk in self._in_letters(text.split()) for word in self._peeled(chunk)), text)

    def _in_letters(self, words: Sequence[str]) -> Sequence[str]:
        return [part for word in words for part in letters_of(word)] if self._letters else words

    def _peeled(self, chunk: str) -> list[str]:
        core = chunk.lstrip('([{"“‘„«¿¡$')
        if not (word := core.rstrip(')]}"”’».,;:!?।،؟')):
            return [chunk]
        if core.startswith(stop := word + ".") and (
            INITIALS.fullmatch(stop) or word_hash(stop) in self._abbreviations
        ):
            word = stop
        parts = self._clitics and ENDS_IN_CLITIC.fullmatch(word)
        opening, closing = chunk[: len(chunk) - len(core)], re.findall(r"\.+|.", core[len(word) :])
        return [*opening, *(parts.groups() if parts else [word]), *closing]


@cache
def word_pattern(splits_letters: bool = True, keeps_vowel_signs: bool = True) -> re.Pattern[str]:
    """A word or a mark."""
    signs = SIGNS if keeps_vowel_signs else "\u0300-\u036f"
    if not splits_letters:
        return re.compile(rf"[#@]?[\w{signs}]+|\S[{signs}]*")
    return re.compile(rf"[{LETTERS}][{signs}]*|[#@]?(?:[^\W{LETTERS}]|[{signs}])+|\S[{signs}]*")


def letters_of(word: str) -> list[str]:
    """The word, cut around each of `LETTERS`."""
    return LETTER_OR_REST.findall(word) if LETTER.search(word) else [word]


def word_hash(word: str) -> str:
    return hashlib.blake2b(json.dumps(word).encode(), digest_size=16).hexdigest()[:12]


HANGUL = "\uac00-\ud7a3\u1100-\u115f"  # it has spaces, but a particle is written on to a name
RARE_HAN_AND_KANA = "\uf900-\ufaff\uff61-\uff9f\U00020000-\U0003ffff"
WIDE_MARKS = "\u3001-\u303f！（），：；？"
LETTERS = UNSPACED + HANGUL + RARE_HAN_AND_KANA + WIDE_MARKS  # each is a word
# These belong to the letter before them: accents, vowel signs, joiners and the rest of a decomposed syllable.
SIGNS = "\u200c\u200d\u1160-\u11ff" + "".join(
    sign for sign in map(chr, range(0x10000)) if unicodedata.category(sign)[0] == "M"
)
LETTER = re.compile(f"[{LETTERS}]")
LETTER_OR_REST = re.compile(rf"[{LETTERS}][{SIGNS}]*|(?:[^\s{LETTERS}]|[{SIGNS}])+")
CLITIC = r"n['’]t|['’](?:s|re|ve|ll|d|m)"
ENDS_IN_CLITIC = re.compile(rf"(.*?\w)({CLITIC})", re.IGNORECASE)
INITIALS = re.compile(r"(?:[^\W\d]\.)+|\w+(?:\.[^\W\d])+\.")
