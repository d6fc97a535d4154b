"""Another model's answers as a study keeps them, with what the user says that it costs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pydantic import NonNegativeFloat, PositiveFloat

from ..scoring import Array
from ..study import Record
from .files import read_table, reading
from .migrations import migrated_given


class GivenCost(Record):
    median_ms: PositiveFloat  # for one row
    disk_bytes: int = 0  # where it is not known
    price: NonNegativeFloat | None = None  # of 1,000 rows, in place of machine time


@dataclass(frozen=True)
class Given:
    """An entry per item, for the test rows and any others that it answered."""

    values: Array
    row: Array  # ascending positions in the stored tables
    answered: Array  # False where a test row had no prediction, and got the usual answer
    cost: GivenCost | None = None

    @property
    def rows_answered(self) -> Array:
        return np.unique(self.row[self.answered])

    def as_table(self) -> pa.Table:
        columns = {"predicted": self.values, "row": self.row, "answered": self.answered}
        return pa.table(columns, metadata=self.cost and {"cost": self.cost.model_dump_json()})


def read_given(file: Path, test_items: Array) -> Given:
    """`test_items` has the row of each."""
    with reading(file):
        table = migrated_given(read_table(file), test_items)
        values, cost = table["predicted"].to_numpy(), (table.schema.metadata or {}).get(b"cost")
        row, answered = (table[name].to_numpy() for name in ("row", "answered"))
        if (
            (np.diff(row) < 0).any()
            or row[0] < 0
            or not np.array_equal(row[row >= test_items[0]], test_items)
        ):
            raise ValueError("its rows are not the study's")
        return Given(values, row, answered.astype(bool), cost and GivenCost.model_validate_json(cost))
