"""Examples as the table of texts and words that a study stores."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from ..corpus import Example
from ..store.layout import TEXT_SCHEMA
from .parser import Parser, as_written

_CHUNK = 4096  # rows held as Python objects at a time


def text_table(parts: Iterable[tuple[Sequence[Example], bool]], parser: Parser | None) -> pa.Table:
    """Each part is some examples and whether they need dependency arcs. Tagging has no parser."""
    batches = []
    for examples, parse in parts:
        for start in range(0, len(examples), _CHUNK):
            chunk = examples[start : start + _CHUNK]
            annotations = parser.annotate(chunk, parse) if parser else map(as_written, chunk)
            rows = [
                {
                    "text": example.text,
                    "text_b": example.text_b,
                    "extra": list(example.extra.items()),
                    **words,
                }
                for example, words in zip(chunk, annotations, strict=True)
            ]
            batches.append(pa.RecordBatch.from_pylist(rows, TEXT_SCHEMA))
    return pa.Table.from_batches(batches, TEXT_SCHEMA)
