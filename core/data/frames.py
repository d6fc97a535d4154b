"""A pandas DataFrame or a `datasets` Dataset, as a Parquet file that the readers take like any other."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sized
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import DataError, renaming


@runtime_checkable
class Frame(Protocol):
    """What both kinds have, so that neither library is imported to tell."""

    @property
    def to_parquet(self) -> Any: ...


Data = str | Path | Frame | Mapping[str, Frame]


@contextmanager
def as_file(data: Data, name: str) -> Iterator[str | Path]:
    """A path stays as it is. A table becomes NAME.parquet, and a dict of them a folder, until the block ends."""
    if isinstance(data, str | os.PathLike):
        yield data
        return
    scratch = tempfile.TemporaryDirectory(prefix="worthit-")
    with scratch, renaming(f"{name}.parquet", name), renaming(scratch.name + os.sep, ""):
        yield _written(data, Path(scratch.name, name))


@contextmanager
def as_files(
    name: str, data: Data, dev: Data | None, test: Data | None
) -> Iterator[tuple[str | Path, str | Path | None, str | Path | None]]:
    with (
        nullcontext() if dev is None else as_file(dev, "dev") as dev_file,
        nullcontext() if test is None else as_file(test, "test") as test_file,
        as_file(data, name) as file,
    ):
        yield file, dev_file, test_file


def shown_as(data: Data, name: str) -> str | Path:
    """In a study's command, a table stands as the file that it would be saved to."""
    return data if isinstance(data, str | os.PathLike) else f"{name}.parquet"


def _written(data: object, stem: Path) -> Path:
    if isinstance(data, Mapping) and data and all(isinstance(each, Frame) for each in data.values()):
        stem.mkdir()
        for split, table in data.items():
            _written(table, stem / Path(str(split)).name)
        return stem
    if not isinstance(data, Frame):
        raise DataError(
            f"A {type(data).__name__} is no dataset.",
            "Give a path, a pandas DataFrame, a Dataset, or a dict that has one for each split.",
        )
    if not isinstance(data, Sized):
        raise DataError("The dataset is streamed.", "Load it without streaming=True.")
    file = stem.with_name(f"{stem.name}.parquet")
    pq.write_table(_of_pandas(data) if hasattr(data, "iloc") else _of_dataset(data), file)
    return file


def _of_dataset(dataset: Any) -> pa.Table:
    """Its schema carries the names of its classes."""
    return dataset.with_format("arrow")[:].replace_schema_metadata(dataset.features.arrow_schema.metadata)


def _of_pandas(frame: Any) -> pa.Table:
    """An index that is more than the rows' positions is kept as a column, as it is often their id."""
    if any(frame.index.names) or list(frame.index) != list(range(len(frame))):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_column(frame.iloc[:, at]) for at in range(frame.shape[1])]
    unnamed = list(frame.columns) == list(range(len(columns)))
    return pa.table(columns, [f"column {name + 1}" if unnamed else str(name) for name in frame.columns])


def _column(cells: Any) -> pa.Array:
    try:
        return pa.array(cells, from_pandas=True)
    except pa.ArrowException:  # values of several types
        return pa.array(cells.map(str, na_action="ignore"), pa.string(), from_pandas=True)
