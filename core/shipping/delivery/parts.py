"""What goes into a folder: one model or the cascade's two, each made ready, and the evidence for them."""

import logging
from collections.abc import Iterable

import numpy as np

from ...analysis.answer import not_shippable
from ...analysis.cascade import handing_on
from ...analysis.comparison import draws_on
from ...analysis.decision import Decision
from ...analysis.fixed_point import FIXED_SCORES
from ...analysis.goal_words import behaviour, targets
from ...analysis.ladder import CASCADE
from ...analysis.operating import Point, ScoredRows, operation
from ...data.wording import quoted
from ...errors import Option, StudyError, use
from ...scoring import SCORES
from ...store.confidence import calibrated_predictions, calibration_of
from ...store.read import Study
from ...study import FULL, Contender, Limits
from ..serving.saved import require_trained, saved_model, unfinished, with_models, with_shared_abbreviations
from .precision import HeldOut, try_int8
from .rare_words import trained_again
from .refit import Refit, is_refitted, refitted

log = logging.getLogger("worthit")

_OTHER_NAMES = {"middle-way": CASCADE}


class Part:
    """One model in the form that ships, with its answers on the `tested` rows."""

    def __init__(self, decision: Decision, key: str, tested: Study) -> None:
        study, contenders, runs = tested.whole, decision.ladder.contenders, tested.runs_at(key, FULL)
        contender = self.contender = contenders[key]
        log.info("Preparing %s", contender.name)
        saved = saved_model(study, contender)
        self.is_retrained = saved.holds_rare_words
        if self.is_retrained:
            log.info("Training it again without the words that stand in only a row or two")
            saved, self.raw, self.answers, self.calibration = trained_again(study, saved, tested.rows("test"))
        else:
            self.raw, self.answers = tested.predictions(runs[0]), calibrated_predictions(tested, runs[0])
            self.calibration = calibration_of(study, contender)
        held_out: Iterable[HeldOut]
        if contender.by_fold:
            held_out = [_first_fold(tested, contender)]
            saved, self.rows_learned = refitted(study, contender), study.folds.n_learned
        elif contender.cross_validated:
            refit = Refit(study, saved, keeps=not self.is_retrained)
            saved, self.rows_learned, held_out = refit.on_all_rows(), refit.rows, refit.without_each_fold()
        else:
            held_out = [(saved, study.rows("dev"), study.predictions(runs[0], "dev").values)]
            self.rows_learned = runs[0].n_train
        score = study.dataset.score if SCORES[decision.score].ranks else decision.score
        self.int8_trial = None if contender.depth is None else try_int8(study, score, held_out)
        self.saved = with_shared_abbreviations(study, saved)
        self.is_refitted = is_refitted(study, contender)
        self.seeds = 1 if self.is_retrained else len(runs)  # behind its score
        self.teachers = [contenders[each].name for each in contender.teachers]


class Shipment:
    """The model with this key, or else the recommended one."""

    def __init__(self, decision: Decision, key: str | None) -> None:
        ladder, key = decision.ladder, _shippable(decision, _OTHER_NAMES.get(key or "", key))
        rung, tested = ladder.rungs[key], ladder.views[key]  # the view whose test rows gave the score
        self.decision, self.rung, self.name, self.tested = decision, rung, rung.name, tested
        _require_goal(rung.name, tested, rung.point)
        self.parts = [Part(decision, each, tested) for each in ladder.parts(key)]
        rows, raw = ScoredRows.of(tested), [part.raw for part in self.parts]
        switch = handing_on(rows, raw[0], raw[1], ladder.most_handed_on) if rung.parts else None
        # Under this confidence of the first part's own, the second answers.
        self.hands_on_below, self.share_handed_on = (switch.threshold, switch.share) if switch else (0.0, 0.0)
        own = operation(rows, raw, switch.switched if switch else None)
        _require_goal(rung.name, tested, own.point)
        self.point, self.rule = own.point, own.rule if own.point else None
        self.given = own.values  # at the operating point
        self.answers = self.parts[0].answers  # calibrated, and before it abstains
        if switch or own.point:  # its answers are no longer those that a part was calibrated on
            self.answers = own.calibrated
            for part, fitted in zip(self.parts, own.calibrations, strict=True):
                part.calibration = fitted.for_new_rows
        self.score = rung.levelled
        if tested.goal.score:
            # The ladder's interval allows for other thresholds, and the folder has this one.
            self.score = draws_on(tested, FIXED_SCORES[decision.score], [own.answers]).estimate()
        elif any(part.is_retrained for part in self.parts):
            self.score = draws_on(tested, SCORES[decision.score], [own.scored(decision.score)]).estimate()
        # On its own rows, where those were too few to stand for the study's.
        self.unlevelled = rung.score if rung.shift and self.score == rung.levelled else None


def _first_fold(tested: Study, contender: Contender) -> HeldOut:
    folds, rows = tested.whole.folds, tested.rows("test")
    unseen = np.flatnonzero(np.isin(rows, folds.rows[folds.of_row == folds.tested[0]]))
    answers = tested.predicted(tested.runs_at(contender.key, FULL)[0])[tested.gold("test").items_of(unseen)]
    return saved_model(tested.whole, contender, fold=folds.tested[0]), rows[unseen], answers


def _require_goal(name: str, tested: Study, point: Point | None) -> None:
    if point and not point.met:
        raise StudyError(
            f"{name} is not shown to reach {targets(tested)}. At best, it {behaviour(tested, point)}.",
            "Lower ",
            Option("min_precision" if tested.goal.min_precision else "min_recall"),
            ", or label more rows.",
        )


def _shippable(decision: Decision, asked: str | None) -> str:
    study, ladder, advice = decision.study.whole, decision.ladder, decision.recommendation
    if advice.embedding and advice.embedding != advice.shippable:
        log.warning("%s", not_shippable(ladder, advice.embedding, advice.shippable))
    require_trained(study)
    saved = with_models(study)
    ready = [key for key in ladder.rungs if all(part in saved for part in ladder.parts(key))]
    if not ready or ladder.fraction != FULL:
        raise unfinished(study, "to ship")
    study.require_text()
    key, offered = asked or advice.shippable, ", ".join(ready)
    if key in ready:
        return key
    if key is not None:
        why = "is not a finished model of this study."
        if key in ladder.keys("given"):
            why = "is your own model, which worthit cannot ship."
        raise StudyError(why, f"Give one of: {offered}.", what=Option("model", quoted(key)))
    fix: list[str | Option] = []
    if any(ladder.rungs[each].meets_goal for each in ladder.real):
        fix += ["To ship one anyway, ", use("model"), f": {offered}."]
        if advice.budget != Limits():
            fix += [" It must fit the budget, which ", Option("max_ms"), " and ", Option("max_mb"), " raise."]
    raise StudyError(advice.reason, *fix)
