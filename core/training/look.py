"""The linear models of the first look. Whatever the first recommendation does not need waits until it is given."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import torch

from ..errors import ModelError
from ..machine import return_freed_memory
from ..models.contenders import kind_of, linear_kind
from ..models.contenders.workspace import Workspace
from ..models.fitting.folds import CrossValidation
from ..models.fitting.work import DEAR_FLOPS, Work
from ..models.nn.memory import memory_explained
from ..scoring import SCORES
from ..shipping.serving.footprints import Footprints
from ..shipping.serving.saved import standing_alone
from ..slices import measure
from ..store import layout, write
from ..store.plan import planned_runs
from ..store.read import Study
from ..study import FULL, Contender, Look, Run
from .early import early_answer
from .loading import choices_of, with_rungs
from .pace import Pace, WorkItem, expected, plan_of
from .pool import Pool
from .progress import Judge
from .tables import add_arcs

log = logging.getLogger("worthit")
_LONG_WAIT = 30  # seconds; before an encoder that takes longer, the cheap models give their answer


class FirstLook:
    """The caller holds the study's lock."""

    def __init__(self, path: Path, device: str, pace: Pace, judge: Judge) -> None:
        self._study, self._device, self._pace, self._judge = Study(path), device, pace, judge
        self._pool = Pool(self._study)
        self._workspace = self._pool.workspace(device, None)
        self._without_curves: list[tuple[Contender, CrossValidation]] = []
        self._answered, self._early = False, ""

    def run(self) -> None:
        self._early = early_answer(self._study, self._device, partial(self._pace.say, timed=True))
        with Footprints(self._study) as footprints:
            for rungs, workspace in self._groups():
                new = [rung for rung in rungs if not self._study.runs_of(rung, FULL)]
                missing = [rung for rung in rungs if self._lacking(rung)]
                if (
                    new
                    and not self._answered
                    and self._encoding(rungs[-1]).seconds(self._device) > _LONG_WAIT
                ):
                    footprints.close()
                    self._pace.announce()
                if missing:
                    with memory_explained(torch.device(workspace.device)):
                        self._cross_validate(rungs, missing, workspace)
                for rung in reversed(new):  # the largest first, while no other is in memory
                    footprints.start(rung)
                if any(rung.is_contextual for rung in rungs):
                    footprints.close()
                    self._catch_up(news=bool(missing))
        self._catch_up(news=False)

    @property
    def _look(self) -> Look:
        assert self._study.manifest.look is not None
        return self._study.manifest.look

    @property
    def _linear(self) -> list[Contender]:
        return [rung for rung in self._look.rungs if not rung.by_fold]

    def _lacking(self, rung: Contender) -> list[Fraction]:
        planned = planned_runs(self._study.manifest, [rung])
        return [fraction for _, fraction, _ in planned if not self._study.runs_of(rung, fraction)]

    def _groups(self) -> Iterator[tuple[list[Contender], Workspace]]:
        """Rungs that share their features, with a workspace that is closed after them."""
        taken = 0
        while self._look.waiting or taken < len(self._linear):
            return_freed_memory()
            with ExitStack() as caches:
                workspace = self._workspace.emptied(caches)
                if taken == len(self._linear):
                    self._load_next(workspace)
                alike = groupby(self._linear[taken:], lambda rung: (rung.family, rung.source))
                group = next((list(members) for _, members in alike), [])
                taken += len(group)
                yield group, workspace

    def _load_next(self, workspace: Workspace) -> None:
        manifest, (name, *waiting) = self._study.manifest, self._look.waiting
        (coming,), grown = expected([name], manifest), None
        self._pace.say("Loading the next model of the first look", timed=True)
        try:
            if not self._is_unlikely_to_repay(coming):
                grown = with_rungs(self._look.rungs, choices_of([name], manifest)[0], workspace)
        except ModelError as error:
            if coming.is_contextual:
                raise
            log.warning("The first look goes on without %s. %s", name, error)
        change = {"rungs": grown} if grown else {"skipped": (*self._look.skipped, name)}
        look = self._look.replace(**change, waiting=tuple(waiting))
        write.save_manifest(self._study.path, manifest.replace(look=look))
        self._study = Study(self._study.path)
        self._pace.plan(self._study)

    def _is_unlikely_to_repay(self, coming: Contender) -> bool:
        """A dear encoder, after a smaller one that read the same text has fallen behind a cheap model."""
        tried = any(rung.is_contextual and rung.most_pieces == coming.most_pieces for rung in self._linear)
        is_dear = self._device == "cpu" and self._encoding(coming).flops > DEAR_FLOPS
        return tried and is_dear and self._judge(Study(self._study.path)).encoders_trail

    def _encoding(self, rung: Contender) -> Work:
        plan = plan_of(self._study.manifest, self._study.all_texts)
        return kind_of(rung).feature_work(rung, plan, len(self._pool.gold))

    def _cross_validate(
        self, rungs: Sequence[Contender], missing: Sequence[Contender], workspace: Workspace
    ) -> None:
        kind, pool = linear_kind(rungs[0]), self._pool
        with self._pace.step(WorkItem(rungs[-1], FULL, fits=False), f"{rungs[-1].name}: encoding") as advance:
            tables = kind.features(rungs, workspace, pool.gold, pool.basis, advance)
        for rung in rungs:
            new = not self._study.runs_of(rung, FULL)
            return_freed_memory()
            doing = f"{rung.name}: cross-validating" + (f". {self._early}" if self._early else "")
            with self._pace.step(WorkItem(rung, FULL), doing, int(new)) as advance:
                started, solver = time.perf_counter(), next(tables)
                if rung in missing:
                    validation = CrossValidation(workspace.task, pool.gold, pool.folds, solver, advance)
                    self._without_curves.append((rung, validation))
                    if new:
                        self._save(rung, FULL, validation, started)
            if self._answered:
                self._draw_curves()

    def _catch_up(self, news: bool) -> None:
        if news:
            self._pace.announce()
        if not self._answered:
            self._answered, self._early = True, ""
            self._store_metrics()
        self._draw_curves()

    def _store_metrics(self) -> None:
        root = self._study.root(cross_validated=True)
        if missing := [
            f for f in reversed(self._look.fractions) if not layout.metrics_file(root, f).exists()
        ]:
            self._pace.say("Parsing the sentences", timed=True)
            self._study = add_arcs(self._study, self._study.folds.rows)
            # They depend on the folds alone, so any rung that is taken to have answered them all will do.
            everything = self._study.view([self._look.rungs[0].replace(method="linear")], "look")
            for fraction in missing:
                write.save_metrics(root, fraction, measure(everything, fraction))

    def _draw_curves(self) -> None:
        while self._without_curves:
            rung, validation = self._without_curves.pop(0)
            for fraction in (each for each in self._lacking(rung) if each != FULL):
                with self._pace.step(WorkItem(rung, fraction), f"{rung.name}: its learning curve", 1):
                    self._save(rung, fraction, validation, time.perf_counter())

    def _save(self, rung: Contender, fraction: Fraction, validation: CrossValidation, started: float) -> None:
        """At full size, the model is kept."""
        study, found = self._study, validation.at(fraction)
        scored = study.view([rung], "test" if study.folds.has_own_test else "folds")
        items = self._pool.gold.items_of(np.searchsorted(study.folds.rows, scored.rows("test")))
        everyone = study.folds.rows[study.folds.order]
        subsets = [rows for _, rows in scored.training_rows(fraction)]
        lacking = any(
            study.task.lacks_classes(study.gold_of(np.append(rows, everyone)), len(rows)) for rows in subsets
        )
        run = Run(
            contender=rung.key,
            fraction=fraction,
            seed=study.manifest.seed,
            n_train=scored.n_train(fraction),
            penalty=found.penalty,
            dev_score=None,
            score=SCORES[study.dataset.score](scored.gold("test"), found.predictions.values[items]),
            flags=("missing_classes",) if lacking else (),
            seconds=round(time.perf_counter() - started, 2),
            device=self._workspace.device,
        )
        own = self._pool.answers_on(np.arange(len(study.folds.rows)), found.predictions)
        model, answers = None, replace(own, probabilities=None)
        if fraction == FULL:
            model = standing_alone(study.manifest, rung, found.weights, self._workspace)
            answers = own
        write.save_run(study.run_folder(rung, fraction, run.seed), run, {"folds": answers}, model)
