"""Reading one of a study's files, with a message that names it when it is damaged."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from safetensors import SafetensorError

from ..errors import StudyError
from ..scoring import Array

DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    ArithmeticError,
    RecursionError,
    pa.ArrowException,
    SafetensorError,
)


def flatten(column: pa.ChunkedArray) -> tuple[Array, Array]:
    """A list column as its values end to end, and the offsets of its rows."""
    lists = column.combine_chunks()
    offsets = lists.offsets.to_numpy().astype(np.int64)
    return lists.flatten().to_numpy(zero_copy_only=False), offsets - offsets[0]


def read_table(path: Path, columns: list[str] | None = None, redo: Path | None = None) -> pa.Table:
    with reading(path, redo) as file, pq.ParquetFile(file, page_checksum_verification=True) as parquet:
        return parquet.read(columns)


@contextmanager
def reading(
    file: Path,
    redo: Path | None = None,
    fix: str = "Restore it from a copy, or run the study again in a new folder.",
) -> Iterator[Path]:
    try:
        yield file
    except DAMAGE as error:
        if redo:
            fix = f"Delete {redo} and resume the study, with `worthit extend`, to make it again."
        raise StudyError(
            f"The study file {file} is {'damaged' if file.exists() else 'missing'}. {fix}"
        ) from error
