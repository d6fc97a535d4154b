"""Answering a file's rows: a CSV with its own columns, and where it has labels, each model's score on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...analysis.export import csv_of, inert
from ...analysis.intervals import Estimate, score_draws
from ...corpus import Example
from ...data.options import ReadOptions
from ...data.rows import read_rows
from ...scoring import SCORES
from ...store.read import Study
from ...tasks.answers import Answer
from .live import Prediction, predict_all

BLANK = Answer()  # for a row without text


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
        names = max(added, key=len)
        own = [f"{name} (predicted)" if name in self.header else name for name in names]
        lines: list[Sequence[object]] = [[*self.header, *own]]
        lines += ([*row, *map(cells.get, names)] for row, cells in zip(self.rows, added, strict=True))
        return csv_of(map(inert, line) for line in lines)


def answer_file(
    study: Study, path: Path, options: ReadOptions, keys: Sequence[str], device: str
) -> AnsweredFile:
    rows = read_rows(path, study.task, options)
    asked = {(each.tokens, each.texts): each for each in (*rows.inputs, *rows.labelled) if each}
    found = dict(zip(asked, predict_all(study, [*asked.values()], keys, device), strict=True))
    fresh = None
    if known := rows.labelled:
        answers = [found[each.tokens, each.texts].answers for each in known]
        scores = {key: _score(study, known, [each[key] for each in answers]) for key in keys}
        fresh = FreshScores(rows.label_column, len(known), rows.unknown, scores)
    blank = Prediction("", None, dict.fromkeys(keys, BLANK))
    predictions = [found[each.tokens, each.texts] if each else blank for each in rows.inputs]
    return AnsweredFile(rows.header, rows.cells, predictions, fresh)


def _score(study: Study, examples: Sequence[Example], answers: Sequence[Answer]) -> Estimate:
    task, gold = study.task, study.task.gold_of(examples)
    given = np.concatenate([task.encode(each) for each in map(task.answered, examples, answers)])
    return score_draws(SCORES[study.dataset.score], gold, [given], as_reference=False).estimate()


def _cells(prediction: Prediction) -> dict[str, object]:
    cells: dict[str, object] = {}
    for key, answer in prediction.answers.items():
        if answer == BLANK:
            continue
        cells[key] = answer.value if answer.value is not None else answer.worded({})
        if answer.confidence is not None:
            cells[f"{key}_confidence"] = round(answer.confidence, 4)
    return cells
