"""Training the runs that a study plans and lacks, on this machine."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import torch

from ..contenders.loading import Loaded
from ..nn.device import trains_wide
from ..nn.memory import memory_explained
from ..slices.linguistic import measure
from ..store import layout, write
from ..store.read import Study
from .pace import Pace
from .progress import Progress, Tell
from .runs import Assignment, Fitted, assign, fit


class Ledger:
    """Hands out the work that is left, and stores what comes back."""

    def __init__(self, study: Study, tell: Tell) -> None:
        self._study, self._tell, self._planned = study, tell, len(study.planned)
        self._finished = {(run.fraction, run.contender, run.seed) for run in study.runs}

    def assignments(self, device: torch.device) -> Iterator[Assignment]:
        """Small fractions first. Seeds that do not train as one go out singly, so that each is saved as it ends."""
        study, manifest = self._study, self._study.manifest
        for fraction, contender in product(manifest.fractions, manifest.trained):
            if not layout.metrics_file(study.path, fraction).exists():
                write.save_metrics(study.path, fraction, measure(study, fraction))
            left = tuple(
                seed for seed in manifest.seeds if (fraction, contender.key, seed) not in self._finished
            )
            as_one = not contender.dimension or (trains_wide(device) and contender.family != "finetuned")
            for seeds in [left] if as_one and left else zip(left):
                yield assign(study, contender, fraction, seeds)

    def save(self, fitted: Fitted) -> None:
        write.save_run(self._study.path, fitted.run, fitted.on_dev, fitted.on_test, fitted.weights)
        self._finished.add((fitted.run.fraction, fitted.run.contender, fitted.run.seed))

    def tell(self, what: str, under_way: float = 0, seconds_left: float | None = None) -> None:
        self._tell(Progress(what, len(self._finished) + 0.99 * under_way, self._planned, seconds_left))


@dataclass(frozen=True)
class ThisMachine:
    device: torch.device

    def fill(self, study: Study, loaded: Mapping[str, Loaded], tell: Tell) -> None:
        ledger, pace = Ledger(study, tell), Pace(study)
        ledger.tell("Starting the runs")
        for job in ledger.assignments(self.device):
            with memory_explained(self.device):
                _prepare(job, loaded[job.contender.key], pace, ledger)
            _train(job, loaded[job.contender.key], self.device, pace, ledger)


def _prepare(job: Assignment, loaded: Loaded, pace: Pace, ledger: Ledger) -> None:
    key, rows_so_far = job.contender.key, 0
    if loaded.features is None:
        return

    def advance(share: float) -> None:
        what = f"{job.contender.name}: encoding new rows, {share:.0%}"
        ledger.tell(what, 0, pace.while_encoding(key, rows_so_far, share))

    for rows in job.needed_rows:
        rows_so_far += len(rows)
        pace.start()
        loaded.features.prepare(rows, advance)
        pace.prepared(key, rows_so_far)


def _train(job: Assignment, loaded: Loaded, device: torch.device, pace: Pace, ledger: Ledger) -> None:
    contender = job.contender

    def advance(share: float) -> None:
        what, runs = f"{contender.name}: training on {job.n_train:,} rows", share * len(job.seeds)
        ledger.tell(what, runs, pace.while_training(contender.key, job.fraction, runs))

    pace.start()
    for fitted in fit(job, loaded.features, device, advance):
        ledger.save(fitted)
        pace.finish(fitted.run)
        ledger.tell(f"{contender.name}: run saved", 0, pace.while_training(contender.key, job.fraction, 0))
