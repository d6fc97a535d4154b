"""A study's saved models answering new text, and the words that drove an answer."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise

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
        read = [self._model.read(example) for example in examples]
        chunks = (read[start : start + _CHUNK_ROWS] for start in range(0, len(read), _CHUNK_ROWS))
        return [answer for chunk in chunks for answer in self._answers(chunk)]

    def is_unsure(self, examples: Sequence[Example], threshold: float) -> Array:
        """By its confidence before that is calibrated."""
        read = [self._model.read(example) for example in examples]
        with self._lock:
            return row_confidence(self._model.predict(read), self._model.task.offsets(read)) < threshold

    def explain(self, example: Example) -> Explained:
        """Tags, labels and spans have no one number to trace, so they get no pulls. Nor does a very long text."""
        example = self._model.read(example)
        variants = _each_word_left_out(example) if self._model.task.is_traceable else []
        alone = self._predict([example])
        found = self._predict([example, *variants]) if variants else alone
        strength: Array = (
            found.values if found.probabilities is None else found.probabilities[:, alone.values[0]]
        )
        pulls = tuple((strength[0] - strength[1:]).tolist()) if variants else ()
        return Explained(example, read_answers(self._model.task, [example], alone)[0], alone.values, pulls)

    def _predict(self, examples: Sequence[Example]) -> Predictions:
        with self._lock:
            task, found = self._model.task, self._model.predict(examples)
        found = self.rule.relabelled(found, task.outputs) if self.rule else found
        return calibrated(task, self.calibration, examples, found)

    def _answers(self, examples: Sequence[Example]) -> list[Answer]:
        found = self._predict(examples)
        answers = read_answers(self._model.task, examples, found)
        for row in np.flatnonzero(self.rule.abstains(found)) if self.rule else ():
            answers[row] = replace(answers[row], label=None, guess=answers[row].label)
        return answers


def read_answers(task: Task, examples: Sequence[Example], found: Predictions) -> list[Answer]:
    return [
        task.answer(
            example,
            found.values[first:end],
            None if found.confidence is None else float(found.confidence[first:end].min()),
        )
        for example, (first, end) in zip(examples, pairwise(task.offsets(examples)), strict=True)
    ]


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
        values, sure = stored.values[items], stored.confidence
        answer = study.task.answer(example, values, None if sure is None else float(sure[items].min()))
        pulls = (
            live.pulls
            if np.array_equal(values, live.items) or not study.contender(key).cross_validated
            else ()
        )
        scored[key] = Explained(example, answer, values, pulls)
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
    first, second = models
    unsure = first.is_unsure(examples, ladder.rungs[key].hands_on_below or 0)
    handed_on = iter(second.answers([*compress(examples, unsure)]))
    return [
        next(handed_on) if goes else own for own, goes in zip(first.answers(examples), unsure, strict=True)
    ]


def usual_models(study: Study) -> list[str]:
    """The held-out contenders, and the rungs that matter. With no model at all, one that will say why."""
    begun, available = parts.rungs(study), with_models(study)
    rungs = Decision(study, Terms()).few_that_matter(parts.of_rungs(study, begun)) if begun else []
    wanted = dict.fromkeys([*map(stored_key, study.whole.manifest.trained), *rungs])
    return [key for key in wanted if key in available] or [next(iter(wanted), "bert")]
