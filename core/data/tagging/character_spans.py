"""Entities given as character offsets, turned into tokens and IOB2 tags."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...errors import DataError
from ...shipping.runtime.splitter import word_pattern
from ..wording import quoted
from .offsets import Entity, covers_its_text

_STARTS = ("start", "start_offset", "startOffset", "begin")
_ENDS = ("end", "end_offset", "endOffset")
_TYPES = ("label", "labels", "type", "entity", "tag")


class Tokenised(NamedTuple):
    tokens: tuple[str, ...]
    tags: tuple[str, ...]
    overlapped: bool  # an entity gave way to a longer one
    widened: bool  # an entity began or ended inside a word
    had_blank: bool  # an entity of nothing but white space was left out


def is_span(item: object) -> bool:
    if isinstance(item, dict):
        return any(key in item for key in _STARTS) and any(key in item for key in _TYPES)
    return isinstance(item, list | tuple) and len(item) >= 3 and all(str(x).isdecimal() for x in item[:2])


def tokenise(text: str, entities: Sequence[Entity], place: str) -> Tokenised:
    """The tokens follow from the text alone, as they must for new text. An entity takes every one that it touches."""
    for entity in entities:
        _refuse_misplaced(text, entity, place)
    given = {entity[:3] for entity in entities if text[entity.start : entity.end].strip()}
    found = list(word_pattern().finditer(text))
    starts, ends = [match.start() for match in found], [match.end() for match in found]
    tags, overlapped, widened = ["O"] * len(found), False, False
    for start, end, kind in sorted(given, key=lambda span: (span[0] - span[1], span)):
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        widened |= starts[first] < start or ends[stop - 1] > end
        if set(tags[first:stop]) == {"O"}:
            tags[first:stop] = [f"B-{kind}", *[f"I-{kind}"] * (stop - first - 1)]
        else:
            overlapped = True
    had_blank = len(given) < len({entity[:3] for entity in entities})
    return Tokenised(tuple(match[0] for match in found), tuple(tags), overlapped, widened, had_blank)


def parse_entity(item: Any, place: str) -> Entity:
    covered = None
    if isinstance(item, dict):
        start, end, kind = (
            next((item[k] for k in keys if k in item), None) for keys in (_STARTS, _ENDS, _TYPES)
        )
        covered = item.get("text")
    else:
        start, end, kind = item[:3] if is_span(item) else (None, None, None)
    if isinstance(kind, list) and len(kind) > 1:
        raise DataError(f"An entity at {place} has several labels, {quoted(str(kind))}.", "Keep one.")
    kind = kind[0] if isinstance(kind, list) and kind else kind
    if not all(re.fullmatch(r"\d{1,9}", str(offset)) for offset in (start, end)) or kind in (None, "", []):
        raise DataError(
            f"{quoted(str(item))} at {place} is not an entity.", "Write it as [start, end, label]."
        )
    return Entity(
        int(str(start)), int(str(end)), str(kind).strip(), covered if isinstance(covered, str) else None
    )


def _refuse_misplaced(text: str, entity: Entity, place: str) -> None:
    if not covers_its_text(text, entity):
        raise DataError(
            f"The entity {quoted(entity.covered or '')} at {place} is not at its offsets, which cover "
            f"{quoted(text[entity.start : entity.end])}.",
            "Export again from the text as it was annotated.",
        )
    if not entity.start <= entity.end <= len(text):
        raise DataError(
            f"The entity at offsets {entity.start} to {entity.end} at {place} does not lie on its text of "
            f"{len(text)} characters.",
            "Count characters from 0, with the end excluded.",
        )
