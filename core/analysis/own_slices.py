"""Every contender's error on the slices that the user has saved."""

from dataclasses import dataclass
from fractions import Fraction

from ..errors import DataError
from ..slices.conditions import matching
from ..store.notes import saved_slices
from ..store.read import Study
from .curves import text_readers
from .slices import mean_errors, usual_units


@dataclass(frozen=True)
class OwnSlice:
    name: str
    where: tuple[str, ...]
    size: int
    errors: dict[str, float]  # by contender; empty where it holds nothing
    problem: str = ""  # why it cannot be tested, as when its column has gone


def own_slices(study: Study, fraction: Fraction) -> list[OwnSlice]:
    if not study.has_text or not (saved := saved_slices(study)):
        return []
    units, found = usual_units(study), []
    errors = {each.key: mean_errors(study, each.key, fraction, units) for each in text_readers(study)}
    for name, where in saved.items():
        try:
            inside = matching(study, units, where)
        except DataError as error:
            found.append(OwnSlice(name, where, 0, {}, error.finding.cause))
            continue
        means = {key: float(error[inside].mean()) for key, error in errors.items() if inside.any()}
        found.append(OwnSlice(name, where, int(inside.sum()), means))
    return found
