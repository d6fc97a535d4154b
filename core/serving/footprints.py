"""What a budget is held against: the time for one row on one core, the memory and the size of a shipped model."""

import logging
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pyarrow.compute as pc

from ..corpus import Example
from ..errors import ModelError
from ..machine import machine_name, return_freed_memory
from ..store import layout, write
from ..store.read import Study
from ..study import Contender, LookCosts
from .folders import FolderRun, run_folder, scratch_folder
from .saved import model_file, saved_model

log = logging.getLogger("worthit")

_ROWS = 5


def typical_rows(study: Study) -> list[Example]:
    """Time grows with length, so the rows of median length take the median time."""
    order = np.argsort(pc.list_value_length(study.all_texts["words"]).to_numpy(), kind="stable")
    return study.examples(order[(len(order) - _ROWS) // 2 :][:_ROWS])


class Footprints(ExitStack):
    """Times models in fresh processes, one at a time, while the caller goes on. Closing it stores the results."""

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study, self._timer = study, ThreadPoolExecutor(1)

    def start(self, contender: Contender) -> None:
        """In int8 where it has that form. A model that cannot be shipped keeps its place, without a cost."""
        return_freed_memory()
        with _or_untimed(contender):
            folder, _ = self.enter_context(scratch_folder(saved_model(self._study, contender), int8=True))
            timed = self._timer.submit(run_folder, folder, time=typical_rows(self._study))
            self.callback(self._store, contender, timed)

    def _store(self, contender: Contender, timed: Future[FolderRun]) -> None:
        field = "rungs" if contender.cross_validated else "held_out"
        with _or_untimed(contender):
            footprint, costs = timed.result().footprint, _costs(self._study)
            measured = getattr(costs, field) | {contender.key: footprint}
            _save(self._study, costs.model_copy(update={field: measured}))


@contextmanager
def _or_untimed(contender: Contender) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        log.warning("%s was not timed. %s", contender.name, error)


def record_missing_footprints(study: Study, again: bool = False) -> None:
    """Times from two machines cannot be compared, so another machine's are all taken again."""
    costs = _costs(study)
    if again or costs.machine != machine_name():
        costs = costs.model_copy(update={"machine": machine_name(), "rungs": {}, "held_out": {}})
        _save(study, costs)
    for contenders, known in ((study.manifest.rungs, costs.rungs), (study.manifest.trained, costs.held_out)):
        for contender in contenders:
            if contender.key not in known and model_file(study, contender).exists():
                with Footprints(study) as footprints:
                    footprints.start(contender)


def record_estimates(study: Study, seconds: dict[str, float]) -> None:
    _save(study, _costs(study).model_copy(update={"estimates": seconds}))


def _costs(study: Study) -> LookCosts:
    return study.look_costs() or LookCosts(machine=machine_name())


def _save(study: Study, costs: LookCosts) -> None:
    write.save_record(study.additions / layout.LOOK_COSTS, costs)
