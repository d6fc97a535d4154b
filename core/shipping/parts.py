"""What goes into a folder: one model or the middle way's two, each made ready, and the evidence for them."""

import logging
from dataclasses import dataclass

import numpy as np

from ..analysis.answer import not_shippable
from ..analysis.decision import Decision
from ..analysis.intervals import Estimate, score_draws
from ..data.wording import quoted
from ..errors import Option, StudyError, use
from ..paths import is_bundled
from ..scoring import SCORES, Array, Predictions
from ..serving.saved import model_file, saved_model, with_shared_abbreviations
from ..store.confidence import calibrated_predictions, calibration_of
from ..store.models import SavedModel
from ..store.read import Study
from ..study import FULL, Limits
from ..tasks.calibration import Calibration, row_confidence
from ..training.tuning import refitted
from .precision import Int8Trial, try_int8
from .rare_words import Tested, holds_rare_words, trained_again
from .refit import Refit

log = logging.getLogger("worthit")

MIDDLE_WAY = "middle-way"


@dataclass(frozen=True)
class Part:
    name: str
    saved: SavedModel
    rows_learned: int
    calibration: Calibration | None
    int8_trial: Int8Trial | None
    answers: Predictions  # on the tested rows
    is_retrained: bool  # since the stored model held rare words


@dataclass(frozen=True)
class Shipment:
    name: str
    parts: list[Part]
    hands_on_below: float  # the first part's confidence, under which the second answers
    tested: Study  # the view whose test rows gave the score
    score: Estimate
    answers: Predictions
    share_handed_on: float = 0.0


def prepare(decision: Decision, key: str | None) -> Shipment:
    ladder, key = decision.ladder, key or decision.recommendation.shippable
    if (advice := decision.recommendation).embedding not in (None, advice.shippable):
        log.warning("%s", not_shippable(ladder, advice.embedding or "", advice.shippable))
    cascade = decision.cascade if key == MIDDLE_WAY else None
    keys = [cascade.cheap, cascade.contextual] if cascade else [key or ""]
    _require_shippable(decision, key, keys)
    tested = (
        decision.study.view(map(decision.study.contender, keys), "test") if cascade else ladder.home[keys[0]]
    )
    gold, parts = tested.gold("test"), [_part(decision, each, tested) for each in keys]

    def score_of(answers: Predictions) -> Estimate:
        return score_draws(SCORES[decision.score], gold, [answers.values], as_reference=False).estimate()

    if cascade is None:
        rung, (part,) = ladder.rungs[keys[0]], parts
        score = score_of(part.answers) if part.is_retrained else Estimate(rung.score, rung.low, rung.high)
        return Shipment(part.name, parts, 0.0, tested, score, part.answers)
    threshold = min(cascade.chosen.threshold, 2.0)  # JSON has no infinity
    goes_on = row_confidence(parts[0].answers, gold.offsets) < threshold
    answers = handed_on(parts[0].answers, parts[1].answers, goes_on[gold.example_of_item])
    name = f"{parts[0].name} first, and {parts[1].name} when it is unsure"
    return Shipment(name, parts, threshold, tested, score_of(answers), answers, float(goes_on.mean()))


def handed_on(first: Predictions, second: Predictions, items: Array) -> Predictions:
    assert first.confidence is not None and second.confidence is not None
    return Predictions(
        np.where(items, second.values, first.values), np.where(items, second.confidence, first.confidence)
    )


def _require_shippable(decision: Decision, asked: str | None, keys: list[str]) -> None:
    study, ladder = decision.study.whole, decision.ladder
    ready = [key for key in ladder.rungs if model_file(study, ladder.contenders[key]).exists()]
    if not ready and is_bundled(study.path):
        raise StudyError(
            f"{study.path.name} is bundled without its models.",
            f"Train them with: {study.manifest.commands[0]}",
        )
    if not ready or ladder.fraction != FULL:
        raise StudyError(
            f"{study.path} has no full-size model to ship.",
            "Finish it, with 1 among its ",
            Option("fractions"),
            ".",
        )
    study.require_text()
    if not set(keys) <= set(ready):
        offered = ", ".join([*ready, MIDDLE_WAY] if decision.cascade else ready)
        if asked is None:
            advice: list[str | Option] = ["To ship one anyway, ", use("model"), f": {offered}."]
            if decision.recommendation.budget != Limits():
                advice += [
                    " It must fit the budget, which ",
                    Option("max_ms"),
                    " and ",
                    Option("max_mb"),
                    " raise.",
                ]
            raise StudyError(decision.recommendation.reason, *advice)
        raise StudyError(
            "is your own model, which worthit cannot ship."
            if asked in ladder.keys("given")
            else "is not a finished model of this study.",
            f"Give one of: {offered}.",
            what=Option("model", quoted(asked)),
        )


def _part(decision: Decision, key: str, tested: Study) -> Part:
    study, contender, run = tested.whole, decision.ladder.contenders[key], tested.runs_at(key, FULL)[0]
    log.info("Preparing %s", contender.name)
    stored = saved_model(study, contender)
    if is_retrained := holds_rare_words(stored):
        log.info("Training it again without the words that stand in only a row or two")
        own = trained_again(study, stored, tested.rows("test"))
    else:
        own = Tested(stored, calibration_of(study, contender), calibrated_predictions(tested, run))
    if contender.by_fold:
        first = study.folds.tested[0]
        unseen = np.isin(tested.rows("test"), study.folds.rows[study.folds.of_row == first])
        answers = tested.predicted(run)[tested.gold("test").items_of(np.flatnonzero(unseen))]
        held_out = iter([(saved_model(study, contender, fold=first), tested.rows("test")[unseen], answers)])
        saved, rows = refitted(study, contender), len(study.folds.order[: study.folds.most_rows])
    elif contender.cross_validated:
        refit = Refit(study, own.saved, keeps=not is_retrained)
        saved, rows, held_out = refit.on_all_rows(), refit.rows, refit.without_each_fold()
    else:
        saved, rows = own.saved, run.n_train
        held_out = iter([(saved, study.rows("dev"), study.predictions(run, "dev").values)])
    trial = try_int8(study, decision.score, held_out) if contender.is_contextual else None
    saved = with_shared_abbreviations(study, saved)
    return Part(contender.name, saved, rows, own.calibration, trial, own.answers, is_retrained)
