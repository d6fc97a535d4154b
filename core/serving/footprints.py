"""What a budget is held against: a model's time for one row on one core, and its size. Quick enough for a ladder."""

import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from ..contenders import load_model
from ..corpus import Example
from ..machine import machine_name
from ..store import layout, write
from ..store.models import SavedModel
from ..store.read import Study
from ..study import Footprint, LookCosts
from .saved import model_file, saved_model

_ROWS = 5
_ROUNDS, _ENOUGH_SECONDS = 5, 0.4


def footprint(saved: SavedModel, examples: Sequence[Example]) -> Footprint:
    """Each row counts with its quickest round, which is the one that other work disturbed least."""
    model, rounds = load_model(saved, "cpu"), list[list[float]]()
    with one_core():
        model.predict(examples)
        while len(rounds) < 2 or (len(rounds) < _ROUNDS and np.sum(rounds) < _ENOUGH_SECONDS):
            rounds.append([])
            for example in examples:
                started = time.perf_counter()
                model.predict([example])
                rounds[-1].append(time.perf_counter() - started)
    own_bytes = sum(array.nbytes for array in saved.weights.values())
    return Footprint(
        median_ms=1000 * statistics.median(np.min(rounds, 0)), disk_bytes=model.pretrained_bytes + own_bytes
    )


@contextmanager
def one_core() -> Iterator[None]:
    torch = sys.modules.get("torch")  # TF-IDF never loads it
    threads = torch.get_num_threads() if torch else 1
    try:
        if torch:
            torch.set_num_threads(1)
        with threadpool_limits(1, "blas"):
            yield
    finally:
        if torch:
            torch.set_num_threads(threads)


def typical_rows(study: Study) -> list[Example]:
    """Time grows with length, so the rows of median length take the median time."""
    order = np.argsort(pc.list_value_length(study.all_texts["words"]).to_numpy(), kind="stable")
    return study.examples(order[(len(order) - _ROWS) // 2 :][:_ROWS])


def record_footprint(study: Study, saved: SavedModel) -> None:
    contender, costs = saved.card.contender, study.look_costs() or LookCosts(machine=machine_name())
    field = "rungs" if contender.cross_validated else "held_out"
    measured = getattr(costs, field) | {contender.key: footprint(saved, typical_rows(study))}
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
