"""Quarters of the texts' length."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from ..scoring import Array
from ..store.memo import remembered
from ..store.read import Study
from ..tasks.units import Units
from .base import Grouping, quarters


@remembered
def word_counts(study: Study) -> Array:
    """Of each tested row, without its punctuation."""
    tokens = study.texts("test")["words"].combine_chunks()
    is_word = pc.match_substring_regex(tokens.flatten(), r"[\pL\pN]").to_numpy(zero_copy_only=False)
    return np.bincount(pc.list_parent_indices(tokens).to_numpy()[is_word], minlength=len(tokens))


def by_length(study: Study, units: Units) -> Iterator[Grouping]:
    if study.has_text:
        names, member = quarters(word_counts(study), str)
        yield Grouping("length", "Length", tuple(f"{name} words" for name in names), member[units.example])
