"""Quarters of the texts' length."""

from collections.abc import Iterator

import pyarrow.compute as pc

from ..store.read import Study
from ..tasks.base import Units
from .base import Grouping, quarters


def by_length(study: Study, units: Units) -> Iterator[Grouping]:
    if study.has_text:
        names, member = quarters(pc.list_value_length(study.texts("test")["words"]).to_numpy(), str)
        yield Grouping("length", "Length", tuple(f"{name} words" for name in names), member[units.example])
