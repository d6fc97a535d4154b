"""The slices that the user has named and saved with the study."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from ..data.wording import listed, quoted
from ..errors import DataError
from ..store.notes import saved_slices, store_slice
from ..store.read import Study
from ..tasks.units import Units
from .base import Grouping
from .conditions import matching, parse

PREFIX, TITLE = "slice:", "Your slice"
_MOST_NAME_CHARACTERS = 60


def by_saved_slices(study: Study, units: Units) -> Iterator[Grouping]:
    for name, where in saved_slices(study).items() if study.has_text else ():
        with suppress(DataError):  # its column has gone, which `own_slices` reports
            outside = ~matching(study, units, where)
            yield Grouping(PREFIX + name, TITLE, (name,), outside.astype(np.int64))


def save_slice(study: Study, units: Units, name: str, where: Sequence[str]) -> str:
    """Replaces a slice of the same name, and returns that name as it is stored."""
    name = " ".join(name.split())
    if not 0 < len(name) <= _MOST_NAME_CHARACTERS:
        raise DataError("A slice needs a name.", f"Give one of up to {_MOST_NAME_CHARACTERS} characters.")
    study.require_text()
    if not where or not matching(study, units, where).any():
        raise DataError(f"The slice would hold no tested {units.noun}.", "Give it conditions that some meet.")
    store_slice(study, name, tuple(str(parse(study, each)) for each in where))
    return name


def forget_slice(study: Study, name: str) -> None:
    if name not in (saved := saved_slices(study)):
        raise DataError(
            f"There is no slice {quoted(name)}.", f"The study has: {listed(map(quoted, saved)) or 'none'}."
        )
    store_slice(study, name, ())
