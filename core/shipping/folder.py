"""Writing a folder, checking it in a fresh process against the study's model, and only then putting it in place."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..analysis.decision import Decision
from ..contenders import load_model
from ..corpus import Example
from ..errors import ModelError, Option, WorthitError
from ..export.program import Stage, write_program
from ..scoring import Array, Gold
from ..serving.folders import run_folder
from ..serving.footprints import typical_rows
from ..store.atomic import staged
from ..store.read import Study
from .answers import LEAST_AGREEMENT, agreement, values_of
from .card import Card
from .confidence import row_confidence
from .parts import Shipment, prepare
from .raw_text import as_raw_text, require_reachable_entities

log = logging.getLogger("worthit")

_CHECKED_ROWS = 400
_MOST_CONFIDENCE_GAP = 0.05  # on average


def ship(decision: Decision, out: Path, key: str | None) -> Card:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise WorthitError("is taken.", "Give a new or an empty folder.", what=Option("out", str(out)))
    study, shipment = decision.study.whole, prepare(decision, key)
    log.info("Checking the folder against the study's model")
    rows = np.random.default_rng(0).permutation(sum(study.dataset.rows.values()))[:_CHECKED_ROWS]
    sent = [as_raw_text(study, each) for each in study.examples(rows)]
    expected, confidence, offsets = _expected(study, shipment, sent)
    allowed = [part.int8_trial is not None and part.int8_trial.passed for part in shipment.parts]
    with staged(out) as folder:
        for int8 in dict.fromkeys([tuple(allowed), (False,) * len(allowed)]):
            _write(folder, shipment, int8)
            ran = run_folder(folder, sent, typical_rows(study))
            if study.task.has_spans:
                require_reachable_entities(study.examples(rows), study.gold_of(rows), ran.answers)
            agreed = agreement(study.task, expected, values_of(study.task, ran.answers), offsets)
            gap = float(np.abs(confidence - [each.get("confidence", 0) for each in ran.answers]).mean())
            if agreed >= LEAST_AGREEMENT[any(int8)] and gap <= _MOST_CONFIDENCE_GAP:
                card = Card(decision, shipment, int8, ran.footprint, agreed, len(sent))
                (folder / "README.md").write_text(card.markdown(), encoding="utf-8")
                return card
            shutil.rmtree(folder)
        raise ModelError(
            f"Nothing was shipped: the folder gives the answer of {shipment.name} on {agreed:.1%} of {len(sent):,} "
            f"rows, and its confidence is off by {gap:.3f} on average.",
            "Ship another ",
            Option("model"),
            ".",
        )


def _write(folder: Path, shipment: Shipment, int8: Sequence[bool]) -> None:
    places, stages = ["."] if len(shipment.parts) == 1 else ["first", "second"], []
    for part, place, coarse, threshold in zip(
        shipment.parts, places, int8, (shipment.hands_on_below, 0), strict=False
    ):
        (folder / place).mkdir(parents=True)
        exported = load_model(part.saved, "cpu").export(folder / place, coarse)
        stages.append(Stage(part.saved, exported, place, threshold, part.calibration))
    write_program(folder, stages)


def _expected(study: Study, shipment: Shipment, sent: Sequence[Example]) -> tuple[Array, Array, Array]:
    """The study's values, confidence and offsets for these texts."""
    values, confidence, goes_on = np.zeros(1), np.zeros(len(sent)), np.ones(len(sent), bool)
    for part in shipment.parts:
        model = load_model(part.saved, "cpu")
        model.avoid_bf16()
        read = [model.read(each) for each in sent]
        found = model.predict(read)
        items = Gold(found.values, study.task.offsets(read), 0)
        values = np.where(goes_on[items.example_of_item], found.values, values)
        if found.confidence is not None:
            confidence = np.where(goes_on, row_confidence(items, found, part.calibration), confidence)
            goes_on = row_confidence(items, found) < shipment.hands_on_below
    return values, confidence, items.offsets
