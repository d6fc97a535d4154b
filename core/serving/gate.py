"""Scoring a shipped folder on labelled rows, alone or paired with another, and saying whether it may go out."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.class_intervals import ClassEstimate, class_estimates
from ..analysis.drift import Drift, drift
from ..analysis.intervals import Estimate, score_draws
from ..corpus import Example, ScoreName
from ..data.options import ReadOptions
from ..data.rows import read_labelled, spelling_of
from ..data.tables.labels import label_key
from ..errors import DataError, ModelError, Option
from ..scoring import SCORES, Array, Gold, Score, rows_right
from ..study import Dataset
from ..tasks import task_of
from ..tasks.base import Task
from .folders import run_folder
from .shipped import Shipped

_ABSTAINED = ""  # as a class; no file can spell it


@dataclass(frozen=True)
class Against:
    model: Path
    name: str
    score: Estimate
    lead: Estimate  # of the evaluated model over this one, on the same rows


@dataclass(frozen=True)
class Abstentions:
    """In percent."""

    answered: float
    precision: float | None  # of the answers that it gave
    unknown_refused: float | None  # of the rows whose label it lacks


@dataclass(frozen=True)
class Evaluation:
    """Scores are in points, with 95% intervals."""

    model: Path
    name: str
    passed: bool
    failures: list[str]
    score_name: ScoreName
    score: Estimate
    promised: Estimate | None  # by its card
    against: Against | None
    rows: int
    label_column: str
    unknown_rows: int  # that have a label which the model lacks; they are scored too
    unknown_labels: dict[str, int]  # with their rows
    abstentions: Abstentions | None
    classes: list[ClassEstimate]
    drift: list[Drift]
    warnings: list[str]  # from reading the file


def evaluate(
    model: Shipped,
    file: Path,
    options: ReadOptions,
    other: Shipped | None = None,
    min_score: float | None = None,
    score_name: ScoreName | None = None,
) -> Evaluation:
    own = task_of(model.dataset)
    score_name = score_name or model.dataset.score
    _check_request(own, model, other, min_score, score_name)
    read = read_labelled(file, own, options)
    examples, folders = read.examples, [model, other] if other else [model]
    task, examples, spellings = _with_every_label(own, [each.dataset for each in folders], examples)
    known = set(model.dataset.labels)
    unknown = [set(task.labels_of([each])) - known for each in examples]
    # Repeats of a text are no independent draws.
    gold = replace(task.gold_of(examples), groups=np.array([each.content_id for each in examples]))
    answers = [run_folder(each.path, examples).answers for each in folders]
    values = [_values(task, examples, *pair) for pair in zip(answers, spellings, strict=True)]

    scoring = _without_abstentions(SCORES[score_name], task)
    draws, against = score_draws(scoring, gold, values[:1], as_reference=False), None
    if other:
        alone, paired = (score_draws(scoring, gold, values[1:], each) for each in (False, True))
        against = Against(other.path, other.name, alone.estimate(), (draws - paired).estimate())
    failures = _failures(scoring.title, draws.value, min_score, against)
    confidence = np.array([each["confidence"] for each in answers[0]]) if task.classifies else None
    return Evaluation(
        model=model.path,
        name=model.name,
        passed=not failures,
        failures=failures,
        score_name=score_name,
        score=draws.estimate(),
        promised=model.promised if score_name == model.dataset.score else None,
        against=against,
        rows=len(examples),
        label_column=read.label_column,
        unknown_rows=sum(map(bool, unknown)),
        unknown_labels=dict(Counter(label for row in unknown for label in sorted(row)).most_common()),
        abstentions=_abstentions(gold, values[0], answers[0], np.array([*map(bool, unknown)])),
        classes=[each for each in class_estimates(task, gold, *values) if each.label != _ABSTAINED],
        drift=drift(model.profile, examples, confidence) if model.profile else [],
        warnings=read.warnings,
    )


def _check_request(
    task: Task, model: Shipped, other: Shipped | None, min_score: float | None, score: ScoreName
) -> None:
    if min_score is not None and not (math.isfinite(min_score) and abs(min_score) <= 100):
        what = Option("min_score", f"{min_score:g}")
        raise DataError("is out of range.", "Give points, up to 100.", what=what)
    if min_score is not None and 0 < min_score < 1:  # as a share, it would pass every model
        what = Option("min_score", f"{min_score:g}")
        raise DataError("is under one point.", f"For {min_score:.0%}, give {100 * min_score:g}.", what=what)
    if score not in task.scores:
        fix = f"Give one of: {', '.join(task.scores)}."
        raise DataError(f"does not apply to this model's {task.title}.", fix, what=Option("score", score))
    if other and (other.dataset.kind, other.dataset.target) != (model.dataset.kind, model.dataset.target):
        what = Option("against", str(other.path))
        raise ModelError(f"does another task than {model.path}.", "Give one of the same task.", what=what)


def _with_every_label(
    task: Task, datasets: Sequence[Dataset], examples: Sequence[Example]
) -> tuple[Task, list[Example], list[dict[str, str]]]:
    """The task with the other folder's labels and the file's, the rows as it spells them, and each folder's labels."""
    spelling, of_folders = spelling_of(task), [{label: label for label in task.dataset.labels}]

    def spelt(label: str) -> str:
        return spelling.setdefault(label_key(label), label)

    for other in datasets[1:]:
        # Two folders may number their classes differently, so names come first.
        names = {
            label: name
            for label, name in other.label_names.items()
            if task.dataset.label_names or label_key(name) in spelling
        }
        of_folders.append({label: spelt(names.get(label, label)) for label in other.labels})
        for label, here in of_folders[-1].items():
            spelling.setdefault(label_key(label), here)
    if not task.dataset.labels:
        return task, list(examples), of_folders
    examples = [task.respelt(each, spelt) for each in examples]
    labels = dict.fromkeys([*task.dataset.labels, *spelling.values(), *[_ABSTAINED] * task.one_class])
    return task_of(task.dataset.model_copy(update={"labels": tuple(labels)})), examples, of_folders


