"""Writing a study. A run's folder appears only once it is complete, so its presence marks it done."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..scoring import Array, Predictions
from ..study import Manifest, Record, Run
from . import layout
from .atomic import lock_on, remove_partial_writes, staged
from .models import SavedModel, write_model


def create_study(path: Path, manifest: Manifest, examples: pa.Table, texts: pa.Table) -> None:
    """`path` is absent or an empty folder. The manifest lands last, and makes the folder a study."""
    for name, table in ((layout.EXAMPLES, examples), (layout.TEXTS, texts)):
        save_table(path / name, table)
    save_manifest(path, manifest)


def holds_other_files(path: Path) -> bool:
    """Whether making a study here could overwrite something that an interrupted start did not write."""
    if not path.is_dir():
        return path.exists()
    names = {entry.name for entry in path.iterdir()}
    ours = {layout.EXAMPLES, layout.TEXTS} if layout.LOCK in names else set()
    return any(not name.startswith(".") for name in names - ours)


def save_manifest(study: Path, manifest: Manifest) -> None:
    save_record(study / layout.MANIFEST, manifest)


def save_record(path: Path, record: Record) -> None:
    with staged(path) as file:
        _write_json(file, record)


def save_table(path: Path, table: pa.Table) -> None:
    with staged(path) as file:
        _write_parquet(file, table)


def save_metrics(study: Path, fraction: Fraction, values: Mapping[str, Array]) -> None:
    save_table(layout.metrics_file(study, fraction), pa.table(dict(values)))


def save_run(folder: Path, run: Run, answers: Mapping[str, Predictions], model: SavedModel | None) -> None:
    """`answers` are by the name of their rows, in the stored order."""
    table = pa.concat_tables([_prediction_table(name, each) for name, each in answers.items()])
    with staged(folder) as scratch:
        scratch.mkdir()
        _write_json(scratch / layout.RUN, run)
        _write_parquet(scratch / layout.PREDICTIONS, table)
        if model is not None:
            write_model(scratch / layout.MODEL, model)


def save_model(folder: Path, model: SavedModel) -> None:
    """One that was refitted on all rows, and so has no answers."""
    with staged(folder) as scratch:
        scratch.mkdir()
        write_model(scratch / layout.MODEL, model)


@contextmanager
def locked(study: Path) -> Iterator[None]:
    with lock_on(study, "Choose another folder.", wait=False):
        remove_partial_writes(study)
        yield


def _prediction_table(split: str, predictions: Predictions) -> pa.Table:
    columns = {"split": pa.repeat(split, len(predictions.values)), "predicted": predictions.values}
    if predictions.confidence is not None:
        columns["confidence"] = predictions.confidence
    if (matrix := predictions.probabilities) is not None:
        offsets = np.arange(0, matrix.size + 1, matrix.shape[1], dtype=np.int32)
        columns["probabilities"] = pa.ListArray.from_arrays(offsets, matrix.ravel())
    return pa.table(columns)


def _write_json(file: Path, record: Record) -> None:
    file.write_text(record.model_dump_json(indent=1) + "\n", encoding="utf-8")


def _write_parquet(file: Path, table: pa.Table) -> None:
    pq.write_table(table, file, compression="zstd", write_page_checksum=True)
