"""Climbing the ladder of the first look. Whatever the first recommendation does not need waits until it is given."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import numpy as np
import torch

from ..contenders import rung_kind
from ..contenders.workspace import Workspace
from ..embeddings.inputs import Inputs
from ..fitting.folds import CrossValidation
from ..machine import return_freed_memory
from ..nn.memory import memory_explained
from ..scoring import SCORES
from ..serving.footprints import Footprints
from ..serving.saved import standing_alone
from ..slices import measure
from ..store import layout, write
from ..store.read import Study
from ..study import FULL, Contender, Run
from .loading import choices_of, with_rungs
from .pace import Pace, Step
from .tables import add_arcs


class Climb:
    """The caller holds the study's lock."""

    def __init__(self, path: Path, device: str, pace: Pace) -> None:
        self._study, self._pace = Study(path), pace
        study, folds = self._study, self._study.folds
        inputs = Inputs(study.all_texts.take(folds.rows), study.task.per_word)
        self._workspace = Workspace(study.task, inputs, study.manifest.seed, device)
        self._gold = study.gold_of(folds.rows)
        self._without_curves: list[tuple[Contender, CrossValidation]] = []
        self._answered = False

    def run(self) -> None:
        with Footprints(self._study) as footprints:
            for rungs, workspace in self._groups():
                new = [rung for rung in rungs if not self._study.runs_of(rung, FULL)]
                missing = [r for r in rungs if not all(self._study.runs_of(r, f) for f in self._fractions)]
                if missing:
                    with memory_explained(torch.device(workspace.device)):
                        self._climb(rungs, missing, workspace)
                for rung in reversed(new):  # the largest first, while no other is in memory
                    footprints.start(rung)
                if any(rung.is_contextual for rung in rungs):
                    footprints.close()
                    self._catch_up(news=bool(missing))
        self._catch_up(news=False)

    @property
    def _fractions(self) -> tuple[Fraction, ...]:
        assert self._study.manifest.look is not None
        return self._study.manifest.look.fractions

    def _groups(self) -> Iterator[tuple[list[Contender], Workspace]]:
        """Rungs that share their features, with a workspace that is closed after them."""
        taken = 0
        while (look := self._study.manifest.look) and (look.waiting or taken < len(look.rungs)):
            return_freed_memory()
            with ExitStack() as caches:
                workspace, manifest = self._workspace.emptied(caches), self._study.manifest
                if taken == len(look.rungs):
                    self._pace.say("Loading the next model of the first look", timed=True)
                    rungs = with_rungs(look.rungs, choices_of(look.waiting[:1], manifest)[0], workspace)
                    look = look.model_copy(update={"rungs": rungs, "waiting": look.waiting[1:]})
                    write.save_manifest(self._study.path, manifest.model_copy(update={"look": look}))
                    self._study = Study(self._study.path)
                    self._pace.plan(self._study)
                alike = groupby(look.rungs[taken:], lambda rung: (rung.family, rung.source))
                group = next((list(members) for _, members in alike), [])
                taken += len(group)
                yield group, workspace

    def _climb(self, rungs: Sequence[Contender], missing: Sequence[Contender], workspace: Workspace) -> None:
        kind, basis = rung_kind(rungs[0]), self._study.folds.order
        with self._pace.step(Step(rungs[-1], FULL, fits=False), f"{rungs[-1].name}: encoding") as advance:
            tables = kind.features(rungs, workspace, self._gold, basis, advance)
        for rung in rungs:
            new = not self._study.runs_of(rung, FULL)
            return_freed_memory()
            with self._pace.step(Step(rung, FULL), f"{rung.name}: cross-validating", int(new)):
                started, solver = time.perf_counter(), next(tables)
                if rung in missing:
                    validation = CrossValidation(workspace.task, self._gold, self._study.folds, solver)
                    self._without_curves.append((rung, validation))
                    if new:
                        self._save(rung, FULL, validation, started)
            if self._answered:
                self._draw_curves()

    def _catch_up(self, news: bool) -> None:
        if news:
            self._pace.say("The ladder has a new recommendation", timed=True, answered=True)
        if not self._answered:
            self._answered = True
            self._store_metrics()
        self._draw_curves()

    def _store_metrics(self) -> None:
        root = self._study.root(cross_validated=True)
        if missing := [f for f in reversed(self._fractions) if not layout.metrics_file(root, f).exists()]:
            self._pace.say("Parsing the sentences", timed=True)
            self._study = add_arcs(self._study, self._study.folds.rows)
            everything = self._study.view(self._study.manifest.rungs, "look")
            for fraction in missing:
                write.save_metrics(root, fraction, measure(everything, fraction))

    def _draw_curves(self) -> None:
        while self._without_curves:
            rung, validation = self._without_curves.pop(0)
            for fraction in (f for f in self._fractions if f != FULL and not self._study.runs_of(rung, f)):
                with self._pace.step(Step(rung, fraction), f"{rung.name}: its learning curve", 1):
                    self._save(rung, fraction, validation, time.perf_counter())

    def _save(self, rung: Contender, fraction: Fraction, validation: CrossValidation, started: float) -> None:
        """At full size, the model is kept."""
        study, found = self._study, validation.at(fraction)
        scored = study.view([rung], "test" if study.folds.has_own_test else "folds")
        items = self._gold.items_of(np.searchsorted(study.folds.rows, scored.rows("test")))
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
        model, answers = None, replace(found.predictions, probabilities=None)
        if fraction == FULL:
            model = standing_alone(study.manifest, rung, found.weights, self._workspace)
            answers = found.predictions
        write.save_run(study.run_folder(rung, fraction, run.seed), run, {"folds": answers}, model)
