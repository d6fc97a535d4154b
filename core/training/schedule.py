"""The held-out runs that a study plans and lacks, and training them on this machine."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import torch

from ..errors import WorthitError
from ..models.contenders import trained_kind
from ..models.contenders.base import Advance, Assignment, Fit, Loaded
from ..models.contenders.workspace import Workspace
from ..models.nn.memory import memory_explained
from ..scoring import SCORES
from ..shipping.serving.saved import standing_alone
from ..slices import measure
from ..store import layout, write
from ..store.keys import stored_key
from ..store.read import Study
from ..study import FULL, SPLIT_ORDER, Run
from .pace import Pace, WorkItem

Finished = list[tuple[Run, Fit]]


def assignments(study: Study, device_type: str) -> Iterator[Assignment]:
    """Small fractions first. Seeds that do not train as one go out singly, so that each is saved as it ends."""
    manifest = study.manifest
    gold = {split: study.gold(split) for split in SPLIT_ORDER}
    rows = {split: study.span(split) for split in SPLIT_ORDER}
    for fraction, contender in product(manifest.fractions, manifest.trained):
        if not layout.metrics_file(study.path, fraction).exists():
            write.save_metrics(study.path, fraction, measure(study, fraction))
        finished = {run.seed for run in study.runs_of(contender, fraction)}
        left = tuple(seed for seed in manifest.seeds if seed not in finished)
        together = trained_kind(contender).fits_seeds_together(device_type)
        for seeds in [left] if together and left else zip(left):
            recipe, n_train = trained_kind(contender).recipe(manifest), study.n_train(fraction)
            yield Assignment(contender, fraction, seeds, n_train, study.task, recipe, gold, rows)


def train(job: Assignment, features: Any, device: torch.device, advance: Advance) -> Finished:
    started, score = time.perf_counter(), SCORES[job.task.dataset.score]
    try:
        with memory_explained(device):
            fits = list(trained_kind(job.contender).fit(job, features, str(device), advance))
    except WorthitError as error:
        raise error.within(f"{job.contender.name} on {job.n_train:,} rows") from error
    seconds = round((time.perf_counter() - started) / len(fits), 2)
    return [
        (
            Run(
                contender=job.contender.key,
                fraction=job.fraction,
                seed=seed,
                n_train=job.n_train,
                dev_score=fit.on_dev and score(job.gold["dev"], fit.on_dev.values),
                score=score(job.gold["test"], fit.on_test.values),
                seconds=seconds,
                **{"device": "cpu", **fit.facts},
            ),
            fit,
        )
        for seed, fit in zip(job.seeds, fits, strict=True)
    ]


def save(study: Study, workspace: Workspace, finished: Finished) -> None:
    """Weights are kept at full size only."""
    for run, fit in finished:
        contender = study.contender(run.contender)
        model = (
            standing_alone(study.manifest, contender, fit.weights, workspace)
            if run.fraction == FULL
            else None
        )
        folder = study.run_folder(contender, run.fraction, run.seed)
        assert fit.on_dev is not None
        write.save_run(folder, run, {"dev": fit.on_dev, "test": fit.on_test}, model)


@dataclass(frozen=True)
class ThisMachine:
    device: torch.device

    def fill(self, study: Study, loaded: Mapping[str, Loaded], workspace: Workspace, pace: Pace) -> None:
        for job in assignments(study, self.device.type):
            contender, features = job.contender, loaded[stored_key(job.contender)].features
            encoding = WorkItem(contender, job.fraction, fits=False)
            with (
                pace.step(encoding, f"{contender.name}: encoding new rows") as advance,
                memory_explained(self.device),
            ):
                trained_kind(contender).prepare(features, job.needed_rows, advance)
            message = f"{contender.name}: training on {job.n_train:,} rows"
            with pace.step(WorkItem(contender, job.fraction), message, len(job.seeds)) as advance:
                save(study, workspace, train(job, features, self.device, advance))
