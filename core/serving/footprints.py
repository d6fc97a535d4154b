"""What a budget is held against: the time for one row on one core, the memory and the size of a shipped model."""

import logging

import numpy as np
import pyarrow.compute as pc

from ..corpus import Example
from ..errors import ModelError
from ..machine import machine_name
from ..store import layout, write
from ..store.models import SavedModel
from ..store.read import Study
from ..study import LookCosts
from .folders import run_folder, scratch_folder
from .saved import model_file, saved_model

log = logging.getLogger("worthit")

_ROWS = 5


def typical_rows(study: Study) -> list[Example]:
    """Time grows with length, so the rows of median length take the median time."""
    order = np.argsort(pc.list_value_length(study.all_texts["words"]).to_numpy(), kind="stable")
    return study.examples(order[(len(order) - _ROWS) // 2 :][:_ROWS])


def record_footprint(study: Study, saved: SavedModel) -> None:
    """In int8 where it has that form. A model that cannot be shipped keeps its place, without a cost."""
    contender, costs = saved.card.contender, study.look_costs() or LookCosts(machine=machine_name())
    try:
        with scratch_folder(saved, int8=True) as (folder, _):
            footprint = run_folder(folder, time=typical_rows(study)).footprint
    except ModelError as error:
        log.warning("%s was not timed. %s", contender.name, error)
        return
    field = "rungs" if contender.cross_validated else "held_out"
    measured = getattr(costs, field) | {contender.key: footprint}
    write.save_record(study.additions / layout.LOOK_COSTS, costs.model_copy(update={field: measured}))


def record_missing_footprints(study: Study, again: bool = False) -> None:
    """Times from two machines cannot be compared, so another machine's are all taken again."""
    costs = study.look_costs() or LookCosts(machine=machine_name())
    if again or costs.machine != machine_name():
        costs = costs.model_copy(update={"machine": machine_name(), "rungs": {}, "held_out": {}})
        write.save_record(study.additions / layout.LOOK_COSTS, costs)
    for contenders, known in ((study.manifest.rungs, costs.rungs), (study.manifest.trained, costs.held_out)):
        for contender in contenders:
            if contender.key not in known and model_file(study, contender).exists():
                record_footprint(study, saved_model(study, contender))


def record_estimates(study: Study, heads_seconds: float | None, fine_tuning_seconds: float | None) -> None:
    costs = study.look_costs() or LookCosts(machine=machine_name())
    estimates = {"heads_seconds": heads_seconds, "fine_tuning_seconds": fine_tuning_seconds}
    write.save_record(study.additions / layout.LOOK_COSTS, costs.model_copy(update=estimates))
