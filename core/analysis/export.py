"""Examples as a CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Collection, Iterable
from itertools import chain, count
from typing import Any

import numpy as np

from ..scoring import Array
from ..slices import metric_values
from ..slices.column import cells_of, column_names
from ..store.confidence import calibrated_predictions
from ..store.read import Study
from ..store.source import NOT_STORED, read_source
from ..study import NO_FOLD, SPLIT_ORDER
from .browse import View
from .suspects import answers_in, spelt, suspects_of

Columns = dict[str, list[Any]]
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


def examples_csv(view: View, chosen: Array) -> bytes:
    return as_csv(example_columns(view, chosen))


def example_columns(view: View, chosen: Array) -> Columns:
    study, units, gold, examples = view.study, view.units, view.gold, view.units.example[chosen]
    task, texts = study.task, study.texts("test").take(examples)
    columns: Columns = {"example": (examples + 1).tolist()}
    columns["text"] = texts["text"].to_pylist()
    if texts["text_b"].null_count < len(texts):
        columns["text_b"] = texts["text_b"].to_pylist()
    if units.name != "example":
        starts, ends = (each[chosen] - gold.offsets[examples] for each in (units.start, units.end))
        places = zip(texts["words"].to_pylist(), starts, ends, strict=True)
        columns["span"] = [" ".join(words[start:end]) for words, start, end in places]

    def written(values: Array) -> list[str]:
        passages = (each.as_py() for each in study.texts("test")["text_b"])
        return list(task.written(units, gold, values, passages)[chosen])

    def per_unit(extreme: np.ufunc, values: Array) -> Array:
        """A unit of several items takes the highest or the lowest of their values."""
        bounds = np.column_stack([units.start, units.end]).ravel()
        return np.asarray(extreme.reduceat(np.append(values, 0), bounds)[::2][chosen])

    columns["label"] = written(gold.values)
    for key, values in metric_values(study, view.fraction).items():
        columns[key] = per_unit(np.maximum, values).round(6).tolist()
    for key, run in view.runs.items():
        columns[key] = written(study.predicted(run))
    if names := study.dataset.label_names:
        for key in ("label", *view.runs):
            columns[f"{key}_name"] = [names.get(label, label) for label in columns[key]]
    for key, run in view.runs.items():
        if (sure := calibrated_predictions(study, run).confidence) is not None:
            columns[f"{key}_confidence"] = per_unit(np.minimum, sure).round(4).tolist()
    own = {name: cells_of(study, name).take(examples).to_pylist() for name in column_names(study)}
    return columns | apart_from(own, columns)


def all_row_columns(study: Study) -> Columns:
    """Every row of the study in its file's order, with its own columns and the doubt about its label."""
    import pandas as pd

    files = [pd.DataFrame(file.cells, [*file.rows], distinct(file.header)) for file in read_source(study)]
    table = pd.concat(files).fillna("").drop(NOT_STORED, errors="ignore")
    own, rows = {name: table[name].tolist() for name in table.columns}, table.index.tolist()
    suspects = suspects_of(study)
    rank = {row: number for number, row in enumerate(suspects.order.tolist(), 1)}
    suggested = zip(rows, map(spelt, answers_in(study, np.array(rows), suspects.suggested)), strict=True)
    folds = study.fold_of_row().tolist()
    splits = [split for split in SPLIT_ORDER for _ in study.span(split)]
    added: Columns = {
        "split": [splits[row] for row in rows],
        "fold": [None if folds[row] == NO_FOLD else folds[row] for row in rows],
        "suspect_rank": [rank.get(row) for row in rows],
        "suggested_label": [label if row in rank else None for row, label in suggested],
    }
    return apart_from(own, added) | added


def apart_from(own: Columns, ours: Collection[str]) -> Columns:
    """A column of the user's gives way to one of ours of the same name."""
    return dict(zip(distinct([*ours, *own])[len(ours) :], own.values(), strict=True))


def distinct(names: Iterable[str]) -> list[str]:
    seen: dict[str, None] = {}
    for name in names:
        spellings = chain([name], (f"{name} ({n})" for n in count(2)))
        seen[next(each for each in spellings if each not in seen)] = None
    return list(seen)


def as_csv(columns: Columns) -> bytes:
    return csv_of(map(inert, row) for row in chain([columns], zip(*columns.values(), strict=True)))


def csv_of(rows: Iterable[Iterable[object]], separator: str = ",") -> bytes:
    output = io.StringIO()
    csv.writer(output, delimiter=separator).writerows(rows)
    return output.getvalue().encode()


def inert(cell: object) -> object:
    """An apostrophe in front makes a spreadsheet read a would-be formula as text."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
