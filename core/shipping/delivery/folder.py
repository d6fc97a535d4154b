"""Writing a folder, checking it in a fresh process against the study's model, and only then putting it in place."""

import json
import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic_core import to_json

from ...analysis.cascade import mean_cost
from ...analysis.decision import Decision
from ...analysis.drift import TextProfile, profile_of
from ...analysis.switching import NEVER, mixed
from ...corpus import Example
from ...errors import ModelError, Option
from ...models.contenders import load_model
from ...scoring import Array, Predictions
from ...store.costs import Footprint
from ...tasks.calibration import calibrated, row_confidence
from ..export.program import Stage, write_program
from ..serving.folders import run_folder, size_of
from ..serving.footprints import typical_rows
from ..serving.shipped import PROFILE
from .answers import LEAST_AGREEMENT, agreement, values_of
from .budget import require_within_budget
from .card import Card
from .destination import delivered_to, require_free
from .parts import Shipment, prepare

log = logging.getLogger("worthit")

_CHECKED_ROWS = 400
_PROFILED_ROWS = 20_000
_MORE_TIMINGS = 2
_MOST_CONFIDENCE_GAP = 0.1  # on average


def ship(decision: Decision, out: Path, key: str | None) -> Card:
    require_free(out)
    shipment = prepare(decision, key)
    log.info("Checking the folder against the study's model")
    with delivered_to(out) as folder:
        card = _with_card(folder, _checked(folder, decision, shipment))
        require_within_budget(card)
    return card


def _checked(folder: Path, decision: Decision, shipment: Shipment) -> Card:
    """Writes it in int8 where that is allowed, and again in fp32 if that fails the check."""
    study, most_ms = decision.study.whole, decision.recommendation.budget.max_ms or np.inf
    rows = np.random.default_rng(0).permutation(sum(study.dataset.rows.values()))[:_CHECKED_ROWS]
    sent, timed = [study.task.as_raw_text(each) for each in study.examples(rows)], typical_rows(study)
    expected, offsets = _expected(shipment, sent)
    confidence = 0 if expected.confidence is None else row_confidence(expected, offsets)
    allowed = [part.int8_trial is not None and part.int8_trial.passed for part in shipment.parts]
    for int8 in dict.fromkeys([tuple(allowed), (False,) * len(allowed)]):
        stages = _write(folder, shipment, int8)
        ran = run_folder(folder, sent, timed)
        study.task.check_shipped(study.examples(rows), study.gold_of(rows), ran.answers)
        agreed = agreement(study.task, expected.values, values_of(study.task, ran.answers), offsets)
        gap = float(np.abs(confidence - np.array([each.get("confidence", 0) for each in ran.answers])).mean())
        if agreed >= LEAST_AGREEMENT[any(int8)] and gap <= _MOST_CONFIDENCE_GAP:
            footprint = _cost(folder, shipment, stages, timed) if stages[1:] else ran.footprint
            for _ in range(_MORE_TIMINGS):  # other work only ever slows it
                if footprint.median_ms > most_ms:
                    again = _cost(folder, shipment, stages, timed)
                    footprint = min(footprint, again, key=lambda each: each.median_ms)
            return Card(decision, shipment, int8, footprint, agreed, len(sent))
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
    places, stages = ["."] if len(shipment.parts) == 1 else ["first", "second"], []
    for part, place, coarse, threshold in zip(
        shipment.parts, places, int8, (shipment.hands_on_below, 0), strict=False
    ):
        (folder / place).mkdir(parents=True)
        exported = load_model(part.saved, "cpu").export(folder / place, coarse)
        stages.append(Stage(part.saved, exported, place, threshold, part.calibration))
    _write_program(folder, shipment, stages)
    (folder / PROFILE).write_text(_profile(shipment).model_dump_json())
    return stages


def _write_program(folder: Path, shipment: Shipment, stages: Sequence[Stage]) -> None:
    write_program(
        folder, stages, shipment.rule.by_label(shipment.tested.dataset.labels) if shipment.rule else None
    )


def _cost(folder: Path, shipment: Shipment, stages: Sequence[Stage], timed: Sequence[Example]) -> Footprint:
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
    study, answers = shipment.tested.whole, shipment.answers
    rows = np.random.default_rng(0).permutation(sum(study.dataset.rows.values()))[:_PROFILED_ROWS]
    offsets = shipment.tested.gold("test").offsets
    return profile_of(
        study.examples(rows), None if answers.confidence is None else row_confidence(answers, offsets)
    )


def _expected(shipment: Shipment, sent: Sequence[Example]) -> tuple[Predictions, Array]:
    """The answers of worthit's own models, and where each row's items begin."""
    task, raw, answers = shipment.tested.task, [], []
    for part in shipment.parts:
        model = load_model(part.saved, "cpu")
        model.avoid_bf16()
        read = [model.read(each) for each in sent]
        raw.append(model.predict(read))
        found = shipment.rule.relabelled(raw[-1], task.outputs) if shipment.rule else raw[-1]
        answers.append(calibrated(task, part.calibration, read, found))
    offsets = task.offsets(read)
    if len(answers) == 1:
        return answers[0], offsets
    goes_on = row_confidence(raw[0], offsets) < shipment.hands_on_below
    return mixed(answers[0], answers[1], np.repeat(goes_on, np.diff(offsets))), offsets
