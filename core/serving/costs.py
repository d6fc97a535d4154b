"""What each model costs to serve, measured from raw text. Each gets a fresh process, so memory is its own."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from ..corpus import Example
from ..interpreter import in_fresh_process
from ..machine import machine_name
from ..store import layout, write
from ..store.read import Study
from ..study import FULL, Cost, Costs
from .footprints import record_missing_footprints
from .saved import has_models, model_file, open_model, require_models

SWITCH = "WORTHIT_COSTS"
_SAMPLE_ROWS = 1024
_SECONDS = 4.0  # for latency, and again for throughput
_FEWEST_TIMED, _MOST_TIMED = 20, 400
_BATCH_ROWS, _BATCH_CHARACTERS = 256, 12_000
_LOAD_SECONDS, _BUSY_PERCENT = 0.3, 35


def costs_are_wanted() -> bool:
    return os.environ.get(SWITCH, "").strip() != "0"


def costs_are_due(study: Study) -> bool:
    if not costs_are_wanted() or not study.manifest.trained or not has_models(study):
        return False
    costs = study.costs()
    return costs is None or len(costs.models) < len(study.manifest.trained)


def measure_again(study: Study, device: str, tell: Callable[[str], None] = lambda what: None) -> None:
    study.require_text()
    require_models(study)
    tell("Timing the ladder")
    record_missing_footprints(study, again=True)
    if study.manifest.trained:
        earlier = study.costs()
        still_holds = earlier and earlier.machine == machine_name()
        measure_costs(study, device, tell, earlier.fine_tuning_seconds if earlier and still_holds else None)


def measure_costs(
    study: Study, device: str, tell: Callable[[str], None], fine_tuning_seconds: float | None
) -> None:
    """Measures every held-out contender, so that the figures come from one machine at one time, and stores them."""
    models, others_load = [], []
    for contender in study.manifest.trained:
        tell(f"{contender.name}: measuring speed and memory")
        others_load.append(psutil.cpu_percent(interval=_LOAD_SECONDS))
        models.append(in_fresh_process(_measure, study.path, contender.key, device))
    costs = Costs(
        machine=machine_name(),
        measured=datetime.now(UTC).isoformat(timespec="seconds"),
        models=tuple(models),
        busy=statistics.median(others_load) > _BUSY_PERCENT,
        fine_tuning_seconds=fine_tuning_seconds,
    )
    write.save_record(study.additions / layout.COSTS, costs)
    record_missing_footprints(study)  # so that a study without a first look has a ladder of shipped forms too


def _measure(path: Path, key: str, device: str) -> Cost:
    study = Study(path)
    contender, runs = study.contender(key), study.runs_at(key, FULL)
    examples = study.examples(np.random.default_rng(0).permutation(study.rows("test"))[:_SAMPLE_ROWS])
    model, process = open_model(study, contender, device), psutil.Process()

    def seconds_for(batch: Sequence[Example]) -> float:
        started = time.perf_counter()
        model.predict(batch)
        return time.perf_counter() - started

    seconds_for(examples[: model.warm_up_rows])
    alone: list[float] = []
    with one_core():
        for example in islice(cycle(examples), _MOST_TIMED):
            alone.append(seconds_for([example]))
            if len(alone) >= _FEWEST_TIMED and sum(alone) > _SECONDS:
                break
    rows, spent, memory = 0, 0.0, process.memory_info().rss
    for batch in _batches(examples):
        rows, spent = rows + len(batch), spent + seconds_for(batch)
        memory = max(memory, process.memory_info().rss)
        if spent > _SECONDS:
            break
    training = statistics.mean(run.seconds for run in runs)
    if contender.role == "contextual":  # its runs read cached features
        training += (study.dataset.rows["train"] + study.dataset.rows["dev"]) * spent / rows
    device_name, device_bytes = _accelerator(device)
    return Cost(
        embedding=key,
        median_ms=1000 * statistics.median(alone),
        p95_ms=1000 * float(np.quantile(alone, 0.95)),
        rows_per_second=rows / spent,
        memory_bytes=memory,
        device_bytes=device_bytes,
        disk_bytes=model.pretrained_bytes + model_file(study, contender).stat().st_size,
        training_seconds=training,
        timed_rows=len(alone),
        device=device_name,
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


def _batches(examples: Sequence[Example]) -> Iterator[Sequence[Example]]:
    characters = statistics.mean(sum(map(len, example.texts)) for example in examples)
    size = max(8, min(_BATCH_ROWS, round(_BATCH_CHARACTERS / characters)))
    return (examples[start : start + size] for start in range(0, len(examples), size))


def _accelerator(device: str) -> tuple[str, int]:
    torch = sys.modules.get("torch")  # a baseline never loads it
    if torch is None or device == "cpu":
        return "cpu", 0
    if device == "mps":
        return device, torch.mps.driver_allocated_memory()
    return torch.cuda.get_device_name(device), torch.cuda.max_memory_allocated(device)
