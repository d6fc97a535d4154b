"""Doing one run: giving a contender its rows and its teachers' answers, and storing what it did."""

import shutil
import time
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import WorthitError
from ..machine import return_freed_memory
from ..models.contenders import load_model, trained_kind
from ..models.contenders.base import Advance, Assignment, Fit
from ..models.contenders.workspace import Workspace
from ..models.nn.memory import memory_explained
from ..scoring import SCORES, Array, Gold, Predictions
from ..shipping.serving.saved import saved_model, standing_alone
from ..store import layout, write
from ..store.models import SavedModel
from ..store.read import Study
from ..study import FULL, NO_FOLD, SPLIT_ORDER, Contender, Run, Split
from .folds import NextRun, was_retried
from .pace import Pace, WorkItem
from .pool import Pool

Finished = list[tuple[Run, Fit]]


@dataclass(frozen=True)
class Ready:
    wanted: NextRun
    job: Assignment
    features: Any
    workspace: Workspace
    labelled: int  # of its training rows


class Trainer:
    """The caller holds the study's lock. Runs on the paper's split share the features in `workspace`."""

    def __init__(self, path: Path, device: str, pace: Pace, workspace: Workspace | None = None) -> None:
        self._path, self._device, self._pace, self._workspace = path, torch.device(device), pace, workspace
        self._features: dict[Contender, Any] = {}
        self._lessons: dict[tuple[str, int, Fraction], Predictions] = {}  # by teacher, fold and fraction

    def run(self, wanted: NextRun) -> None:
        contender, size = wanted.contender, FULL if wanted.contender.by_fold else wanted.fraction
        reading = "asking its teachers" if contender.teachers else "encoding new rows"
        with ExitStack() as caches:
            with self._pace.step(WorkItem(contender, size, False), f"{contender.name}: {reading}") as advance:
                ready = self._prepared(wanted, caches, advance)
            message = f"{contender.name}: training on {ready.job.n_train:,} rows"
            message += "" if wanted.fold in (None, NO_FOLD) else f", for fold {(wanted.fold or 0) + 1}"
            with self._pace.step(WorkItem(contender, size), message, len(wanted.seeds)) as advance:
                self.save(ready, train(ready.job, ready.features, self._device, advance))

    def on_split(self, wanted: NextRun) -> Ready:
        contender, workspace = wanted.contender, self._workspace
        assert workspace is not None
        if contender not in self._features:
            self._features[contender] = trained_kind(contender).embed(contender, workspace)
        job = split_assignment(Study(self._path), wanted)
        return Ready(wanted, job, self._features[contender], workspace, job.n_train)

    def save(self, ready: Ready, finished: Finished) -> None:
        study, contender, fold = Study(self._path), ready.wanted.contender, ready.wanted.fold
        for run, fit in finished:
            is_refit, model = fold is not None and fold not in study.folds.tested, None
            if is_refit or _keeps_model(study, ready.wanted):
                model = standing_alone(study.manifest, contender, fit.weights, ready.workspace)
            folder = study.run_folder(contender, run.fraction, run.seed, None if is_refit else fold)
            shutil.rmtree(folder, ignore_errors=True)  # a second recipe's run takes the place of the first's
            if is_refit and model:
                write.save_model(folder, model)
            elif fold is None and fit.on_dev:
                write.save_run(folder, run, {"dev": fit.on_dev, "test": fit.on_test}, model)
            else:
                own = run.replace(folds=(fold,), n_train=ready.labelled)
                write.save_run(folder, own, {"folds": fit.on_test}, model)

    def _prepared(self, wanted: NextRun, caches: ExitStack, advance: Advance) -> Ready:
        with memory_explained(self._device):
            fold = wanted.fold
            ready = self.on_split(wanted) if fold is None else self._on_fold(wanted, fold, caches, advance)
            trained_kind(wanted.contender).prepare(ready.features, ready.job.needed_rows, advance)
        return ready

    def _on_fold(self, wanted: NextRun, fold: int, caches: ExitStack, advance: Advance) -> Ready:
        study, contender, targets = Study(self._path), wanted.contender, None
        kind, pool = trained_kind(contender), self._with_unlabelled if contender.teachers else Pool(study)
        rows = pool.splits_for(fold, wanted.fraction, kind.needs_dev(study.task))
        gold, labelled = {split: pool.gold.take(own) for split, own in rows.items()}, len(rows["train"])
        if contender.teachers and len(unlabelled := pool.unlabelled_for(fold)):
            taught = [
                self._answers_of(study, key, fold, wanted.fraction, advance) for key in contender.teachers
            ]
            lessons = (study.task.targets(each) for each in ([Predictions(gold["train"].values)], taught))
            rows["train"], targets = np.append(rows["train"], unlabelled), np.concatenate([*lessons])
            gold["train"] = study.task.gold(
                study.task.hardened(targets), pool.gold.take(rows["train"]).offsets
            )
        return_freed_memory()
        workspace = pool.workspace(str(self._device), caches, np.concatenate([rows[s] for s in SPLIT_ORDER]))
        job = _assignment(study, wanted, gold, len(rows["train"]), targets)
        return Ready(wanted, job, kind.embed(contender, workspace), workspace, labelled)

    @cached_property
    def _with_unlabelled(self) -> Pool:
        return Pool(Study(self._path), with_unlabelled=True)

    def _answers_of(
        self, study: Study, key: str, fold: int, fraction: Fraction, advance: Advance
    ) -> Predictions:
        """On the unlabelled rows, by the teacher's model that has learned from the student's labelled rows alone."""
        teacher, pool = next(each for each in study.manifest.rungs if each.key == key), self._with_unlabelled
        if (key, fold, fraction) in self._lessons:
            return self._lessons[key, fold, fraction]
        if teacher.by_fold:
            own = NextRun(teacher, fold, (study.manifest.seed,), fraction, was_retried(study, teacher))
            model = load_model(self._model_of(study, own, lambda _: advance(0)), str(self._device))
            self._lessons[key, fold, fraction] = model.predict(pool.examples(pool.unlabelled_for(fold)))
        else:
            validation = pool.cross_validation(teacher, str(self._device), lambda _: advance(0))
            for each in {*study.folds.tested, NO_FOLD}:
                answers = validation.without(each, fraction)[1]
                self._lessons[key, each, fraction] = pool.answers_on(pool.unlabelled_for(each), answers)
        return self._lessons[key, fold, fraction]

    def _model_of(self, study: Study, run: NextRun, advance: Advance) -> SavedModel:
        """It is trained again where it was not kept."""
        fold = run.fold if run.fold in study.folds.tested else None
        if (study.run_folder(run.contender, run.fraction, run.seeds[0], fold) / layout.MODEL).exists():
            return saved_model(study, run.contender, fold=fold)
        with ExitStack() as caches:
            ready = self._prepared(run, caches, advance)
            ((_, fit),) = train(ready.job, ready.features, self._device, advance)
            return standing_alone(study.manifest, run.contender, fit.weights, ready.workspace)


