"""New texts for a trained model."""

from collections.abc import Sequence

from ..corpus import Example, Kind
from ..errors import DataError
from . import limits
from .wording import counted

Input = str | Sequence[str]  # a text, or the two of a pair


def as_example(given: Input, kind: Kind, place: str) -> Example:
    texts, wanted = [given] if isinstance(given, str) else list(given), 1 + (kind == "pair")
    if len(texts) != wanted:
        raise DataError(
            f"{place} has {counted(len(texts), 'text')}, and the study's models read {wanted} at a time."
        )
    for text in texts:
        limits.refuse_long_text(text, place.lower())
        if not text.strip():
            raise DataError(f"{place} has an empty text.", "Give at least one word.")
    return Example(texts[0], text_b=texts[1] if kind == "pair" else None)
