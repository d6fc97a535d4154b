"""What goes into a folder: one model or the cascade's two, each made ready, and the evidence for them."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from ...analysis.answer import not_shippable
from ...analysis.cascade import handing_on
from ...analysis.decision import Decision
from ...analysis.fixed_point import FIXED_SCORES
from ...analysis.goal_words import behaviour, targets
from ...analysis.intervals import Estimate, score_draws
from ...analysis.ladder import CASCADE
from ...analysis.operating import Point, Rule, ScoredRows, operation
from ...data.wording import quoted
from ...errors import Option, StudyError, use
from ...paths import is_bundled
from ...scoring import SCORES, Array, Predictions
from ...store.confidence import calibrated_predictions, calibration_of
from ...store.models import SavedModel
from ...store.read import Study
from ...study import FULL, Limits
from ...tasks.calibration import Calibration
from ..serving.saved import model_file, saved_model, with_shared_abbreviations
from .precision import Int8Trial, try_int8
from .rare_words import Tested, trained_again
from .refit import Refit, refitted

log = logging.getLogger("worthit")

_OTHER_NAMES = {"middle-way": CASCADE}


@dataclass(frozen=True)
class Part:
    name: str
    saved: SavedModel
    rows_learned: int
    calibration: Calibration | None
    int8_trial: Int8Trial | None
    answers: Predictions  # on the tested rows, calibrated
    raw: Predictions
    is_retrained: bool  # since the stored model held rare words


@dataclass(frozen=True)
class Shipment:
    name: str
    parts: list[Part]
    tested: Study  # the view whose test rows gave the score
    score: Estimate
    answers: Predictions  # calibrated, and before it abstains
    given: Array  # the same at the operating point
    point: Point | None
    rule: Rule | None
    hands_on_below: float  # the first part's own confidence, under which the second answers
    share_handed_on: float


def prepare(decision: Decision, key: str | None) -> Shipment:
    ladder, key = decision.ladder, _OTHER_NAMES.get(key or "", key) or decision.recommendation.shippable
    if (advice := decision.recommendation).embedding not in (None, advice.shippable):
        log.warning("%s", not_shippable(ladder, advice.embedding or "", advice.shippable))
    _require_shippable(decision, key)
    rung, tested = ladder.rungs[key or ""], ladder.views[key or ""]
    _require_goal(rung.name, tested, rung.point)
    rows = ScoredRows.of(tested)
    parts = [_part(decision, each, tested) for each in ladder.parts(rung.embedding)]
    raw = [part.raw for part in parts]
    switch = handing_on(rows, *raw) if rung.parts else None
    own = operation(rows, raw, switch.switched if switch else None)
    score = Estimate(rung.score, rung.low, rung.high)
    _require_goal(rung.name, tested, own.point)
    if tested.goal.score:  # the ladder's interval allows for other thresholds, and the folder has this one
        score = score_draws(FIXED_SCORES[decision.score], rows.gold, [own.answers], False).estimate()
    elif any(part.is_retrained for part in parts):
        score = score_draws(SCORES[decision.score], rows.gold, [own.scored(decision.score)], False).estimate()
    if switch or own.point:  # its answers are no longer those that a part was calibrated on
        fitted = zip(parts, own.calibrations, strict=True)
        parts = [replace(part, calibration=each.for_new_rows) for part, each in fitted]
    return Shipment(
        name=rung.name,
        parts=parts,
        tested=tested,
        score=score,
        answers=own.calibrated if switch or own.point else parts[0].answers,
        given=own.values,
        point=own.point,
        rule=own.rule if own.point else None,
        hands_on_below=switch.threshold if switch else 0.0,
        share_handed_on=switch.share if switch else 0.0,
    )


def _require_goal(name: str, tested: Study, point: Point | None) -> None:
    if point and not point.met:
        raise StudyError(
            f"{name} is not shown to reach {targets(tested)}. At best, it {behaviour(tested, point)}.",
            "Lower ",
            Option("min_precision" if tested.goal.min_precision else "min_recall"),
            ", or label more rows.",
        )


def _require_shippable(decision: Decision, asked: str | None) -> None:
    study, ladder = decision.study.whole, decision.ladder
    ready = [
        key
        for key in ladder.rungs
        if all(model_file(study, ladder.contenders[part]).exists() for part in ladder.parts(key))
    ]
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
    if asked not in ready:
        offered = ", ".join(ready)
        if asked is None and not any(ladder.rungs[key].meets_goal for key in ladder.real):
            raise StudyError(decision.recommendation.reason)
        if asked is None:
            advice: list[str | Option] = ["To ship one anyway, ", use("model"), f": {offered}."]
            if decision.recommendation.budget != Limits():
                limits = Option("max_ms"), " and ", Option("max_mb")
                advice += [" It must fit the budget, which ", *limits, " raise."]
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
    if is_retrained := stored.holds_rare_words:
        log.info("Training it again without the words that stand in only a row or two")
        own = trained_again(study, stored, tested.rows("test"))
    else:
        calibration, raw = calibration_of(study, contender), tested.predictions(run)
        own = Tested(stored, calibration, calibrated_predictions(tested, run), raw)
    if contender.by_fold:
        first = study.folds.tested[0]
        unseen = np.isin(tested.rows("test"), study.folds.rows[study.folds.of_row == first])
        answers = tested.predicted(run)[tested.gold("test").items_of(np.flatnonzero(unseen))]
        held_out = iter([(saved_model(study, contender, fold=first), tested.rows("test")[unseen], answers)])
        saved, rows = refitted(study, contender), study.folds.n_learned
    elif contender.cross_validated:
        refit = Refit(study, own.saved, keeps=not is_retrained)
        saved, rows, held_out = refit.on_all_rows(), refit.rows, refit.without_each_fold()
    else:
        saved, rows = own.saved, run.n_train
        held_out = iter([(saved, study.rows("dev"), study.predictions(run, "dev").values)])
    score = study.dataset.score if SCORES[decision.score].ranks else decision.score
    trial = try_int8(study, score, held_out) if contender.is_contextual else None
    saved = with_shared_abbreviations(study, saved)
    return Part(contender.name, saved, rows, own.calibration, trial, own.answers, own.raw, is_retrained)
