"""Answering a file's rows: a CSV with its own columns, and where it has labels, each model's score on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...analysis.export import csv_of, inert
from ...analysis.fixed_point import FIXED_SCORES, Target, targets_of
from ...analysis.intervals import Estimate, score_draws
from ...corpus import Example, ScoreName
from ...data.options import ReadOptions
from ...data.rows import Rows, read_rows
from ...goal import Goal
from ...scoring import NO_ANSWER
from ...store.notes import kept_terms
from ...store.read import Study
from ...tasks.answers import Answer
from ...tasks.base import Task
from ...tasks.goals import aimed
from .live import Prediction, predict_all
from .saved import with_models

BLANK = Answer()  # for a row without text


@dataclass(frozen=True)
class FreshScores:
    column: str  # that held the labels
    rows: int
    unknown_rows: int  # left out, as the study lacks their label
    own_rows: int  # left out, as a model may have learned from them
    score: ScoreName  # at the study's operating point, where it has one
    scores: dict[str, Estimate]  # by contender
    targets: dict[str, list[Target]]  # likewise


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
    fresh = _scored(study, rows, keys, found) if rows.labelled else None
    blank = Prediction("", None, dict.fromkeys(keys, BLANK))
    predictions = [found[each.tokens, each.texts] if each else blank for each in rows.inputs]
    return AnsweredFile(rows.header, rows.cells, predictions, fresh)


def _scored(study: Study, rows: Rows, keys: Sequence[str], found: Mapping[Any, Prediction]) -> FreshScores:
    goal, learned, scores, targets = kept_terms(study).goal, _learned(study, keys), {}, {}
    new = [each for each in rows.labelled if each.content_id not in learned]
    score = goal.score or study.dataset.score
    if new:
        gold = aimed(study.task.gold_of(new), study.dataset.labels, goal)
        for key in keys:
            answers = (found[each.tokens, each.texts].answers[key] for each in new)
            given = np.concatenate([*map(partial(_values, study.task, goal), new, answers)])
            scores[key] = score_draws(FIXED_SCORES[score], gold, [given], as_reference=False).estimate()
            targets[key] = targets_of(goal, gold, given)
    own = len(rows.labelled) - len(new)
    return FreshScores(rows.label_column, len(new), rows.unknown, own, score, scores, targets)


def _learned(study: Study, keys: Sequence[str]) -> set[str]:
    """The paper's heads never see the test rows, and the other models are refitted on them."""
    heads = {each.key for each in with_models(study).values() if not each.cross_validated}
    return {*study.content_ids()[: study.span("test").start if heads.issuperset(keys) else None]}


def _values(task: Task, goal: Goal, example: Example, answer: Answer) -> Sequence[float]:
    """A refusal is the out-of-scope class, unless a target counts the answers."""
    if answer.guess is None:
        return task.encode(task.answered(example, answer))
    return [NO_ANSWER if goal.score else task.dataset.labels.index(goal.out_of_scope)]


def _cells(prediction: Prediction) -> dict[str, object]:
    cells: dict[str, object] = {}
    for key, answer in prediction.answers.items():
        if answer == BLANK:
            continue
        cells[key] = answer.value if answer.value is not None else answer.worded({})
        if answer.confidence is not None:
            cells[f"{key}_confidence"] = round(answer.confidence, 4)
    return cells
