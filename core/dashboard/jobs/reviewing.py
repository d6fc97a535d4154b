"""What the Review page sets going: a study of the corrected data, and the choice of rows to label next."""

import re
import tempfile
from dataclasses import fields, replace
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ...analysis.corrected import Files, corrected_files, corrected_originals, ending, written
from ...analysis.export import Columns
from ...corpus import task_name
from ...data.options import ReadOptions
from ...errors import renaming
from ...interpreter import in_fresh_process
from ...paths import require_writable, studies_dir
from ...store.commands import flags_in, read_options, split_options
from ...store.library import safe_name
from ...store.notes import add_successor, kept_terms
from ...store.read import Study
from ...store.source import SourceFile
from ...store.uploads import keep_upload
from ...training.request import RunArguments, Training
from .control import start, status
from .outcome import JobStatus

_KEPT_FLAGS = {"extra_train", "max_train", "head", *(each.name for each in fields(Training))}


def start_corrected(study: Study) -> JobStatus:
    """With the settings that made this study. Features are cached by text, so nothing is encoded again."""
    stem = re.sub(r"-v\d+$", "", safe_name(study.path.name))
    names = (f"{stem}-v{version}" for version in count(2))
    name = next(each for each in names if not (studies_dir() / each).exists() and status(each) is None)
    job = start(name, corrected_arguments(study, name))
    add_successor(study, job.name)
    return job


def corrected_arguments(study: Study, name: str) -> RunArguments:
    """In the format that went in where possible, so that the next version can be corrected in it too."""
    files, options = corrected_originals(study), read_options(study.manifest)
    if files is None:
        files, options = _as_tables(study)
    paths = {
        split: keep_upload(f"{name if split == 'train' else split}{Path(file).suffix}", content)
        for split, (file, content) in files.items()
    }
    flags = flags_in(study.manifest.commands[0])
    kept = {flag: flags[flag] for flag in flags.keys() & _KEPT_FLAGS}
    kept |= {name: kept[name].split(",") for name in ("embeddings", "fractions") if name in kept}
    kept |= split_options(study.manifest) | dict(kept_terms(study).budget)
    kept |= {"seed": study.manifest.seed, "score": study.dataset.score, "follows": str(study.path.resolve())}
    if len(study.dataset.labels) == 2:  # F1 is of this class
        kept["positive"] = study.dataset.positive_label
    kept |= {"data": paths.pop("train"), "options": options}
    return TypeAdapter(RunArguments).validate_python(kept | paths)


def _as_tables(study: Study) -> tuple[Files, ReadOptions]:
    dataset, files = study.dataset, [_plainly_labelled(study, file) for file in corrected_files(study)]
    train = files[0]
    reading: dict[str, Any] = dict(
        zip(("text", "text_b"), (_choice(train, at) for at in train.text_columns), strict=False)
    )
    if len(train.label_columns) == 1:
        reading["label"] = _choice(train, train.label_columns[0])
    reading["language"] = read_options(study.manifest).language
    options = ReadOptions(
        task_name(dataset.kind, dataset.target), dataset.target, header=True, encoding="utf-8", **reading
    )
    return {file.split: (f"{file.split}.{ending(file)}", written(file)) for file in files}, options


def _plainly_labelled(study: Study, file: SourceFile) -> SourceFile:
    """A file's codes for its classes may have had their names from elsewhere, such as a Parquet file's schema."""
    if len(file.label_columns) > 1 or {*file.labels}.isdisjoint(study.dataset.labels):
        return file
    (at,) = file.label_columns
    cells = [[*row[:at], label, *row[at + 1 :]] for row, label in zip(file.cells, file.labels, strict=True)]
    return replace(file, cells=cells)


def _choice(file: SourceFile, column: int) -> str:
    name = file.header[column]
    return name if name.strip() and file.header.count(name) == 1 else str(column + 1)


def rows_to_label(study: Study, file_name: str, content: bytes, wanted: int) -> Columns:
    """The upload is gone from the disk when this returns."""
    require_writable("choose rows to label")
    with tempfile.TemporaryDirectory(prefix="worthit-") as scratch:
        file = Path(scratch, Path(file_name).name)
        file.write_bytes(content)
        with renaming(file, file.name):
            return in_fresh_process(_rows_to_label, study.path, file, wanted)


def _rows_to_label(study_path: Path, file: Path, wanted: int) -> Columns:
    from ...shipping.serving.worth_labelling import worth_labelling

    return worth_labelling(Study(study_path), file, None, wanted, "auto")
