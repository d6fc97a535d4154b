"""Examples as the table of texts and words that a study stores."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...corpus import Example
from ...scoring import Array
from ...store.layout import TEXT_SCHEMA
from .parser import Parser, as_written

_CHUNK = 4096  # rows held as Python objects at a time


def text_table(examples: Sequence[Example], parser: Parser | None) -> pa.Table:
    """Without dependency arcs. Tagging has no parser."""
    batches = []
    for start in range(0, len(examples), _CHUNK):
        chunk = examples[start : start + _CHUNK]
        annotations = parser.annotate(chunk, parse=False) if parser else map(as_written, chunk)
        rows = [
            {"text": example.text, "text_b": example.text_b, "extra": list(example.extra.items()), **words}
            for example, words in zip(chunk, annotations, strict=True)
        ]
        batches.append(pa.RecordBatch.from_pylist(rows, TEXT_SCHEMA))
    return pa.Table.from_batches(batches, TEXT_SCHEMA)


def with_arcs(texts: pa.Table, rows: Array, make_parser: Callable[[], Parser]) -> pa.Table | None:
    """With dependency arcs for these rows too. None where they all have them, or the language has no parser."""
    missing = rows[pc.list_value_length(texts["heads"]).to_numpy()[rows] == 0]
    if not len(missing) or not (parser := make_parser()).parses:
        return None
    heads = texts["heads"].to_pylist()
    for chunk in np.array_split(missing, -(-len(missing) // _CHUNK)):
        examples = [Example(**row) for row in texts.select(["text", "text_b"]).take(chunk).to_pylist()]
        for row, annotation in zip(chunk, parser.annotate(examples, parse=True), strict=True):
            heads[row] = annotation["heads"]
    field = TEXT_SCHEMA.field("heads")
    return texts.set_column(TEXT_SCHEMA.get_field_index("heads"), field, pa.array(heads, field.type))
