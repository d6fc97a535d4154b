"""Examples as the tables that a study stores."""

import pyarrow as pa

from ..splits.making import Splits
from ..store.layout import EXAMPLE_SCHEMA
from ..tasks import task_of


def example_table(splits: Splits) -> pa.Table:
    task = task_of(splits.dataset)
    rows = [
        {"id": example.content_id, "split": split, "gold": task.encode(example)}
        for split, examples in splits.examples.items()
        for example in examples
    ]
    return pa.Table.from_pylist(rows, EXAMPLE_SCHEMA)
