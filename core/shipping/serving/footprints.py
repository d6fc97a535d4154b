"""What a budget is held against: the time for one row on one core, the memory and the size of a shipped model."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import ModelError, StudyError
from ...machine import machine_name, return_freed_memory
from ...store.costs import Costs, Footprint, costs_of, save_costs
from ...store.read import Study, examples_in
from ...study import Contender
from ...tasks.base import Task
from .folder_process import FEWEST_ROUNDS
from .folders import FolderRun, Rounds, run_folder, scratch_folder
from .saved import require_models, saved_model, with_models

log = logging.getLogger("worthit")

# Time grows with length. So the median of a round's times is about the median of all, and its longest the p95.
_LENGTH_QUANTILES = np.array([0.05, 0.3, 0.4, 0.5, 0.6, 0.7, 0.95])
# Each round has other rows. Steps of the golden ratio spread them evenly, however few rounds there is time for.
_ROUND_SHIFTS = 0.1 * ((0.618 * np.arange(80) + 0.5) % 1 - 0.5)
_ROWS_PER_ROUND = 20  # of the study's, so that none comes twice


def timed_rows(texts: pa.Table, task: Task) -> Rounds:
    order = np.argsort(pc.list_value_length(texts["words"]).to_numpy(), kind="stable")
    shifts = _ROUND_SHIFTS[: max(FEWEST_ROUNDS, len(order) // _ROWS_PER_ROUND), None]
    places = (len(order) * (shifts + _LENGTH_QUANTILES)).astype(int)
    return [[*map(task.as_raw_text, examples_in(texts, rows, task))] for rows in order[places]]


def typical_rows(study: Study) -> Rounds:
    return timed_rows(study.all_texts, study.task)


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
        with _or_untimed(contender):
            record_footprint(self._study, contender.key, timed.result().footprint)


@contextmanager
def _or_untimed(contender: Contender) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        log.warning("%s was not timed. %s", contender.name, error)


def costs_are_wanted(study: Study) -> bool:
    return study.manifest.look is not None or os.environ.get("WORTHIT_COSTS", "").strip() != "0"


def measure_again(study: Study) -> None:
    study.require_text()
    require_models(study)
    estimates = {}
    with suppress(StudyError):  # a damaged record is replaced
        estimates = _costs(study).estimates if _costs(study).machine == machine_name() else {}
    save_costs(study, Costs(machine=machine_name(), estimates=estimates))
    record_missing_footprints(study)


def record_missing_footprints(study: Study) -> None:
    """Times from two machines cannot be compared, so another machine's are all taken again."""
    if _costs(study).machine != machine_name():
        save_costs(study, Costs(machine=machine_name()))
    for contender in with_models(study).values():
        if contender.key not in _costs(study).models:
            with Footprints(study) as footprints:
                footprints.start(contender)


def record_footprint(study: Study, key: str, footprint: Footprint, shipped: bool = False) -> None:
    costs = _costs(study)
    marked = tuple(sorted({*costs.shipped, key} if shipped else {*costs.shipped} - {key}))
    save_costs(study, costs.replace(models=costs.models | {key: footprint}, shipped=marked))


def record_estimates(study: Study, seconds: dict[str, float]) -> None:
    save_costs(study, _costs(study).replace(estimates=seconds))


def _costs(study: Study) -> Costs:
    return costs_of(study) or Costs(machine=machine_name())
