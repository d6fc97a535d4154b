"""New texts for a trained model."""

from collections.abc import Sequence

from ..corpus import Example
from ..errors import DataError
from ..tasks.base import Task
from . import limits
from .wording import counted


def as_example(given: str | Sequence[str], task: Task, place: str) -> Example:
    """From a text, or the two of a pair."""
    texts, wanted = [given] if isinstance(given, str) else list(given), task.texts_per_row
    if len(texts) != wanted:
        raise DataError(
            f"{place} has {counted(len(texts), 'text')}, and the study's models read {wanted} at a time."
        )
    for text in texts:
        limits.refuse_long_text(text, place.lower())
        if not text.strip():
            raise DataError(f"{place} has an empty text.", "Give at least one word.")
    return Example(texts[0], text_b=texts[1] if texts[1:] else None)
