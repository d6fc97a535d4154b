"""Examples as a CSV that a spreadsheet opens safely."""

import csv
import io
import re

import numpy as np

from ..scoring import Array
from ..slices import metric_values
from .browse import View

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


def examples_csv(view: View, chosen: Array) -> bytes:
    study, units, gold = view.study, view.units, view.gold
    task, texts = study.task, study.texts("test").take(units.example[chosen])
    columns: dict[str, list[object]] = {"example": (units.example[chosen] + 1).tolist()}
    columns["text"] = texts["text"].to_pylist()
    if texts["text_b"].null_count < len(texts):
        columns["text_b"] = texts["text_b"].to_pylist()
    if units.name != "example":
        first = gold.offsets[units.example[chosen]]
        places = zip(
            texts["words"].to_pylist(), units.start[chosen] - first, units.end[chosen] - first, strict=True
        )
        columns["span"] = [" ".join(words[start:end]) for words, start, end in places]
    columns["label"] = task.written(units, gold, gold.values)[chosen].tolist()
    for key, values in metric_values(study, view.fraction).items():
        # A unit of several tokens takes the value of its highest.
        bounds = np.column_stack([units.start, units.end]).ravel()
        columns[key] = np.maximum.reduceat(np.append(values, 0), bounds)[::2][chosen].round(6).tolist()
    for key, run in view.runs.items():
        columns[key] = task.written(units, gold, study.predicted(run))[chosen].tolist()
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(columns)
    writer.writerows(map(inert, row) for row in zip(*columns.values(), strict=True))
    return output.getvalue().encode()


def inert(cell: object) -> object:
    """An apostrophe in front makes a spreadsheet read a would-be formula as text."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
