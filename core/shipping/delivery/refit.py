"""A rung's linear model on all labelled rows, and the models that left out one fold each."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...errors import StudyError
from ...models.fitting.folds import CrossValidation, Weights
from ...paths import read_only
from ...scoring import Array
from ...store import write
from ...store.folds import Folds
from ...store.models import SavedModel
from ...store.read import Study
from ...study import FOLDS, FULL, NO_FOLD
from ...training.pool import Pool
from ..serving.saved import refit_folder

log = logging.getLogger("worthit")

_MOST_ITEMS = 200_000  # rows, or words in tagging; their features must fit in memory


class Refit:
    def __init__(self, study: Study, stored: SavedModel, keeps: bool = True) -> None:
        self._study, self._stored, self._keeps = study, stored, keeps
        ids = study.content_ids()
        of_row = np.array([int(each[:8], 16) % FOLDS for each in ids])
        # Rows that the first look had in folds stay there, and so do the groups that they belong to.
        folded = study.folds.rows[study.folds.of_row != NO_FOLD]
        of_row[folded] = study.folds.of_row[study.folds.of_row != NO_FOLD]
        items = len(study.gold_of(np.arange(len(ids))).values) // study.task.items_per_vector
        most = max(len(study.folds.order), _MOST_ITEMS * len(ids) // items)
        self._folds = Folds.of(ids, of_row, np.empty(0, np.int64), most)
        self._gold, self._outside_test = study.gold_of(self._folds.rows), np.isin(self._folds.rows, folded)
        self.rows = len(self._folds.rows)

    def on_all_rows(self) -> SavedModel:
        """Once trained, it is kept with the study, whose own model it then is."""
        study, contender = self._study, self._stored.card.contender
        folder = refit_folder(study, contender)
        if self.rows == study.folds.n_learned or folder.exists():
            return self._stored
        log.info("%s: training on all %s rows", contender.name, f"{self.rows:,}")
        model = self._with(self._validation.at(FULL).weights)
        if self._keeps and not read_only():
            with suppress(StudyError):
                write.save_model(folder, model)
        return model

    def without_each_fold(self) -> Iterator[tuple[SavedModel, Array, Array]]:
        """A model, the study's rows that it has not seen, and its answers there. None is a given test row."""
        folds = self._folds
        for fold in folds.present:
            weights, answers = self._validation.without(fold)
            unseen = np.flatnonzero((folds.of_row == fold) & self._outside_test)
            yield self._with(weights), folds.rows[unseen], answers.values[self._gold.items_of(unseen)]

    @cached_property
    def _validation(self) -> CrossValidation:
        return Pool(self._study, self._folds).cross_validation(self._stored.card.contender)

    def _with(self, weights: Weights) -> SavedModel:
        return replace(self._stored, weights=weights)
