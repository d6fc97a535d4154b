"""What a file's entity offsets count. Tools disagree: a browser counts an emoji as two, Go counts bytes."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import NamedTuple
from unicodedata import combining

from ...shipping.runtime.splitter import word_pattern

CHARACTERS = "characters"


def _utf16(text: str, at: int) -> int:
    return 1 + (text[at] > "\uffff")


def _is_crlf(text: str, at: int) -> bool:
    return text[at - 1 : at + 1] == "\r\n"


# How many units the character at a position takes.
_UNITS: dict[str, Callable[[str, int], int]] = {
    "UTF-16 units": _utf16,
    "characters, with CRLF as one": lambda text, at: 1 - _is_crlf(text, at),
    "characters, with a line break as two": lambda text, at: 1 + (text[at] == "\n"),
    "UTF-16 units, with CRLF as one": lambda text, at: _utf16(text, at) - _is_crlf(text, at),
    "UTF-16 units, with a line break as two": lambda text, at: _utf16(text, at) + (text[at] == "\n"),
    "characters, with an accent as part of its letter": lambda text, at: not combining(text[at]),
    "UTF-8 bytes": lambda text, at: len(text[at].encode()),
}


class Entity(NamedTuple):
    start: int
    end: int
    type: str
    covered: str | None  # its text, where the file gives it


def counting_unit(rows: Iterable[tuple[str, list[Entity]]]) -> str:
    """The unit that puts clearly more entities in their place than characters do. A file has only one."""
    telling = [(text, found) for text, found in rows if found and ("\n" in text or not text.isascii())]
    if all(_is_in_place(text, entity) for text, found in telling for entity in found):
        return CHARACTERS
    gains = Counter({CHARACTERS: 0})
    for unit in _UNITS:
        for text, found in telling[:: len(telling) // 500 + 1]:
            for before, after in zip(found, in_characters(text, found, unit), strict=True):
                change = _is_in_place(text, after) - _is_in_place(text, before)
                gains[unit] += change if change > 0 else 2 * change
    return max(gains, key=gains.__getitem__)


def in_characters(text: str, entities: list[Entity], unit: str) -> list[Entity]:
    """An offset that falls on no character ends up past the text."""
    if unit == CHARACTERS or not entities:
        return entities
    offsets = accumulate((_UNITS[unit](text, at) for at in range(len(text))), initial=0)
    places, past = {offset: at for at, offset in enumerate(offsets)}, len(text) + 1
    return [e._replace(start=places.get(e.start, past), end=places.get(e.end, past)) for e in entities]


def covers_its_text(text: str, entity: Entity) -> bool:
    """Label Studio writes a line break inside an entity as a backslash and an n."""
    found, covered = text[entity.start : entity.end].split(), entity.covered
    return covered is None or found in (covered.split(), covered.replace("\\n", "\n").split())


def _is_in_place(text: str, entity: Entity) -> bool:
    if entity.covered is not None:
        return covers_its_text(text, entity)
    piece = text[entity.start : entity.end]
    is_whole = entity.end <= len(text) and bool(piece) and piece == piece.strip()
    return is_whole and not _cuts_a_word(text, entity.start) and not _cuts_a_word(text, entity.end)


def _cuts_a_word(text: str, edge: int) -> bool:
    return 0 < edge < len(text) and bool(word_pattern().fullmatch(text, edge - 1, edge + 1))