def split_assignment(study: Study, wanted: NextRun) -> Assignment:
    gold = {split: study.gold(split) for split in SPLIT_ORDER}
    return _assignment(study, wanted, gold, study.n_train(wanted.fraction))


def _assignment(
    study: Study, wanted: NextRun, gold: dict[Split, Gold], n_train: int, targets: Array | None = None
) -> Assignment:
    ends = np.cumsum([len(gold[split]) for split in SPLIT_ORDER]).tolist()
    rows = {split: range(end - len(gold[split]), end) for split, end in zip(SPLIT_ORDER, ends, strict=True)}
    contender, recipe = wanted.contender, trained_kind(wanted.contender).recipe(study.manifest)
    return Assignment(
        contender,
        wanted.fraction,
        wanted.seeds,
        n_train,
        study.task,
        recipe,
        gold,
        rows,
        targets,
        wanted.gentle,
    )


def _keeps_model(study: Study, wanted: NextRun) -> bool:
    """At full size. Of a model's folds only the first does, unless a student may need the others."""
    if wanted.fraction != FULL or wanted.fold is None:
        return wanted.fraction == FULL
    may_teach = study.manifest.unlabelled is not None and not wanted.contender.teachers
    return wanted.seeds == (study.manifest.seed,) and (wanted.fold == study.folds.tested[0] or may_teach)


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
