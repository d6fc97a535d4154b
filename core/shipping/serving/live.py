"""A study's saved models answering new text, and the words that drove an answer."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ...analysis.decision import Decision, Terms
from ...analysis.ladder import CASCADE
from ...analysis.operating import Rule
from ...corpus import Example
from ...errors import StudyError
from ...paths import is_bundled
from ...scoring import Array, Predictions
from ...store import parts
from ...store.confidence import calibrated_predictions, calibration_of
from ...store.keys import stored_key
from ...store.notes import kept_terms
from ...store.read import Study
from ...store.sharing import withheld_notice
from ...study import FULL
from ...tasks.base import Answer, Task
from ...tasks.calibration import calibrated, row_confidence
from .saved import open_model, with_models

MOST_OCCLUDED_WORDS = 80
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
    raw: Predictions
    final: Predictions  # calibrated, and at the operating point
    offsets: Array
    answers: list[Answer]


class LiveModel:
    """The first seed's full-size model of one contender. Threads may share it."""

    def __init__(self, study: Study, key: str, device: str) -> None:
        available = with_models(study)
        if is_bundled(study.path) and not available:
            raise StudyError(
                f"{study.path.name} is bundled without its models. Train them with: {study.manifest.commands[0]}"
            )
        if key not in available:
            raise StudyError(
                f"{study.path.name} has no full-size model of '{key}'. "
                f"It has: {', '.join(available) or 'none, until it is finished with all of its training rows'}.",
                withheld_notice(study),
            )
        self._model, self._lock = open_model(study, available[key], device), threading.Lock()
        self.calibration = calibration_of(study, available[key])
        self.rule: Rule | None = None

    def answers(self, examples: Sequence[Example]) -> list[Answer]:
        return [answer for chunk in self.in_chunks(examples) for answer in chunk.answers]

    def in_chunks(self, examples: Sequence[Example]) -> Iterator[Answered]:
        for start in range(0, len(examples), _CHUNK_ROWS):
            yield self._answer([*map(self._model.read, examples[start : start + _CHUNK_ROWS])])

    def explain(self, example: Example) -> Explained:
        """Tags, labels and spans have no one number to trace, so they get no pulls. Nor does a very long text."""
        example = self._model.read(example)
        variants = _each_word_left_out(example) if self._model.task.has_one_label else []
        alone, pulls = self._answer([example]), tuple[float, ...]()
        if variants:
            found, given = self._answer([example, *variants]).final, alone.final.values[0]
            strength = found.values if found.probabilities is None else found.probabilities[:, given]
            pulls = tuple((strength[0] - strength[1:]).tolist())
        return Explained(example, alone.answers[0], alone.final.values, pulls)

    def _answer(self, examples: Sequence[Example]) -> Answered:
        with self._lock:
            task, raw = self._model.task, self._model.predict(examples)
        ruled = self.rule.relabelled(raw, task.outputs) if self.rule else raw
        final, offsets = calibrated(task, self.calibration, examples, ruled), task.offsets(examples)
        answers = [_read(task, each, final, *offsets[at : at + 2]) for at, each in enumerate(examples)]
        for row in np.flatnonzero(self.rule.abstains(final)) if self.rule else ():
            answers[row] = replace(answers[row], label=None, guess=answers[row].label)
        return Answered(raw, final, offsets, answers)


def _read(task: Task, example: Example, found: Predictions, first: int, end: int) -> Answer:
    """From these items."""
    sure = None if found.confidence is None else float(found.confidence[first:end].min())
    return task.answer(example, found.values[first:end], sure)


def as_scored(
    study: Study, row: int, found: Mapping[str, Explained]
) -> tuple[Answer, dict[str, Explained], dict[str, bool]]:
    """For a tested row: its right answer, the answers that were scored, and which of them were wrong.

    A saved model may have learned from the row since. Its weighing of the words stays only where it says the same.
    """
    gold, scored, wrong = study.gold("test"), {}, {}
    items, (example,) = slice(*gold.offsets[row : row + 2]), study.examples(study.rows("test")[row : row + 1])
    for key, live in found.items():
        stored = calibrated_predictions(study, study.runs_at(key, FULL)[0])
        values, answer = stored.values[items], _read(study.task, example, stored, items.start, items.stop)
        holds = np.array_equal(values, live.items) or not study.contender(key).cross_validated
        scored[key] = Explained(example, answer, values, live.pulls if holds else ())
        wrong[key] = bool(study.task.misses(gold, stored.values)[items].any())
    return study.task.answer(example, gold.values[items], None), scored, wrong


def _each_word_left_out(example: Example) -> list[Example]:
    """In the order of the words. A text's only word stays, as no model reads an empty text."""
    texts = dict(zip(("text", "text_b"), map(str.split, example.texts), strict=False))
    if sum(map(len, texts.values())) > MOST_OCCLUDED_WORDS:
        return []
    variants = []
    for field, words in texts.items():
        for at in range(len(words)):
            rest = " ".join(words[:at] + words[at + 1 :] or words)
            variants.append(replace(example, text=rest) if field == "text" else replace(example, text_b=rest))
    return variants


def predict_all(
    study: Study, examples: Sequence[Example], keys: Sequence[str], device: str
) -> list[Prediction]:
    answers = {key: _answers(study, key, examples, device) for key in keys}
    return [
        Prediction(example.text, example.text_b, {key: found[row] for key, found in answers.items()})
        for row, example in enumerate(examples)
    ]


def _answers(study: Study, key: str, examples: Sequence[Example], device: str) -> list[Answer]:
    """As a shipped folder gives them: at the study's operating point, and for a cascade in two stages."""
    goal = kept_terms(study).goal
    has_rule = key == CASCADE or goal.score or goal.refuses
    if not has_rule or key not in (ladder := Decision(study, Terms()).ladder).rungs:
        return LiveModel(study, key, device).answers(examples)
    own, models = ladder.operations(key)[0], [LiveModel(study, part, device) for part in ladder.parts(key)]
    for model, fitted in zip(models, own.calibrations, strict=True):
        model.calibration, model.rule = fitted.for_new_rows, own.rule if own.point else None
    if key != CASCADE:
        return models[0].answers(examples)
    chunks, least = [*models[0].in_chunks(examples)], ladder.rungs[key].hands_on_below or 0
    unsure = [sure < least for chunk in chunks for sure in row_confidence(chunk.raw, chunk.offsets)]
    handed_on = iter(models[1].answers([*compress(examples, unsure)]))
    first = (answer for chunk in chunks for answer in chunk.answers)
    return [next(handed_on) if goes else answer for answer, goes in zip(first, unsure, strict=True)]


def usual_models(study: Study) -> list[str]:
    """The held-out contenders, and the rungs that matter. With no model at all, one that will say why."""
    begun, available = parts.rungs(study), with_models(study)
    rungs = Decision(study, Terms()).few_that_matter(parts.of_rungs(study, begun)) if begun else []
    wanted = dict.fromkeys([*map(stored_key, study.whole.manifest.trained), *rungs])
    return [key for key in wanted if key in available] or [next(iter(wanted), "bert")]