def _values(
    task: Task, examples: Sequence[Example], answers: Sequence[dict[str, Any]], spelling: Mapping[str, str]
) -> Array:
    if not task.dataset.labels:
        return np.concatenate([task.from_shipped(answer) for answer in answers])
    spelling, rows = {**spelling, _ABSTAINED: _ABSTAINED}, []
    for example, answer in zip(examples, answers, strict=True):
        tags = _tags_of_tokens(example.tokens, answer) if task.per_word else answer.get("labels") or ()
        said = Example("", answer.get("label") or _ABSTAINED, tags=tuple(tags))
        rows.append(task.encode(task.respelt(said, spelling.__getitem__)))
    return np.concatenate(rows)


def _tags_of_tokens(tokens: Sequence[str], answer: Mapping[str, Any]) -> list[str]:
    """A folder may cut a token into letters. The token then has its first letter's tag."""

    def starts(words: Sequence[str]) -> list[int]:
        return [*accumulate((len("".join(word.split())) for word in words[:-1]), initial=0)]

    places = np.searchsorted(starts(answer["words"]), starts(tokens), side="right") - 1
    return [answer["tags"][at] for at in places]


def _without_abstentions(score: Score, task: Task) -> Score:
    """An abstention misses its row's class, and is no class of its own for macro-F1."""
    if not task.one_class:
        return score
    return replace(score, tally=lambda gold, given, groups: score.tally(gold, given, groups)[..., :-1])


def _abstentions(
    gold: Gold, values: Array, answers: Sequence[dict[str, Any]], unknown: Array
) -> Abstentions | None:
    refused = np.array([answer.get("label", _ABSTAINED) is None for answer in answers])
    if not refused.any():
        return None

    def percent(flags: Array) -> float | None:
        return 100 * float(flags.mean()) if len(flags) else None

    right = rows_right(gold, values)
    return Abstentions(100 * float(1 - refused.mean()), percent(right[~refused]), percent(refused[unknown]))


def _failures(title: str, score: float, min_score: float | None, against: Against | None) -> list[str]:
    failures = []
    if min_score is not None and round(score, 9) < min_score:
        failures.append(
            f"{title} is {math.floor(100 * score) / 100:g}, under the {min_score:g} that you ask for."
        )
    if against and against.lead.high < 0:
        failures.append(f"It is worse than {against.model}, by more than chance.")
    return failures
