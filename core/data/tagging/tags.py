"""Tag schemes: IOB1, IOB2, BIOES, BILOU and BMES, all rewritten as IOB2."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_PREFIXED = re.compile(r"([BIESLUM])[-_](\S.*)", re.IGNORECASE)
_SUFFIXED = re.compile(r"(\S+)-([BIESLU])")
_OUTSIDE = ("O", "o")
UNKNOWN = "-"  # spaCy's tag for a token that no entity could be aligned with
_UNTYPED = "ENTITY"  # the type of bare B and I tags
_TAG_SHARE = 0.9


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> tuple[str, str]:
    """(position, type). The position is O outside entities, and empty for a type that stands alone."""
    if tag in _OUTSIDE:
        return "O", ""
    if match := _PREFIXED.fullmatch(tag):
        return match[1].upper(), match[2]
    if match := _SUFFIXED.fullmatch(tag):
        return match[2], match[1]
    return (tag, _UNTYPED) if tag in ("B", "I") else ("", tag)


def is_tag(value: str) -> bool:
    return bool(parse_tag(value.strip())[0])


def looks_like_tags(values: Sequence[str]) -> bool:
    """Classes such as E-commerce and S-Class are not enough: real tags come with O, or with B- and I-."""
    positions = Counter(parse_tag(value.strip())[0] for value in values if value.strip() not in ("", UNKNOWN))
    tagged = positions.total() - positions[""]
    return tagged >= _TAG_SHARE * positions.total() and bool(
        positions["O"] or (positions["B"] and positions["I"])
    )


def to_iob2(tags: Sequence[str], runs_are_entities: bool = True) -> tuple[str, ...]:
    """Without `runs_are_entities`, a bare type covers one token, as a part of speech does."""
    result = []
    open_type = None
    for tag in tags:
        position, kind = parse_tag(tag)
        if position == "O":
            result.append("O")
            open_type = None
            continue
        continues = position in ("I", "M", "E", "L") or (not position and runs_are_entities)
        prefix = "I" if continues and kind == open_type else "B"
        result.append(sys.intern(f"{prefix}-{kind}"))  # so that millions of tokens share a few strings
        open_type = None if position in ("E", "L", "S", "U") else kind
    return tuple(result)
