"""Splitting typed text into words for a tagger, in the way that its training sentences were split."""

import re
from collections.abc import Iterable

from ..corpus import digest
from ..study import Record

_WORD_OR_MARK = re.compile(r"[#@]?[\w\u0300-\u036f]+|\S")
_CLITIC = r"n['’]t|['’](?:s|re|ve|ll|d|m)"
_FREE_STANDING = re.compile(rf"[.,;:!?()\[\]\"]+|{_CLITIC}", re.IGNORECASE)
_ENDS_IN_CLITIC = re.compile(rf"(.*?\w)({_CLITIC})", re.IGNORECASE)
_INITIALS = re.compile(r"(?:[^\W\d]\.)+|\w+(?:\.[^\W\d])+\.")
_OPENERS, _CLOSERS = '([{"“‘$', ')]}"”’.,;:!?'


class WordRule(Record):
    splits_every_mark: bool  # no training word holds a mark
    splits_clitics: bool  # "Handel's" was two words
    abbreviations: tuple[str, ...]  # hashes of the training words that keep their full stop

    @classmethod
    def learn(cls, words: Iterable[str]) -> "WordRule":
        marked = {word for word in set(words) if not _WORD_OR_MARK.fullmatch(word)}
        alone = {word for word in marked if _FREE_STANDING.fullmatch(word) and word[-1].isalpha()}
        return cls(
            splits_every_mark=not marked,
            splits_clitics=bool(alone),
            abbreviations=tuple(sorted(_hashed(word) for word in marked if word.endswith("."))),
        )

    def split(self, text: str) -> tuple[str, ...]:
        if self.splits_every_mark:
            return tuple(_WORD_OR_MARK.findall(text))
        chunks = text.split()
        if any(map(_FREE_STANDING.fullmatch, chunks)):  # it is split already
            return tuple(chunks)
        return tuple(word for chunk in chunks for word in self._peeled(chunk))

    def _peeled(self, chunk: str) -> list[str]:
        core = chunk.lstrip(_OPENERS)
        word = core.rstrip(_CLOSERS)
        if not word:
            return [chunk]
        stop = word + "."
        if core.startswith(stop) and (_INITIALS.fullmatch(stop) or _hashed(stop) in self.abbreviations):
            word = stop
        parts = self.splits_clitics and _ENDS_IN_CLITIC.fullmatch(word)
        after = re.findall(r"\.+|.", core[len(word) :])
        return [*chunk[: len(chunk) - len(core)], *(parts.groups() if parts else [word]), *after]


def _hashed(word: str) -> str:
    return digest(word)[:12]
