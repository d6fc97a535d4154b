"""The tables of examples that a study stores."""

from functools import partial

import numpy as np
import pyarrow as pa

from ..data.splits.making import Splits
from ..models.embeddings.parser import Parser
from ..models.embeddings.texts import with_arcs
from ..scoring import Array
from ..store import layout, write
from ..store.read import Study
from ..tasks import task_of


def example_table(splits: Splits) -> pa.Table:
    task, examples = task_of(splits.dataset), [row for rows in splits.examples.values() for row in rows]
    columns = {
        "id": [example.content_id for example in examples],
        "split": np.repeat(list(splits.examples), list(map(len, splits.examples.values()))),
        "gold": [task.stored(example) for example in examples],
        "fold": splits.folds,
        "group": splits.groups,
        "copy": splits.copies,
    }
    return pa.table(columns, layout.EXAMPLE_SCHEMA)


def add_arcs(study: Study, rows: Array) -> Study:
    """Parsing is slow, so only scored rows have arcs, and only from when their slices are wanted."""
    parser = partial(Parser, study.dataset.language)
    texts = with_arcs(study.all_texts, rows, parser) if study.manifest.parser else None
    if texts is None:
        return study
    write.save_table(study.path / layout.TEXTS, texts)
    return Study(study.path)
