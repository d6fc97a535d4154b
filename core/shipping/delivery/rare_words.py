"""Keeping what stands in only a row or two out of a folder, where a stored model still holds it."""

from dataclasses import replace

import numpy as np

from ...models.contenders import trained_kind
from ...models.contenders.base import Choice
from ...models.contenders.workspace import Workspace
from ...models.embeddings.inputs import inputs_for
from ...models.nn.device import pick_device
from ...scoring import Array, Predictions
from ...store.models import SavedModel
from ...store.read import Study
from ...study import FULL, NO_FOLD, Contender
from ...tasks.calibration import Calibration, CrossCalibration
from ...training.folds import NextRun
from ...training.pool import Pool
from ...training.trainer import split_assignment
from ..serving.saved import standing_alone


def trained_again(
    study: Study, stored: SavedModel, tested: Array
) -> tuple[SavedModel, Predictions, Predictions, Calibration | None]:
    """As today's worthit trains it, on the same rows. With its answers on the `tested` ones, raw and calibrated."""
    contender = stored.card.contender
    if contender.cross_validated:
        folds, found = study.folds, Pool(study).cross_validation(contender).at(FULL)
        saved, judges = replace(stored, weights=found.weights), folds.rows[folds.of_row != NO_FOLD]
        on_judges = on_tested = folds.rows, found.predictions
    else:
        saved, on_dev, on_test = _fit(study, contender)
        judges = study.rows("dev")
        on_judges, on_tested = (judges, on_dev), (study.rows("test"), on_test)
    answers = _on_rows(study, tested, *on_tested)
    if answers.confidence is None:
        return saved, answers, answers, None
    fitted = CrossCalibration(study.task, judges, study.gold_of(judges), _on_rows(study, judges, *on_judges))
    return saved, answers, fitted.apply(tested, study.gold_of(tested), answers), fitted.for_new_rows


def _fit(study: Study, stored: Contender) -> tuple[SavedModel, Predictions, Predictions]:
    manifest, kind, device = study.manifest, trained_kind(stored), str(pick_device())
    inputs = inputs_for(study.task, study.all_texts)
    workspace = Workspace(study.task, inputs, manifest.seed, device, glove_norm=stored.rms_norm)
    (contender,) = kind.contenders(Choice(stored.key, stored.family, stored.source), workspace)
    job = split_assignment(study, NextRun(contender, None, (manifest.seed,)))
    fit = next(kind.fit(job, kind.embed(contender, workspace), device, lambda share: None))
    assert fit.on_dev is not None
    return standing_alone(manifest, contender, fit.weights, workspace), fit.on_dev, fit.on_test


def _on_rows(study: Study, rows: Array, answered: Array, found: Predictions) -> Predictions:
    items = study.gold_of(answered).items_of(np.searchsorted(answered, rows))
    return found.take(items)
