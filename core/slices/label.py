"""The gold class, entity type or band of values."""

from collections.abc import Iterator

from ..store.read import Study
from ..tasks.units import Units
from .base import Grouping


def by_label(study: Study, units: Units) -> Iterator[Grouping]:
    yield Grouping("class", study.task.class_title, units.classes, units.gold, units.overlapping)
