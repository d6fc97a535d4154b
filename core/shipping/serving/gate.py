"""Scoring a shipped folder on labelled rows, alone or paired with another, and saying whether it may go out."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...analysis.classes import ClassEstimate, class_estimates
from ...analysis.drift import Drift, drift
from ...analysis.fixed_point import FIXED_SCORES, Target, targets_of
from ...analysis.intervals import Estimate, score_draws
from ...corpus import ScoreName
from ...data.options import ReadOptions
from ...data.rows import read_labelled
from ...errors import DataError, ModelError, Option
from ...scoring import Array, Gold, rows_right
from ...tasks import task_of
from ...tasks.base import Task
from .folder_answers import FolderAnswers, answers_of, with_every_label
from .shipped import Shipped

_FAR_ABOVE = 2  # points between the two intervals
_BEYOND_CHANCE, _WORTH_SAYING = 3, 0.05  # in standard errors, and as a probability


@dataclass(frozen=True)
class Against:
    model: Path
    name: str
    score: Estimate
    lead: Estimate  # of the evaluated model over this one, on the same rows
    misses_target: bool  # the evaluated model's, so that its score does not count


@dataclass(frozen=True)
class Abstentions:
    """In percent."""

    answered: float
    precision: float | None  # of the answers that it gave
    unknown_refused: float | None  # of the rows whose label it lacks, or that are out of scope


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
    targets: list[Target]
    against: Against | None
    rows: int
    label_column: str
    unknown_rows: int  # that have a label which the model lacks; they are scored too
    unknown_labels: dict[str, int]  # with their rows
    abstentions: Abstentions | None
    classes: list[ClassEstimate]
    drift: list[Drift]
    warnings: list[str]


def evaluate(
    model: Shipped,
    file: Path,
    options: ReadOptions,
    other: Shipped | None = None,
    min_score: float | None = None,
    score_name: ScoreName | None = None,
) -> Evaluation:
    own = task_of(model.dataset)
    score_name = score_name or next(name for name in own.scores if not FIXED_SCORES[name].ranks)
    _check_request(own, model, other, min_score, score_name)
    read = read_labelled(file, own, options)
    examples, folders = read.examples, [model, other] if other else [model]
    task, examples, spellings = with_every_label(own, [each.dataset for each in folders], examples)
    known = set(model.dataset.labels)
    unknown = [set(task.labels_of([each])) - known for each in examples]
    # Repeats of a text are no independent draws.
    gold = replace(task.gold_of(examples), groups=np.array([each.content_id for each in examples]))
    answers = [
        answers_of(each, task, examples, spelt) for each, spelt in zip(folders, spellings, strict=True)
    ]
    scored = [each.values if score_name == "answered" else each.with_refusals for each in answers]
    scoring, targets = FIXED_SCORES[score_name], targets_of(model.goal, gold, answers[0].values)
    draws, against = score_draws(scoring, gold, scored[:1], as_reference=False), None
    if other:
        alone, paired = (score_draws(scoring, gold, scored[1:], each) for each in (False, True))
        its_targets = (
            targets_of(model.goal, gold, answers[1].values) if score_name == model.goal.score else []
        )
        misses = any(each.is_missed for each in its_targets)
        against = Against(other.path, other.name, alone.estimate(), (draws - paired).estimate(), misses)
    failures = _failures(scoring.title, draws.value, min_score, against, targets)
    score, promised = draws.estimate(), model.promised if score_name == model.dataset.score else None
    too_good = _too_good("That", model, score_name, score)
    if other and against:
        too_good += _too_good(f"The score of {other.path}", other, score_name, against.score)
    return Evaluation(
        model=model.path,
        name=model.name,
        passed=not failures,
        failures=failures,
        score_name=score_name,
        score=score,
        promised=promised,
        targets=targets,
        against=against,
        rows=len(examples),
        label_column=read.label_column,
        unknown_rows=sum(map(bool, unknown)),
        unknown_labels=dict(Counter(label for row in unknown for label in sorted(row)).most_common()),
        abstentions=_abstentions(gold, answers[0], np.array([*map(bool, unknown)])),
        classes=class_estimates(task, gold, *(each.with_refusals for each in answers)),
        drift=drift(model.profile, examples, answers[0].confidence) if model.profile else [],
        warnings=[*too_good, *_misplaced_confidence(gold, answers[0]), *read.warnings],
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
    scores = [name for name in task.scores if not FIXED_SCORES[name].ranks]
    if score not in scores:
        fix = f"Give one of: {', '.join(scores)}."
        raise DataError(f"does not apply to this model's {task.title}.", fix, what=Option("score", score))
    if other and (other.dataset.kind, other.dataset.target) != (model.dataset.kind, model.dataset.target):
        what = Option("against", str(other.path))
        raise ModelError(f"does another task than {model.path}.", "Give one of the same task.", what=what)


def _too_good(subject: str, model: Shipped, name: ScoreName, score: Estimate) -> list[str]:
    if not model.promised or name != model.dataset.score or score.low <= model.promised.high + _FAR_ABOVE:
        return []
    return [f"{subject} is far above its card. Check that it did not learn from these rows."]


def _misplaced_confidence(gold: Gold, answers: FolderAnswers) -> list[str]:
    if answers.confidence is None or not (given := ~answers.abstains).any():
        return []
    sure, right = answers.confidence[given], rows_right(gold, answers.values)[given]
    error = max(np.sqrt((sure * (1 - sure)).mean()), (sure - right).std()) / np.sqrt(len(sure))
    if abs(sure.mean() - right.mean()) <= max(_BEYOND_CHANCE * error, _WORTH_SAYING):
        return []
    return [
        f"Its confidence does not hold here: it is {sure.mean():.0%} sure on average, and {right.mean():.0%} right."
    ]


def _abstentions(gold: Gold, answers: FolderAnswers, unknown: Array) -> Abstentions | None:
    if not (refused := answers.abstains).any():
        return None

    def percent(flags: Array) -> float | None:
        return 100 * float(flags.mean()) if len(flags) else None

    right, unknown = rows_right(gold, answers.values), unknown | (gold.values == answers.out_of_scope)
    return Abstentions(100 * float(1 - refused.mean()), percent(right[~refused]), percent(refused[unknown]))


def _failures(
    title: str, score: float, min_score: float | None, against: Against | None, targets: Sequence[Target]
) -> list[str]:
    failures = []
    if min_score is not None and round(score, 9) < min_score:
        failures.append(
            f"{title} is {math.floor(100 * score) / 100:g}, under the {min_score:g} that you ask for."
        )
    if against and against.lead.high < 0 and not against.misses_target:
        failures.append(f"It is worse than {against.model}, by more than chance.")
    if min_score is not None or against:  # or else giving up precision would pass for a gain in recall
        missed = (each for each in targets if each.is_missed)
        failures += [
            f"{each.name} is under its target of {each.wanted:g}, by more than chance." for each in missed
        ]
    return failures
