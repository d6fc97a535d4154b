"""What goes into a folder: one model or the middle way's two, each made ready, and the evidence for them."""

import logging
from dataclasses import dataclass

import numpy as np

from ..analysis.decision import Decision
from ..analysis.intervals import Estimate, score_draws
from ..data.wording import quoted
from ..errors import Option, StudyError, use
from ..paths import is_bundled
from ..scoring import SCORES, Array, Gold, Predictions, rows_right
from ..serving.saved import model_file, saved_model
from ..store.models import SavedModel
from ..store.read import Study
from ..study import FULL
from .confidence import (
    PRECISIONS,
    Calibration,
    Coverage,
    coverage,
    fit_calibration,
    row_confidence,
)
from .precision import Int8Trial, try_int8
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


@dataclass(frozen=True)
class Shipment:
    name: str
    parts: list[Part]
    hands_on_below: float  # the first part's confidence, under which the second answers
    tested: Study  # the view whose test rows gave the score
    score: Estimate
    coverage: list[Coverage]
    share_handed_on: float = 0.0


def prepare(decision: Decision, key: str | None) -> Shipment:
    ladder, key = decision.ladder, key or decision.recommendation.embedding
    cascade = decision.cascade if key == MIDDLE_WAY else None
    keys = [cascade.cheap, cascade.contextual] if cascade else [key or ""]
    _require_shippable(decision, key, keys)
    parts = [_part(decision, each) for each in keys]
    tested = (
        decision.study.view(map(decision.study.contender, keys), "test") if cascade else ladder.home[keys[0]]
    )
    gold, answers = tested.gold("test"), [tested.predictions(tested.runs_at(each, FULL)[0]) for each in keys]
    if cascade is None:
        rung, (part,), (found,) = ladder.rungs[keys[0]], parts, answers
        sure = None if found.confidence is None else row_confidence(gold, found, part.calibration)
        score = Estimate(rung.score, rung.low, rung.high)
        return Shipment(part.name, parts, 0.0, tested, score, _coverage(gold, found.values, sure))
    threshold = min(cascade.chosen.threshold, 2.0)  # JSON has no infinity
    goes_on = row_confidence(gold, answers[0]) < threshold
    values = np.where(goes_on[gold.example_of_item], answers[1].values, answers[0].values)
    cheap, dear = (
        row_confidence(gold, own, part.calibration) for own, part in zip(answers, parts, strict=True)
    )
    return Shipment(
        f"{parts[0].name} first, and {parts[1].name} when it is unsure",
        parts,
        threshold,
        tested,
        score_draws(SCORES[decision.score], gold, [values], as_reference=False).estimate(),
        _coverage(gold, values, np.where(goes_on, dear, cheap)),
        cascade.chosen.share,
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
            raise StudyError(
                decision.recommendation.reason, "To ship one anyway, ", use("model"), f": {offered}."
            )
        raise StudyError(
            "is not a finished model of this study.",
            f"Give one of: {offered}.",
            what=Option("model", quoted(asked)),
        )


def _part(decision: Decision, key: str) -> Part:
    home, contender = decision.ladder.home[key], decision.ladder.contenders[key]
    study, run = home.whole, home.runs_at(key, FULL)[0]
    log.info("Preparing %s", contender.name)
    if contender.cross_validated:
        refit = Refit(study, contender)
        saved, rows, held_out = refit.on_all_rows(), refit.rows, refit.without_each_fold()
        # Its folds have calibrated each item already, but with several the confidence is that of a whole row.
        unseen = study.view([contender], "folds")
        calibration = (
            _calibration(unseen.gold("test"), unseen.predictions(run))
            if not study.task.is_traceable
            else None
        )
    else:
        saved, rows, on_dev = saved_model(study, contender), run.n_train, study.predictions(run, "dev")
        held_out = iter([(saved, study.rows("dev"), on_dev.values)])
        calibration = _calibration(study.gold("dev"), on_dev)
    trial = try_int8(study, decision.score, held_out) if contender.is_contextual else None
    return Part(contender.name, saved, rows, calibration, trial)


def _calibration(gold: Gold, found: Predictions) -> Calibration | None:
    return None if found.confidence is None else fit_calibration(gold, found)


def _coverage(gold: Gold, values: Array, confidence: Array | None) -> list[Coverage]:
    return (
        [] if confidence is None else [coverage(confidence, rows_right(gold, values), p) for p in PRECISIONS]
    )
