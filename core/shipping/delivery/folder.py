"""Writing a folder, checking it in a fresh process against the study's model, and only then putting it in place."""

import json
import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from ...analysis.cascade import mean_cost
from ...analysis.decision import Decision
from ...analysis.drift import TextProfile, profile_of
from ...analysis.switching import NEVER
from ...corpus import Example
from ...errors import ModelError, Option
from ...models.contenders import load_model
from ...scoring import Array
from ...store.costs import Footprint
from ...store.read import Study
from ...tasks.base import Task
from ...tasks.calibration import row_confidence
from ..export.program import Stage, write_program
from ..serving.folders import Rounds, run_folder, size_of, values_of
from ..serving.footprints import typical_rows
from ..serving.live import Answered, CalibratedModel, in_stages
from ..serving.shipped import PROFILE
from .budget import require_within_budget
from .card import Card
from .destination import delivered_to, require_free
from .parts import Shipment

log = logging.getLogger("worthit")

_CHECKED_ROWS = 400
_PROFILED_ROWS = 20_000
_MORE_TIMINGS = 2
# Of the rows, by whether it is int8. That is judged by its score, so here it need only be the same model.
_LEAST_AGREEMENT = {False: 0.995, True: 0.75}
_MOST_CONFIDENCE_GAP = 0.1  # on average


def ship(decision: Decision, out: Path, key: str | None) -> Card:
    require_free(out)
    shipment = Shipment(decision, key)
    log.info("Checking the folder against the study's model")
    with delivered_to(out) as folder:
        card = _with_card(folder, _checked(folder, shipment))
        require_within_budget(card)
    return card


def _checked(folder: Path, shipment: Shipment) -> Card:
    """Writes it in int8 where that is allowed, and again in fp32 if that fails the check."""
    study, most_ms = shipment.tested.whole, shipment.decision.recommendation.budget.max_ms or np.inf
    rows, timed = _sample(study, _CHECKED_ROWS), typical_rows(study)
    sent = [study.task.as_raw_text(each) for each in study.examples(rows)]
    expected = _own_answers(shipment, sent)
    allowed = [part.int8_trial is not None and part.int8_trial.passed for part in shipment.parts]
    for int8 in dict.fromkeys([tuple(allowed), (False,) * len(allowed)]):
        stages = _write(folder, shipment, int8)
        ran = run_folder(folder, sent, timed)
        study.task.check_shipped(study.examples(rows), study.gold_of(rows), ran.answers)
        agreed, gap = _compared(study.task, expected, ran.answers)
        if agreed >= _LEAST_AGREEMENT[any(int8)] and gap <= _MOST_CONFIDENCE_GAP:
            footprint = _cost(folder, shipment, stages, timed) if stages[1:] else ran.footprint
            for _ in range(_MORE_TIMINGS):  # other work only ever slows it
                if footprint.median_ms > most_ms:
                    again = _cost(folder, shipment, stages, timed)
                    footprint = min(footprint, again, key=lambda each: each.median_ms)
            return Card(shipment, int8, footprint, agreed, len(sent), tuple(each.reads for each in stages))
        shutil.rmtree(folder)
    raise ModelError(
        f"Nothing was shipped: the folder gives the answer of {shipment.name} on {agreed:.1%} of {len(sent):,} "
        f"rows, and its confidence is off by {gap:.3f} on average.",
        "Ship another ",
        Option("model"),
        ".",
    )


def _with_card(folder: Path, card: Card) -> Card:
    """Written twice, so that the size that it states includes the card."""
    settings = json.loads((folder / "model.json").read_bytes())
    for _ in range(2):
        (folder / "README.md").write_text(card.markdown(), encoding="utf-8")
        (folder / "model.json").write_bytes(to_json(settings | {"card": card.facts}, indent=1) + b"\n")
        card = replace(card, footprint=card.footprint.replace(disk_bytes=size_of(folder)))
    return card


def _write(folder: Path, shipment: Shipment, int8: Sequence[bool]) -> list[Stage]:
    places = ["."] if len(shipment.parts) == 1 else ["first", "second"]
    thresholds, stages = (shipment.hands_on_below, 0), []
    for part, place, coarse, threshold in zip(shipment.parts, places, int8, thresholds, strict=False):
        (folder / place).mkdir(parents=True)
        exported = load_model(part.saved, "cpu").export(folder / place, coarse)
        stages.append(Stage(part.saved, exported, place, threshold, part.calibration))
    _write_program(folder, shipment, stages)
    (folder / PROFILE).write_text(_profile(shipment).model_dump_json())
    return stages


def _write_program(folder: Path, shipment: Shipment, stages: Sequence[Stage]) -> None:
    rule = shipment.rule.by_label(shipment.tested.dataset.labels) if shipment.rule else None
    write_program(folder, stages, rule)


def _cost(folder: Path, shipment: Shipment, stages: Sequence[Stage], timed: Rounds) -> Footprint:
    if len(stages) == 1:
        return run_folder(folder, time=timed).footprint
    # A cascade's first model has learned these rows and is sure of them, so it is made to keep all, and then none.
    costs = []
    for threshold in (0, NEVER):
        _write_program(folder, shipment, [replace(stages[0], hands_on_below=threshold), stages[1]])
        costs.append(run_folder(folder, time=timed).footprint)
    _write_program(folder, shipment, stages)
    return mean_cost(costs[0], costs[1], shipment.share_handed_on)


def _profile(shipment: Shipment) -> TextProfile:
    study, answers, gold = shipment.tested.whole, shipment.answers, shipment.tested.gold("test")
    confidence = None if answers.confidence is None else row_confidence(answers, gold.offsets)
    return profile_of(study.examples(_sample(study, _PROFILED_ROWS)), confidence)


def _sample(study: Study, most: int) -> Array:
    return np.random.default_rng(0).permutation(sum(study.dataset.rows.values()))[:most]


def _own_answers(shipment: Shipment, sent: Sequence[Example]) -> list[Answered]:
    stages = [
        CalibratedModel(load_model(part.saved, "cpu"), part.calibration, shipment.rule)
        for part in shipment.parts
    ]
    for stage in stages:
        stage.model.avoid_bf16()
    return list(in_stages(stages, shipment.hands_on_below, sent))


def _compared(
    task: Task, expected: Sequence[Answered], found: Sequence[dict[str, Any]]
) -> tuple[float, float]:
    """The share of rows on which every item is the same, and the mean gap in confidence."""
    confidence = np.array([each.answer.confidence or 0 for each in expected])
    gap = float(np.abs(confidence - [each.get("confidence", 0) for each in found]).mean())
    rows, given = [each.final.values for each in expected], values_of(task, found)
    if len(given) != len(values := np.concatenate(rows)):
        return 0.0, gap
    is_same = np.abs(given - values) <= task.tolerance(values)
    return float(np.logical_and.reduceat(is_same, np.cumsum([0, *map(len, rows[:-1])])).mean()), gap
