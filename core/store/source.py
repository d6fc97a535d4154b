"""The user's files as they came: their own columns and row order, and the rows that the study left out."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..corpus import Corpus, Example, Sheet
from ..study import SPLIT_ORDER
from . import layout
from .files import read_table, reading
from .read import Study

NOT_STORED = -1
_SEPARATORS = (",", "\t", ";", "|")
_SCHEMA = pa.schema(
    {"file": pa.string(), "row": pa.int64(), "label": pa.string(), "cells": pa.list_(pa.string())}
)


@dataclass(frozen=True)
class SourceFile:
    split: str  # as it was given, before any rows were held out
    header: list[str]
    text_columns: list[int]
    label_columns: list[int]
    separator: str
    cells: Sequence[Sequence[str]]
    rows: Sequence[int]  # each one's position in the stored tables
    labels: Sequence[str]  # as the study spells them; empty for a row that could not be read


def source_table(corpus: Corpus, stored: Sequence[Example]) -> pa.Table:
    files = source_files(corpus, stored)
    shapes = {
        file.split: [file.header, file.text_columns, file.label_columns, file.separator] for file in files
    }
    tables = (
        pa.table([[file.split] * len(file.rows), file.rows, file.labels, file.cells], schema=_SCHEMA)
        for file in files
    )
    return pa.concat_tables(tables).replace_schema_metadata({"files": json.dumps(shapes)})


def read_source(study: Study) -> list[SourceFile]:
    if not (file := study.file(layout.SOURCE)).exists():
        return _from_stored_rows(study)
    table, files = read_table(file), []
    with reading(file, fix="Delete it, and run the study's command again."):
        if pc.max(table["row"]).as_py() >= sum(study.dataset.rows.values()):
            raise ValueError("it names a row that the study lacks")
        for split, (header, texts, labels, separator) in json.loads(table.schema.metadata[b"files"]).items():
            own = table.filter(pc.field("file") == split).to_pydict()
            files.append(
                SourceFile(split, header, texts, labels, separator, own["cells"], own["row"], own["label"])
            )
    return files


def _from_stored_rows(study: Study) -> list[SourceFile]:
    """For a study that did not keep its files: the stored rows, in the stored order."""
    task, rows = study.task, np.arange(len(study.all_texts))
    gold, extras = study.gold_of(rows), study.all_texts["extra"].to_pylist()
    stored = [
        replace(task.answered(example, task.answer(example, values, None)), extra=dict(extra))
        for example, values, extra in zip(
            study.examples(rows), np.split(gold.values, gold.offsets[1:-1]), extras, strict=True
        )
    ]
    given: dict[str, list[Example]] = {split: [] for split in SPLIT_ORDER}
    for split in SPLIT_ORDER:
        came_with = "train" if split in study.dataset.carved else split
        given[came_with] += (stored[row] for row in study.span(split))
    return source_files(Corpus("", study.dataset.kind, given["train"], given["dev"], given["test"]), stored)


def source_files(corpus: Corpus, stored: Sequence[Example]) -> list[SourceFile]:
    """`stored` are the corpus's own objects, in the study's order."""
    row_of, files = {id(example): row for row, example in enumerate(stored)}, []
    for split, examples in {"train": corpus.train, "dev": corpus.dev, "test": corpus.test}.items():
        if not examples:
            continue
        sheet = corpus.sheets.get(split)
        if sheet is None or sum(sheet.used) != len(examples):
            sheet = _as_sheet(examples)
        remaining = iter(examples)
        read = [next(remaining) if used else None for used in sheet.used]
        header = _header(sheet)
        files.append(
            SourceFile(
                split,
                header,
                list(sheet.texts),
                list(sheet.labels),
                sheet.separator if sheet.separator in _SEPARATORS else ",",
                [row[: len(header)] for row in sheet.rows],
                [row_of.get(id(example), NOT_STORED) for example in read],
                [example.label if example else "" for example in read],
            )
        )
    return files


def _header(sheet: Sheet) -> list[str]:
    width = min(map(len, sheet.rows))
    if sheet.names:
        return [*sheet.names, *[""] * width][:width]
    known = dict(zip(sheet.texts, ("text", "text_b"), strict=False)) | {sheet.labels[0]: "label"}
    return [known.get(at, f"column {at + 1}") for at in range(width)]


def _as_sheet(examples: Sequence[Example]) -> Sheet:
    """For a format in which an example is no row of a table."""
    first, others = examples[0], list(examples[0].extra)
    names = ["tokens", "tags"] if first.tokens else [*("text", "text_b")[: len(first.texts)], "label"]
    are_lists = any(example.tags for example in examples)

    def cells(example: Example) -> list[str]:
        tokens, tags = (json.dumps(each, ensure_ascii=False) for each in (example.tokens, example.tags))
        own = [*([tokens] if example.tokens else example.texts), tags if are_lists else example.label]
        return [*own, *(example.extra.get(name, "") for name in others)]

    label = len(names) - 1
    return Sheet(
        [*names, *others], list(map(cells, examples)), [True] * len(examples), (*range(label),), (label,), ","
    )
