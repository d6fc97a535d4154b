"""The held-out runs that a study plans and lacks, and training them on this machine."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any

import torch

from ..errors import WorthitError
from ..models.contenders import trained_kind
from ..models.contenders.base import Advance, Assignment, Fit
from ..models.contenders.workspace import Workspace
from ..models.nn.memory import memory_explained
from ..scoring import SCORES
from ..shipping.serving.saved import standing_alone
from ..slices import measure
from ..store import layout, write
from ..store.plan import seeds_at
from ..store.read import Study
from ..study import FULL, SPLIT_ORDER, Contender, Run
from .pace import Pace, WorkItem

Finished = list[tuple[Run, Fit]]


def assignments(study: Study, device_type: str) -> Iterator[Assignment]:
    """Small fractions first. Seeds that do not train as one go out singly, so that each is saved as it ends."""
    manifest = study.manifest
    for fraction, contender in product(manifest.fractions, manifest.trained):
        if not layout.metrics_file(study.path, fraction).exists():
            write.save_metrics(study.path, fraction, measure(study, fraction))
        finished = {run.seed for run in study.runs_of(contender, fraction)}
        left = tuple(seed for seed in seeds_at(manifest, contender, fraction) if seed not in finished)
        together = trained_kind(contender).fits_seeds_together(device_type)
        for seeds in [left] if together and left else zip(left):
            yield assignment(study, contender, fraction, seeds)


def assignment(study: Study, contender: Contender, fraction: Fraction, seeds: tuple[int, ...]) -> Assignment:
    gold = {split: study.gold(split) for split in SPLIT_ORDER}
    rows = {split: study.span(split) for split in SPLIT_ORDER}
    recipe = trained_kind(contender).recipe(study.manifest)
    return Assignment(contender, fraction, seeds, study.n_train(fraction), study.task, recipe, gold, rows)


def features_of(study: Study, workspace: Workspace) -> dict[Contender, Any]:
    return {each: trained_kind(each).embed(each, workspace) for each in study.manifest.trained}


def train(job: Assignment, features: Any, device: torch.device, advance: Advance) -> Finished:
    started, score = time.perf_counter(), SCORES[job.task.dataset.score]
    try:
        with memory_explained(device):
            fits = list(trained_kind(job.contender).fit(job, features, str(device), advance))
    except WorthitError as error:
        raise error.within(f"{job.contender.name} on {job.n_train:,} rows") from error
    seconds = round((time.perf_counter() - started) / len(fits), 2)

    def record(seed: int, fit: Fit) -> Run:
        return Run(
            contender=job.contender.key,
            fraction=job.fraction,
            seed=seed,
            n_train=job.n_train,
            dev_score=fit.on_dev and score(job.gold["dev"], fit.on_dev.values),
            score=score(job.gold["test"], fit.on_test.values),
            seconds=seconds,
            **{"device": "cpu", **fit.facts},
        )

    return [(record(seed, fit), fit) for seed, fit in zip(job.seeds, fits, strict=True)]


def save(study: Study, workspace: Workspace, finished: Finished) -> None:
    """Weights are kept at full size only."""
    for run, fit in finished:
        contender, model = study.contender(run.contender), None
        if run.fraction == FULL:
            model = standing_alone(study.manifest, contender, fit.weights, workspace)
        folder = study.run_folder(contender, run.fraction, run.seed)
        assert fit.on_dev is not None
        write.save_run(folder, run, {"dev": fit.on_dev, "test": fit.on_test}, model)


@dataclass(frozen=True)
class ThisMachine:
    device: torch.device

    def fill(self, study: Study, workspace: Workspace, pace: Pace) -> None:
        embedded = features_of(study, workspace)
        for job in assignments(study, self.device.type):
            contender, features = job.contender, embedded[job.contender]
            encoding = pace.step(
                WorkItem(contender, job.fraction, False), f"{contender.name}: encoding new rows"
            )
            with encoding as advance, memory_explained(self.device):
                trained_kind(contender).prepare(features, job.needed_rows, advance)
            message = f"{contender.name}: training on {job.n_train:,} rows"
            with pace.step(WorkItem(contender, job.fraction), message, len(job.seeds)) as advance:
                save(study, workspace, train(job, features, self.device, advance))
