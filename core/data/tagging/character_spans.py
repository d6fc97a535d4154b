"""Entities given as character offsets, turned into tokens and IOB2 tags."""

import re
from bisect import bisect_left
from itertools import pairwise
from typing import Any, NamedTuple

from ...corpus import Span
from ...errors import DataError
from ..wording import quoted

_WORD = r"[\w\u0300-\u036f]+"
_TOKEN = re.compile(rf"[#@]?{_WORD}|\S")
_STARTS = ("start", "start_offset", "startOffset", "begin")
_ENDS = ("end", "end_offset", "endOffset")
_TYPES = ("label", "labels", "type", "entity", "tag")


class Tokenised(NamedTuple):
    tokens: tuple[str, ...]
    tags: tuple[str, ...]
    overlapped: bool  # an entity gave way to a longer one
    cut_a_word: bool


def is_span(item: object) -> bool:
    if isinstance(item, dict):
        return any(key in item for key in _STARTS) and any(key in item for key in _TYPES)
    return isinstance(item, list | tuple) and len(item) >= 3 and all(str(x).isdecimal() for x in item[:2])


def tokenise(text: str, items: list[Any], place: str) -> Tokenised:
    """Tokens break at every entity's edge, so no entity gains or loses a character."""
    given = {_span(item, text, place) for item in items}
    kept: list[Span] = []
    taken = bytearray(len(text))
    for span in sorted(given, key=lambda span: (span.start - span.end, span.start, span.type)):
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\x01" * (span.end - span.start)
            kept.append(span)
    edges = sorted({0, len(text), *(edge for span in kept for edge in span[:2])})
    found = [match for start, end in pairwise(edges) for match in _TOKEN.finditer(text, start, end)]
    starts = [match.start() for match in found]
    tags = ["O"] * len(found)
    for span in kept:
        first, last = bisect_left(starts, span.start), bisect_left(starts, span.end)
        tags[first:last] = [f"B-{span.type}", *[f"I-{span.type}"] * (last - first - 1)]
    cut = any(text[edge - 1 : edge + 1].isalnum() for edge in edges[1:-1])
    return Tokenised(tuple(match[0] for match in found), tuple(tags), len(kept) < len(given), cut)


def _span(item: Any, text: str, place: str) -> Span:
    covered = None
    if isinstance(item, dict):
        start, end, kind = (
            next((item[k] for k in keys if k in item), None) for keys in (_STARTS, _ENDS, _TYPES)
        )
        covered = item.get("text")
    else:
        start, end, kind = item[:3] if is_span(item) else (None, None, None)
    if isinstance(kind, list) and len(kind) > 1:
        raise DataError(f"An entity at {place} has several labels, {quoted(str(kind))}. Keep one.")
    kind = kind[0] if isinstance(kind, list) and kind else kind
    if not all(re.fullmatch(r"\d{1,9}", str(offset)) for offset in (start, end)) or kind in (None, "", []):
        raise DataError(f"{quoted(str(item))} at {place} is not an entity. Write it as [start, end, label].")
    start, end = int(str(start)), int(str(end))
    if isinstance(covered, str) and text[start:end].strip() != covered.strip():
        start, end = _from_utf16(text, start), _from_utf16(text, end)
        if text[start:end].split() != covered.replace("\\n", "\n").split():
            raise DataError(
                f"The entity {quoted(covered)} at {place} is not at its offsets, which cover "
                f"{quoted(text[start:end])}. Export again from the text as it was annotated."
            )
    if end > len(text) or not text[start:end].strip():
        raise DataError(
            f"The entity at offsets {start} to {end} at {place} does not lie on its text of {len(text)} "
            "characters. Count characters from 0, with the end excluded."
        )
    return Span(start, end, str(kind).strip())


def _from_utf16(text: str, offset: int) -> int:
    """Browsers count an emoji as two characters."""
    return len(text.encode("utf-16-le")[: 2 * offset].decode("utf-16-le", "ignore"))
