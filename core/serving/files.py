"""Answering a file's rows: a CSV with its own columns, and where it has labels, each model's score on them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..analysis.export import csv_of, inert
from ..analysis.intervals import Estimate, score_draws
from ..corpus import Example, Kind
from ..data import names
from ..data.formats.detect import read_table
from ..data.options import ReadOptions
from ..data.split_file import read_train
from ..data.tables.labels import label_key
from ..data.tagging.tagged_columns import TaggedColumns
from ..data.unlabelled import as_example, read_inputs
from ..errors import DataError
from ..scoring import SCORES
from ..store.read import Study
from ..tasks.base import Answer, Task
from .live import Prediction, predict_all


@dataclass(frozen=True)
class FreshScores:
    column: str  # that held the labels
    rows: int
    unknown_rows: int  # left out, as the study lacks their label
    scores: dict[str, Estimate]  # by contender


@dataclass(frozen=True)
class AnsweredFile:
    header: list[str]
    rows: list[list[str]]  # the file's own cells
    predictions: list[Prediction]
    fresh: FreshScores | None

    def as_csv(self) -> bytes:
        added = [_cells(each) for each in self.predictions]
        own = [f"{name} (predicted)" if name in self.header else name for name in (added[0] if added else ())]
        lines: list[Sequence[object]] = [[*self.header, *own]]
        lines += ([*row, *cells.values()] for row, cells in zip(self.rows, added, strict=True))
        return csv_of(map(inert, line) for line in lines)


def answer_file(
    study: Study, path: Path, options: ReadOptions, keys: Sequence[str], device: str
) -> AnsweredFile:
    column, labelled = _labelled(study, path, options)
    try:
        inputs = read_inputs(path, study.dataset.kind, options)
    except DataError:
        if not (labelled and study.task.per_word):
            raise
        # A file with a word on each line.
        examples, header, rows = (
            labelled,
            ["text", "tags"],
            [[each.text, " ".join(each.tags)] for each in labelled],
        )
    else:
        kind: Kind = "pair" if study.dataset.kind == "pair" else "sentence"
        examples = [as_example(given, kind, f"Input {number}") for number, given in enumerate(inputs, 1)]
        header, rows = own_columns(path, options, examples)
    known = _with_known_labels(study.task, labelled)
    is_scored = 2 * len(known) > len(
        labelled
    )  # or else that column is something other than this study's label
    if options.label and not is_scored:
        raise DataError(
            f"Most labels in {column} are not this study's.", "Spell them as its training data does."
        )
    asked = {_input(each): each for each in (*examples, *(known if is_scored else ()))}
    found = dict(zip(asked, predict_all(study, [*asked.values()], keys, device), strict=True))
    fresh = None
    if is_scored:
        answers = [found[_input(each)].answers for each in known]
        scores = {key: _score(study, known, [each[key] for each in answers]) for key in keys}
        fresh = FreshScores(column, len(known), len(labelled) - len(known), scores)
    predictions = [replace(found[_input(each)], text=each.text, text_b=each.text_b) for each in examples]
    return AnsweredFile(header, rows, predictions, fresh)


def _input(example: Example) -> tuple[object, ...]:
    return example.tokens, *map(str.strip, example.texts)


def _labelled(study: Study, path: Path, options: ReadOptions) -> tuple[str, list[Example]]:
    """The label column's name, and the rows that have a label. A file need have none, unless one is named."""
    try:
        read = read_train(path, replace(options, task=study.dataset.kind, target=study.dataset.target), {})
    except DataError:
        if options.label:
            raise
        return "", []
    column = read.columns.tags if isinstance(read.columns, TaggedColumns) else read.columns.label
    # Any column of numbers would pass for a regression's labels.
    is_label = (
        study.task.classifies or options.label or names.name_key(read.table.name(column)) in names.TARGETS
    )
    return read.table.shown(column), read.examples if is_label else []


def own_columns(
    path: Path, options: ReadOptions, examples: Sequence[Example]
) -> tuple[list[str], list[list[str]]]:
    with suppress(DataError):  # plain lines are no table
        table = read_table(path, options, {})
        if table.width > 1 and len(table.rows) == len(examples):
            width = max(map(len, table.rows))
            header = [*map(table.name, range(table.width)), *[""] * (width - table.width)]
            return header, [row + [""] * (width - len(row)) for row in table.rows]
    return ["text"], [[each.text] for each in examples]


def _with_known_labels(task: Task, examples: Sequence[Example]) -> list[Example]:
    if not task.classifies:
        return [*examples]
    own = zip((*task.label_names, *task.dataset.labels), 2 * task.dataset.labels, strict=True)
    spelling, known = {label_key(name): label for name, label in own}, []
    for example in examples:
        with suppress(KeyError):
            known.append(task.respelt(example, lambda label: spelling[label_key(label)]))
    return known


def _score(study: Study, examples: Sequence[Example], answers: Sequence[Answer]) -> Estimate:
    task, gold = study.task, study.task.gold_of(examples)
    given = np.concatenate([task.encode(each) for each in map(task.answered, examples, answers)])
    return score_draws(SCORES[study.dataset.score], gold, [given], as_reference=False).estimate()


def _cells(prediction: Prediction) -> dict[str, object]:
    cells: dict[str, object] = {}
    for key, answer in prediction.answers.items():
        cells[key] = answer.value if answer.value is not None else answer.worded({})
        if answer.confidence is not None:
            cells[f"{key}_confidence"] = round(answer.confidence, 4)
    return cells
