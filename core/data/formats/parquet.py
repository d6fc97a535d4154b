"""Parquet, with the names that Hugging Face `datasets` stores beside integer classes and tags."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...errors import DataError
from .. import limits
from ..tables.table import Table
from .records import take_records

PARQUET_MAGIC = b"PAR1"
_BATCH_ROWS = 256


def read_parquet(data: bytes) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        about = file.metadata
        limits.refuse_past(about.num_rows, limits.MAX_ROWS, "rows")
        limits.refuse_large_table(about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.refuse_past(unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        known = _stored_names(file.schema_arrow.metadata or {})
        table = Table(format="parquet", unit="row", notes=["Parquet"], class_names=known)
        take_records(table, enumerate(_records(file, known), 1))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise DataError(
            f"It is not a readable Parquet file ({error}).", "Export or download it again."
        ) from error
    return table


def _records(file: Any, known: Mapping[str, Sequence[str]]) -> Iterator[dict[str, Any]]:
    lookups = {column: dict(enumerate(names)) for column, names in known.items()}
    unpacked = 0
    for batch in file.iter_batches(batch_size=_BATCH_ROWS, use_threads=False):
        unpacked += batch.nbytes  # dictionary encoding hides the real size from the file's own figures
        limits.refuse_past(unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        for at, column in enumerate(batch.schema):
            if column.type == "float32":  # as a double, 3.8 would print as 3.799999952316284
                batch = batch.set_column(at, column.name, batch.column(at).cast("string"))
        for record in batch.to_pylist():
            for column, names in lookups.items():
                if isinstance(record.get(column), list):
                    record[column] = [names.get(code, code) for code in record[column]]
                elif record.get(column) == -1:  # how `datasets` withholds a class
                    record[column] = None
            yield record


def _stored_names(metadata: Mapping[bytes, bytes]) -> dict[str, Sequence[str]]:
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        inner = {
            name: kind[0] if isinstance(kind, list) else kind.get("feature", kind)
            for name, kind in features.items()
        }
        return {name: list(map(str, kind["names"])) for name, kind in inner.items() if "names" in kind}
    except (KeyError, IndexError, TypeError, AttributeError, ValueError, RecursionError):
        return {}  # optional metadata
