"""A study's saved models answering new text, and the words that drove an answer."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import compress, pairwise

import numpy as np

from ...analysis.decision import Decision, Terms
from ...analysis.ladder import CASCADE, Ladder
from ...analysis.operating import Rule
from ...corpus import Example
from ...errors import StudyError
from ...models.contenders.base import Model
from ...scoring import NO_ANSWER, Array, Predictions
from ...store import parts
from ...store.confidence import calibrated_predictions, calibration_of
from ...store.keys import stored_key
from ...store.notes import kept_terms
from ...store.read import Study
from ...store.sharing import withheld_notice
from ...study import FULL
from ...tasks.answers import Answer
from ...tasks.base import Task
from ...tasks.calibration import Calibration, calibrated
from .saved import open_model, require_trained, with_models

_CHUNK_ROWS = 1024


@dataclass(frozen=True)
class Prediction:
    text: str
    text_b: str | None
    answers: dict[str, Answer]  # by contender


@dataclass(frozen=True)
class Explained:
    example: Example  # with its words as the model read them
    answer: Answer
    items: Array  # the answer as the study stores it
    pulls: tuple[float, ...]  # per word, how far the answer's probability or value falls without it


@dataclass(frozen=True)
class Answered:
    """One row."""

    answer: Answer
    raw: Predictions
    final: Predictions  # calibrated, and at the operating point
    handed_on: bool = False  # to a cascade's second model


class CalibratedModel:
    """Threads may share it."""

    def __init__(self, model: Model, calibration: Calibration | None, rule: Rule | None = None) -> None:
        self.model, self.calibration, self.rule = model, calibration, rule
        self._lock = threading.Lock()

    def answered(self, examples: Sequence[Example]) -> Iterator[Answered]:
        task, rule = self.model.task, self.rule
        for start in range(0, len(examples), _CHUNK_ROWS):
            chunk = [*map(self.model.read, examples[start : start + _CHUNK_ROWS])]
            with self._lock:
                raw = self.model.predict(chunk)
            ruled = rule.relabelled(raw, task.outputs) if rule else raw
            final = calibrated(task, self.calibration, chunk, ruled)
            for example, (first, end) in zip(chunk, pairwise(task.offsets(chunk)), strict=True):
                own = final.take(items := np.arange(first, end))
                answer = _answer(task, example, own)
                if rule and rule.abstains(own).all():
                    answer = replace(answer, label=None, guess=answer.label)
                yield Answered(answer, raw.take(items), own)


class LiveModel(CalibratedModel):
    """The first seed's full-size model of one contender."""

    def __init__(self, study: Study, key: str, device: str) -> None:
        require_trained(study)
        if key not in (saved := with_models(study)):
            raise StudyError(
                f"{study.path.name} has no full-size model of '{key}'. "
                f"It has: {', '.join(saved) or 'none, until it is finished with all of its training rows'}.",
                withheld_notice(study),
            )
        super().__init__(open_model(study, saved[key], device), calibration_of(study, saved[key]))

    def explain(self, example: Example) -> Explained:
        example = self.model.read(example)
        (alone,) = self.answered([example])
        pulls = self.model.task.pulls(
            example, alone.final.values, lambda rows: [each.final for each in self.answered(rows)]
        )
        return Explained(example, alone.answer, alone.final.values, pulls)


def in_stages(
    stages: Sequence[CalibratedModel], hands_on_below: float, examples: Sequence[Example]
) -> Iterable[Answered]:
    """By one model, or by a cascade's two."""
    if len(stages) == 1:
        return stages[0].answered(examples)
    first = list(stages[0].answered(examples))
    unsure = [(_confidence(each.raw) or 0) < hands_on_below for each in first]
    second = (replace(each, handed_on=True) for each in stages[1].answered([*compress(examples, unsure)]))
    return [next(second) if goes_on else own for own, goes_on in zip(first, unsure, strict=True)]


def _confidence(row: Predictions) -> float | None:
    """That of its least certain item."""
    return None if row.confidence is None else float(row.confidence.min())


def _answer(task: Task, example: Example, row: Predictions) -> Answer:
    return task.answer(example, row.values, _confidence(row))


