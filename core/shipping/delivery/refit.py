"""Training a cross-validated model again on all labelled rows, which is the form that ships and is asked."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...analysis.decision import Decision, Terms
from ...analysis.ladder import CASCADE
from ...errors import StudyError
from ...models.fitting.folds import CrossValidation
from ...paths import read_only
from ...store import write
from ...store.folds import Folds
from ...store.models import SavedModel
from ...store.read import Study
from ...study import FOLDS, FULL, NO_FOLD, Contender
from ...training.folds import missing_refit
from ...training.pace import Pace
from ...training.pool import Pool
from ..serving.live import usual_models
from ..serving.saved import refit_folder, saved_model, with_models
from .precision import HeldOut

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
        model = replace(self._stored, weights=self._validation.at(FULL).weights)
        if self._keeps and not read_only():
            with suppress(StudyError):
                write.save_model(folder, model)
        return model

    def without_each_fold(self) -> Iterator[HeldOut]:
        """None of their rows is a given test row."""
        folds = self._folds
        for fold in folds.present:
            weights, answers = self._validation.without(fold)
            unseen = np.flatnonzero((folds.of_row == fold) & self._outside_test)
            model = replace(self._stored, weights=weights)
            yield model, folds.rows[unseen], answers.values[self._gold.items_of(unseen)]

    @cached_property
    def _validation(self) -> CrossValidation:
        return Pool(self._study, self._folds).cross_validation(self._stored.card.contender)


def is_refitted(study: Study, contender: Contender) -> bool:
    """With test rows of the user's own, a fold-by-fold model has learned from all the others already."""
    return contender.cross_validated and not (contender.by_fold and study.folds.has_own_test)


def refitted(study: Study, contender: Contender) -> SavedModel:
    """A fold-by-fold contender's model of all rows, which is trained now if it was not the recommended one."""
    if wanted := missing_refit(study, contender):
        from ...models.nn.device import pick_device
        from ...training.trainer import Trainer

        log.info("Training it on all rows")
        with write.locked(study.path):
            Trainer(study.path, device := str(pick_device()), Pace(lambda progress: None, device)).run(wanted)
    return saved_model(study, contender)


def final_models(study: Study, named: Sequence[str]) -> Sequence[str]:
    """The keys to ask. Unless it is named or recommended, a model that would first train for long is left out."""
    lacking = {key: each for key, each in with_models(study).items() if _lacks_refit(study, each)}
    keys = named or usual_models(study)
    if not named and (slow := {key for key, each in lacking.items() if _is_slow(study, each)}):
        slow -= {*Decision(study, Terms()).chosen}
        keys = [key for key in keys if key not in slow] or keys[:1]
    cascade = Decision(study, Terms()).ladder.rungs.get(CASCADE) if CASCADE in keys else None
    for key in lacking.keys() & {*keys, *(cascade.parts if cascade else ())}:
        with suppress(StudyError):  # a study that cannot be written to can still be asked
            _refit(study, lacking[key])
    return keys


def _lacks_refit(study: Study, contender: Contender) -> bool:
    """Without its text, a study can neither train nor ship."""
    can_train = study.has_text and not read_only()
    return can_train and is_refitted(study, contender) and not refit_folder(study, contender).exists()


def _is_slow(study: Study, contender: Contender) -> bool:
    look = study.whole.manifest.look
    return contender.by_fold or bool(contender.is_contextual and look and look.sample)


def _refit(study: Study, contender: Contender) -> None:
    if contender.by_fold:
        refitted(study, contender)
    elif not (stored := saved_model(study, contender)).holds_rare_words:
        Refit(study, stored).on_all_rows()
