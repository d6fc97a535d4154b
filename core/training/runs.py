"""Runs: a contender trained on one subset, with its answers on dev and test."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
import pyarrow.compute as pc
import torch

from ..contenders.baselines import BASELINES, Lesson, texts_of
from ..contenders.ngrams import Texts
from ..embeddings.features import Features, FrozenFeatures
from ..errors import WorthitError
from ..fitting.inference import infer
from ..fitting.resident import make_resident
from ..fitting.sweep import sweep, sweep_together
from ..fitting.trial import Problem
from ..nn.device import room_for_features
from ..nn.memory import memory_explained
from ..scoring import SCORES, Array, Gold, Predictions
from ..store.read import SPLIT_ORDER, Study
from ..study import FULL, Contender, Recipe, Run, Split
from ..tasks.base import Task


@dataclass(frozen=True)
class Assignment:
    """All that a contender's runs at one fraction need, but its features. It can go to another machine."""

    contender: Contender
    fraction: Fraction
    seeds: tuple[int, ...]
    n_train: int
    task: Task
    recipe: Recipe
    gold: dict[Split, Gold]
    rows: dict[Split, range]
    texts: tuple[Lesson, Texts] | None  # for a baseline: what it learns from, and the test texts

    @property
    def needed_rows(self) -> tuple[range, ...]:
        return self.rows["dev"], self.rows["test"], range(self.n_train)


@dataclass(frozen=True)
class Fitted:
    run: Run
    on_dev: Predictions
    on_test: Predictions
    weights: dict[str, Array] | None  # kept at full size only


def assign(study: Study, contender: Contender, fraction: Fraction, seeds: tuple[int, ...]) -> Assignment:
    n_train = study.n_train(fraction)
    return Assignment(
        contender,
        fraction,
        seeds,
        n_train,
        study.task,
        study.manifest.recipe_for(contender),
        {split: study.gold(split) for split in SPLIT_ORDER},
        {split: study.rows(split) for split in SPLIT_ORDER},
        (_lesson(study, n_train), texts_of(study.texts("test"))) if contender.family in BASELINES else None,
    )


def fit(
    job: Assignment, features: Features | None, device: torch.device, advance: Callable[[float], None]
) -> list[Fitted]:
    """One per seed. `advance` is told the share of them all."""
    try:
        with memory_explained(device):
            return list(
                _fit_baseline(job, advance)
                if features is None
                else _fit_heads(job, features, device, advance)
            )
    except WorthitError as error:
        raise type(error)(f"{job.contender.name} on {job.n_train:,} rows: {error}") from error


def _fit_baseline(job: Assignment, advance: Callable[[float], None]) -> Iterator[Fitted]:
    assert job.texts is not None
    (lesson, test), baseline, started = job.texts, BASELINES[job.contender.family], time.perf_counter()
    advance(0)
    weights, penalty = baseline.fit(job.task, lesson)
    model = baseline(job.task, weights)
    record = partial(Run, penalty=penalty, device="cpu", seconds=round(time.perf_counter() - started, 2))
    on_dev, on_test = model(lesson.dev), model(test)
    for seed in job.seeds:  # a baseline draws nothing at random
        yield _scored(job, partial(record, seed=seed), on_dev, on_test, weights)


def _fit_heads(
    job: Assignment, features: Features, device: torch.device, advance: Callable[[float], None]
) -> Iterator[Fitted]:
    started, resident = time.perf_counter(), None
    if isinstance(features, FrozenFeatures) and (room := room_for_features(device)):
        resident = make_resident(
            features, np.concatenate([range(job.n_train), job.rows["dev"]]), device, room
        )
    subset = (job.gold["train"], job.n_train, job.fraction, job.gold["dev"], job.rows["dev"])
    problems = [
        Problem(job.task, job.recipe, resident or features, *subset, seed, device) for seed in job.seeds
    ]

    def advance_after(finished: int, share: float) -> None:
        advance((finished + share) / len(problems))

    if resident:
        winners = sweep_together(problems, advance)
    else:
        winners = [sweep(problem, partial(advance_after, place)) for place, problem in enumerate(problems)]
    where = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    record = partial(Run, device=where, seconds=round((time.perf_counter() - started) / len(problems), 2))
    for seed, winner in zip(job.seeds, winners, strict=True):
        on_dev, on_test = (
            infer(winner.head, features, job.rows[split], job.gold[split].offsets)[0]
            for split in SPLIT_ORDER[1:]
        )
        own = partial(record, seed=seed, rate=winner.rate, trials=winner.trials, flags=winner.flags)
        yield _scored(job, own, on_dev, on_test, winner.weights)


def _scored(
    job: Assignment,
    record: Callable[..., Run],
    on_dev: Predictions,
    on_test: Predictions,
    weights: dict[str, Array],
) -> Fitted:
    score = SCORES[job.task.dataset.score]
    run = record(
        contender=job.contender.key,
        fraction=job.fraction,
        n_train=job.n_train,
        dev_score=score(job.gold["dev"], on_dev.values),
        score=score(job.gold["test"], on_test.values),
    )
    return Fitted(run, on_dev, on_test, weights if job.fraction == FULL else None)


def _lesson(study: Study, n_train: int) -> Lesson:
    train = study.texts("train")
    characters = sum(pc.sum(pc.utf8_length(train[name])).as_py() or 0 for name in ("text", "text_b"))
    subset, labels = texts_of(train.slice(0, n_train)), study.gold("train").values[:n_train]
    return Lesson(subset, labels, texts_of(study.texts("dev")), study.gold("dev"), characters)
