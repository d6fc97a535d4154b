"""Answering a file's rows: a CSV with its own columns, and where it has labels, each model's score on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from ...scoring import NO_ANSWER, Array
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
    heads = {each.key for each in with_models(study).values() if not each.cross_validated}
    learned = (
        study.span("test").start if heads.issuperset(keys) else None
    )  # the others are refitted on every row
    goal, own = kept_terms(study).goal, {*study.content_ids()[:learned]}
    new, score = (
        [each for each in rows.labelled if each.content_id not in own],
        goal.score or study.dataset.score,
    )
    fresh = FreshScores(
        rows.label_column, len(new), rows.unknown, len(rows.labelled) - len(new), score, {}, {}
    )
    gold = aimed(study.task.gold_of(new or rows.labelled), study.dataset.labels, goal)
    for key in keys if new else ():
        given = _values(study.task, goal, new, [found[each.tokens, each.texts].answers[key] for each in new])
        fresh.scores[key] = score_draws(FIXED_SCORES[score], gold, [given], as_reference=False).estimate()
        fresh.targets[key] = targets_of(goal, gold, given)
    return fresh


def _values(task: Task, goal: Goal, examples: Sequence[Example], answers: Sequence[Answer]) -> Array:
    """A refusal is the out-of-scope class where no target counts the answers."""
    refusal = NO_ANSWER if goal.score or not goal.refuses else task.dataset.labels.index(goal.out_of_scope)
    pairs = zip(examples, answers, strict=True)
    return np.concatenate(
        [[refusal] if said.guess else task.encode(task.answered(row, said)) for row, said in pairs]
    )


def _cells(prediction: Prediction) -> dict[str, object]:
    cells: dict[str, object] = {}
    for key, answer in prediction.answers.items():
        if answer == BLANK:
            continue
        cells[key] = answer.value if answer.value is not None else answer.worded({})
        if answer.confidence is not None:
            cells[f"{key}_confidence"] = round(answer.confidence, 4)
    return cells
