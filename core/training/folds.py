"""Training a contender on one fold: giving it its rows and its teachers' answers, and storing what it did."""

from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from ..machine import return_freed_memory
from ..models.contenders import load_model, trained_kind
from ..models.contenders.base import Advance, Assignment, Fit
from ..models.nn.memory import memory_explained
from ..scoring import Array, Gold, Predictions
from ..shipping.serving.saved import saved_model, standing_alone
from ..store import layout, write
from ..store.models import SavedModel
from ..store.read import Study
from ..study import FULL, NO_FOLD, SPLIT_ORDER, Contender, Run, Split
from .pool import Pool
from .schedule import train

_DEV_SHARE, _MOST_DEV_ROWS = 0.1, 1000


@dataclass(frozen=True)
class FoldRun:
    contender: Contender
    seed: int
    fold: int  # the one that it does not learn from
    gentle: bool = False
    fraction: Fraction = FULL  # of the labelled rows, for its teachers too


class FoldTrainer:
    """The caller holds the study's lock."""

    def __init__(self, path: Path, device: str) -> None:
        self._path, self._device = path, device
        self._lessons: dict[tuple[str, int, Fraction], Predictions] = {}  # by teacher, fold and fraction

    def run(self, wanted: FoldRun, advance: Advance) -> None:
        """Only the first fold's model is kept, unless a student may need the others'."""
        study, (run, fit, model) = Study(self._path), self._trained(wanted, advance)
        is_first, folder = wanted.fold == study.folds.tested[0], study.run_folder
        if wanted.fold not in study.folds.tested:
            write.save_model(folder(wanted.contender, FULL, wanted.seed), model)
            return
        may_teach = study.manifest.unlabelled and not wanted.contender.teachers
        keeps = (wanted.seed, wanted.fraction) == (study.manifest.seed, FULL) and (is_first or may_teach)
        own = folder(wanted.contender, wanted.fraction, wanted.seed, wanted.fold)
        write.save_run(own, run, {"folds": fit.on_test}, model if keeps else None)

    def _trained(self, wanted: FoldRun, advance: Advance) -> tuple[Run, Fit, SavedModel]:
        study, contender = Study(self._path), wanted.contender
        kind, pool = trained_kind(contender), self._with_unlabelled if contender.teachers else Pool(study)
        rows = _rows(pool, wanted, kind.needs_dev(study.task))
        gold, labelled, targets = (
            {split: pool.gold.take(own) for split, own in rows.items()},
            len(rows["train"]),
            None,
        )
        if contender.teachers and len(unlabelled := pool.unlabelled_for(wanted.fold)):
            taught = [self._answers_of(study, key, wanted, advance) for key in contender.teachers]
            lessons = (study.task.targets(each) for each in ([Predictions(gold["train"].values)], taught))
            rows["train"], targets = np.append(rows["train"], unlabelled), np.concatenate([*lessons])
            gold["train"] = study.task.gold(
                study.task.hardened(targets), pool.gold.take(rows["train"]).offsets
            )
        job = Assignment(
            contender,
            wanted.fraction,
            (wanted.seed,),
            len(rows["train"]),
            study.task,
            kind.recipe(study.manifest),
            gold,
            _spans(gold),
            targets,
            wanted.gentle,
        )
        return_freed_memory()
        with ExitStack() as caches, memory_explained(device := torch.device(self._device)):
            workspace = pool.workspace(
                self._device, caches, np.concatenate([rows[split] for split in SPLIT_ORDER])
            )
            features = kind.embed(contender, workspace)
            kind.prepare(features, job.needed_rows, lambda share: None)
            ((run, fit),) = train(job, features, device, advance)
            model = standing_alone(study.manifest, contender, fit.weights, workspace)
        return run.model_copy(update={"folds": (wanted.fold,), "n_train": labelled}), fit, model

    @cached_property
    def _with_unlabelled(self) -> Pool:
        return Pool(Study(self._path), with_unlabelled=True)

    def _answers_of(self, study: Study, key: str, student: FoldRun, advance: Advance) -> Predictions:
        """On the unlabelled rows, by the teacher's model that has learned from the student's labelled rows alone."""
        teacher, pool = next(each for each in study.manifest.rungs if each.key == key), self._with_unlabelled
        fold, fraction = student.fold, student.fraction
        if (key, fold, fraction) in self._lessons:
            return self._lessons[key, fold, fraction]
        if teacher.by_fold:
            model = load_model(self._model_of(study, teacher, student, advance), self._device)
            self._lessons[key, fold, fraction] = model.predict(pool.examples(pool.unlabelled_for(fold)))
        else:
            validation = pool.cross_validation(teacher, self._device, lambda _: advance(0))
            for each in {*study.folds.tested, NO_FOLD}:
                answers = validation.without(each, fraction)[1]
                self._lessons[key, each, fraction] = pool.answers_on(pool.unlabelled_for(each), answers)
        return self._lessons[key, fold, fraction]

    def _model_of(self, study: Study, teacher: Contender, student: FoldRun, advance: Advance) -> SavedModel:
        seed, fold = study.manifest.seed, student.fold if student.fold in study.folds.tested else None
        file = study.run_folder(teacher, student.fraction, seed, fold) / layout.MODEL
        if file.exists():
            return saved_model(study, teacher, fold=fold)
        own = FoldRun(teacher, seed, student.fold, was_retried(study, teacher), student.fraction)
        return self._trained(own, lambda _: advance(0))[2]


def was_retried(study: Study, contender: Contender) -> bool:
    """Whether it took the gentler recipe, which its later runs then keep."""
    return "second_recipe" in study.runs_of(contender, FULL)[0].flags


def _rows(pool: Pool, wanted: FoldRun, needs_dev: bool) -> dict[Split, Array]:
    """A refit on all rows has none to be tested on, and answers two of its own."""
    learned = pool.folds.training_rows([wanted.fold], wanted.fraction)
    own = learned[learned < len(pool.folds.rows)]
    dev = own[: min(_MOST_DEV_ROWS, max(1, round(_DEV_SHARE * len(own)))) if needs_dev else 0]
    return {
        "train": learned[len(dev) :],
        "dev": dev,
        "test": test if len(test := pool.rows_of(wanted.fold)) else own[:2],
    }


def _spans(gold: dict[Split, Gold]) -> dict[Split, range]:
    ends = np.cumsum([len(gold[split]) for split in SPLIT_ORDER]).tolist()
    return {split: range(end - len(gold[split]), end) for split, end in zip(SPLIT_ORDER, ends, strict=True)}
