import hashlib
import json
import re
from pathlib import Path


class Splitter:
    """Splits a text into words in the way that the training sentences were split."""

    def __init__(
        self,
        folder: Path,
        splits_every_mark: bool,
        splits_clitics: bool,
        abbreviations: list[str],
    ) -> None:
        self._every_mark, self._clitics, self._abbreviations = (
            splits_every_mark,
            splits_clitics,
            set(abbreviations),
        )

    def __call__(self, text: str) -> list[str]:
        if self._every_mark:
            return WORD_OR_MARK.findall(text)
        chunks = text.split()
        if any(map(FREE_STANDING.fullmatch, chunks)):  # it is split already
            return chunks
        return [word for chunk in chunks for word in self._peeled(chunk)]

    def _peeled(self, chunk: str) -> list[str]:
        core = chunk.lstrip('([{"“‘$')
        if not (word := core.rstrip(')]}"”’.,;:!?')):
            return [chunk]
        if core.startswith(stop := word + "."):
            hashed = hashlib.blake2b(json.dumps(stop).encode(), digest_size=16).hexdigest()[:12]
            word = stop if INITIALS.fullmatch(stop) or hashed in self._abbreviations else word
        parts = self._clitics and ENDS_IN_CLITIC.fullmatch(word)
        opening, closing = chunk[: len(chunk) - len(core)], re.findall(r"\.+|.", core[len(word) :])
        return [*opening, *(parts.groups() if parts else [word]), *closing]


CLITIC = r"n['’]t|['’](?:s|re|ve|ll|d|m)"
ENDS_IN_CLITIC = re.compile(rf"(.*?\w)({CLITIC})", re.IGNORECASE)
FREE_STANDING = re.compile(rf"[.,;:!?()\[\]\"]+|{CLITIC}", re.IGNORECASE)
INITIALS = re.compile(r"(?:[^\W\d]\.)+|\w+(?:\.[^\W\d])+\.")
WORD_OR_MARK = re.compile(r"[#@]?[\w\u0300-\u036f]+|\S")
