"""Entities given as character offsets, turned into tokens and IOB2 tags.

Tools disagree on what an offset counts: a browser counts an emoji as two, and Go counts bytes.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple
from unicodedata import combining

from ...corpus import Example
from ...errors import DataError
from ...shipping.runtime.splitter import word_pattern
from .. import limits
from ..tables.cells import cell_list
from ..tables.columns import Columns
from ..tables.table import TEXTLESS, Table
from ..wording import quoted

_STARTS = ("start", "start_offset", "startOffset", "begin")
_ENDS = ("end", "end_offset", "endOffset")
_TYPES = ("label", "labels", "type", "entity", "tag")
_MISPLACED_SHARE = 0.05  # of rows; more than that is a fault of the export, and not of a few rows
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


class Tokenised(NamedTuple):
    tokens: tuple[str, ...]
    tags: tuple[str, ...]
    mends: set[str]  # each as the warning that reports it


def is_span(item: object) -> bool:
    if isinstance(item, dict):
        return any(key in item for key in _STARTS) and any(key in item for key in _TYPES)
    return isinstance(item, list | tuple) and len(item) >= 3 and all(str(x).isdecimal() for x in item[:2])


def span_examples(table: Table, columns: Columns) -> Iterator[Example]:
    # Label Studio leaves the cell empty where a finished task has no entities; others write [].
    empty_means_none = not any(row[columns.label].strip() == "[]" for row in table.rows)
    rows = []
    for number, row in table.numbered():
        text, cell, place = row[columns.text], row[columns.label].strip(), table.place(number)
        if (items := cell_list(cell) if cell else []) is None:
            cause = f"{quoted(cell)} at {place} is not a list of entities."
            raise DataError(cause, "Write [[start, end, label]].")
        if not text.strip():
            table.warn_at(number, TEXTLESS)
        elif not cell and not empty_means_none:
            table.warn_at(number, "Left out {row} without an annotation")
        else:
            limits.refuse_long_text(text, place)
            if not cell:
                table.warn_at(number, "Took {row} without a list of spans to have no entities")
            rows.append((number, row, [_entity(item, place) for item in items]))
    unit = counting_unit((row[columns.text], entities) for _, row, entities in rows)
    if unit != CHARACTERS:
        table.warn(f"Counted the offsets in {unit}, which puts the entities on their words.")
    extras, misplaced = table.extras(columns.text, columns.label), 0
    for number, row, entities in rows:
        text = row[columns.text]
        try:
            tokens, tags, mends = tokenise(text, _in_characters(text, entities, unit), table.place(number))
        except DataError:
            if (misplaced := misplaced + 1) > _MISPLACED_SHARE * len(rows):
                raise
            table.warn_at(number, "Left out {row} with an entity that is not at its offsets")
            continue
        for mend in sorted(mends):
            table.warn_at(number, mend)
        yield table.placed(Example(text, tokens=tokens, tags=tags, extra=extras(row)), number)


def tokenise(text: str, entities: Sequence[Entity], place: str) -> Tokenised:
    """The tokens follow from the text alone, as they must for new text. An entity takes every one that it touches."""
    for entity in entities:
        _refuse_misplaced(text, entity, place)
    found = list(word_pattern().finditer(text))
    starts, ends = [match.start() for match in found], [match.end() for match in found]
    tags, mends = ["O"] * len(found), set()
    longest_first = sorted({each[:3] for each in entities}, key=lambda span: (span[0] - span[1], span))
    for start, end, kind in longest_first:
        if not text[start:end].strip():
            mends.add("Left out entities of nothing but white space in {row}")
            continue
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        if starts[first] < start or ends[stop - 1] > end:
            mends.add("Widened an entity to whole words in {row}; check the offsets")
        if set(tags[first:stop]) == {"O"}:
            tags[first:stop] = [f"B-{kind}", *[f"I-{kind}"] * (stop - first - 1)]
        else:
            mends.add("Kept the longest of overlapping entities in {row}")
    return Tokenised(tuple(match[0] for match in found), tuple(tags), mends)


def _entity(item: Any, place: str) -> Entity:
    if not isinstance(fields := item, dict):
        fields = dict(zip(("start", "end", "label"), item, strict=False)) if is_span(item) else {}
    start, end, kind = (
        next((fields[k] for k in keys if k in fields), None) for keys in (_STARTS, _ENDS, _TYPES)
    )
    if isinstance(kind, list) and len(kind) > 1:
        raise DataError(f"An entity at {place} has several labels, {quoted(str(kind))}.", "Keep one.")
    kind = kind[0] if isinstance(kind, list) and kind else kind
    if not all(re.fullmatch(r"\d{1,9}", str(offset)) for offset in (start, end)) or kind in (None, "", []):
        raise DataError(
            f"{quoted(str(item))} at {place} is not an entity.", "Write it as [start, end, label]."
        )
    covered = fields["text"] if isinstance(fields.get("text"), str) else None
    return Entity(int(str(start)), int(str(end)), str(kind).strip(), covered)


def _refuse_misplaced(text: str, entity: Entity, place: str) -> None:
    if entity.covered is not None and not _is_in_place(text, entity):
        raise DataError(
            f"The entity {quoted(entity.covered)} at {place} is not at its offsets, which cover "
            f"{quoted(text[entity.start : entity.end])}.",
            "Export again from the text as it was annotated.",
        )
    if not entity.start <= entity.end <= len(text):
        raise DataError(
            f"The entity at offsets {entity.start} to {entity.end} at {place} does not lie on its text of "
            f"{len(text)} characters.",
            "Count characters from 0, with the end excluded.",
        )


def counting_unit(rows: Iterable[tuple[str, list[Entity]]]) -> str:
    """The unit that puts clearly more entities in their place than characters do. A file has only one."""
    telling = [(text, found) for text, found in rows if found and ("\n" in text or not text.isascii())]
    if all(_is_in_place(text, entity) for text, found in telling for entity in found):
        return CHARACTERS
    gains = Counter({CHARACTERS: 0})
    for unit in _UNITS:
        for text, found in telling[:: len(telling) // 500 + 1]:
            for before, after in zip(found, _in_characters(text, found, unit), strict=True):
                change = _is_in_place(text, after) - _is_in_place(text, before)
                gains[unit] += change if change > 0 else 2 * change
    return max(gains, key=gains.__getitem__)


def _in_characters(text: str, entities: list[Entity], unit: str) -> list[Entity]:
    """An offset that falls on no character ends up past the text."""
    if unit == CHARACTERS or not entities:
        return entities
    offsets = accumulate((_UNITS[unit](text, at) for at in range(len(text))), initial=0)
    places, past = {offset: at for at, offset in enumerate(offsets)}, len(text) + 1
    return [e._replace(start=places.get(e.start, past), end=places.get(e.end, past)) for e in entities]


def _is_in_place(text: str, entity: Entity) -> bool:
    piece = text[entity.start : entity.end]
    if entity.covered is not None:  # in which Label Studio writes a line break as a backslash and an n
        return piece.split() in (entity.covered.split(), entity.covered.replace("\\n", "\n").split())
    is_whole = entity.end <= len(text) and bool(piece) and piece == piece.strip()
    inner_edges = (edge for edge in entity[:2] if 0 < edge < len(text))
    return is_whole and not any(word_pattern().fullmatch(text, edge - 1, edge + 1) for edge in inner_edges)