def as_scored(
    study: Study, row: int, found: Mapping[str, Explained]
) -> tuple[Answer, dict[str, Explained], dict[str, bool]]:
    """For a tested row: its right answer, the answers that were scored, and which of them were wrong.

    A saved model may have learned from the row since. Its weighing of the words stays only where it says the same.
    """
    gold, scored, wrong = study.gold("test"), {}, {}
    items, (example,) = gold.items_of(np.array([row])), study.examples(study.rows("test")[row : row + 1])
    for key, live in found.items():
        stored = calibrated_predictions(study, study.runs_at(key, FULL)[0])
        values, answer = stored.values[items], _answer(study.task, example, stored.take(items))
        holds = np.array_equal(values, live.items) or not study.contender(key).cross_validated
        scored[key] = Explained(example, answer, values, live.pulls if holds else ())
        wrong[key] = bool(study.task.misses(gold, stored.values)[items].any())
    return study.task.answer(example, gold.values[items], None), scored, wrong


def predict_all(
    study: Study, examples: Sequence[Example], keys: Sequence[str], device: str
) -> list[Prediction]:
    answers = {key: [each.answer for each in _as_shipped(study, key, examples, device)] for key in keys}
    return [
        Prediction(example.text, example.text_b, {key: found[row] for key, found in answers.items()})
        for row, example in enumerate(examples)
    ]


def _as_shipped(study: Study, key: str, examples: Sequence[Example], device: str) -> Iterable[Answered]:
    """At the study's operating point, and for a cascade in two stages."""
    goal = kept_terms(study).goal
    has_rule = key == CASCADE or goal.score or goal.refuses
    if not has_rule or key not in (ladder := Decision(study, Terms()).ladder).rungs:
        return LiveModel(study, key, device).answered(examples)
    return _by_rule(ladder, key, [LiveModel(study, part, device) for part in ladder.parts(key)], examples)


def _by_rule(
    ladder: Ladder, key: str, models: Sequence[LiveModel], examples: Sequence[Example]
) -> Iterable[Answered]:
    own, stages = ladder.operations(key)[0], [*map(copy, models)]
    for stage, fitted in zip(stages, own.calibrations, strict=True):
        stage.calibration, stage.rule = fitted.for_new_rows, own.rule if own.point else None
    return in_stages(stages, ladder.rungs[key].hands_on_below or 0, examples)


def as_recommended(
    decision: Decision, models: Mapping[str, LiveModel], example: Example, row: int | None
) -> tuple[Answer, bool] | None:
    """What a recommended cascade or operating point makes of its `models`' answers, and whether it hands the text on.

    One of the study's rows gets the answer that was scored. None where there is no such rule, or no such answer.
    """
    ladder, key = decision.ladder, decision.recommendation.embedding
    if not key or not (ladder.rungs[key].parts or ladder.rungs[key].point) or {*decision.chosen} - {*models}:
        return None
    if row is None:
        (found,) = _by_rule(ladder, key, [models[part] for part in decision.chosen], [example])
        return found.answer, found.handed_on
    view, own = ladder.views[key], ladder.operations(key)[0]
    if not len(at := np.flatnonzero(view.rows("test") == row)):
        return None
    items = view.gold("test").items_of(at)
    answer = _answer(view.task, view.examples(np.array([row]))[0], own.calibrated.take(items))
    if view.goal.abstains and own.answers[items[0]] == NO_ANSWER:
        answer = replace(answer, label=None, guess=answer.label)
    return answer, bool(own.hands_on[at[0]])


def usual_models(study: Study) -> list[str]:
    """The held-out contenders, the rungs that matter and a recommended cascade. With none, one that will say why."""
    begun, available = parts.rungs(study), with_models(study)
    decision = Decision(study, Terms())
    rungs = decision.few_that_matter(parts.of_rungs(study, begun)) if begun else []
    wanted = dict.fromkeys([*map(stored_key, study.whole.manifest.trained), *rungs])
    cascade = [CASCADE] * (len(decision.chosen) > 1 and {*decision.chosen} <= available.keys())
    return [*filter(available.__contains__, wanted), *cascade] or [next(iter(wanted), "bert")]
