"""What each model of a study costs: the time, size and memory of the form in which it ships."""

from pydantic import Field

from ..study import Record
from . import layout, write
from .files import reading
from .migrations import costs_in
from .read import Study


class Footprint(Record):
    median_ms: float  # from raw text to an answer, for one row on one core
    p95_ms: float | None = None  # the same for a row that is longer than 95% of the rows
    disk_bytes: int
    memory_bytes: int | None = None  # of a process that serves it

    def taking(self, median_ms: float) -> "Footprint":
        """With its p95 in the same proportion."""
        return self.replace(
            median_ms=median_ms, p95_ms=self.p95_ms and self.p95_ms * median_ms / self.median_ms
        )


class Costs(Record):
    machine: str
    models: dict[str, Footprint] = Field(default_factory=dict)  # by key
    shipped: tuple[str, ...] = ()  # the keys whose figures are of a folder that `ship` wrote
    estimates: dict[str, float] = Field(default_factory=dict)  # seconds that each offer would take


def costs_of(study: Study) -> Costs | None:
    """Read afresh each time. For a bundled study, this machine's own measurement comes first."""
    for folder in (study.additions, study.path):
        with reading(folder / layout.COSTS, fix="Measure the costs again with `worthit measure`."):
            if (stored := costs_in(folder)) is not None:
                return Costs.model_validate(stored)
    return None


def save_costs(study: Study, costs: Costs) -> None:
    write.save_record(study.additions / layout.COSTS, costs)
