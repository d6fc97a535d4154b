"""The parts of a study that results are read from: its first look, and its contenders on the test split."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from ..study import FULL, Contender
from .plan import planned_runs
from .read import Study


def finished_fractions(study: Study) -> list[Fraction]:
    """Those at which every contender has a run, ascending."""
    contenders = study.manifest.contenders
    fractions = study.manifest.fractions if study.manifest.trained else ()
    return [f for f in fractions if all(study.runs_at(each.key, f) for each in contenders)]


def look(study: Study) -> Study | None:
    """The rungs that are finished in every fold: on the user's own test rows where there are some, else on every row.

    Where there are none, it is those that have begun, on the folds that they share.
    """
    begun = rungs(study)
    complete = tuple(each for each in begun if {*study.folds.tested} <= {*study.answered_folds(each)})
    return of_rungs(study, complete or begun) if begun else None


def rungs(study: Study) -> tuple[Contender, ...]:
    """Those that have a result."""
    return tuple(each for each in study.whole.manifest.rungs if study.runs_of(each, FULL))


def of_rungs(study: Study, chosen: Iterable[Contender]) -> Study:
    """On the tested rows that all of them have answered."""
    if study.folds.has_own_test:
        return study.view((*chosen, *given(study)), "test")
    everywhere = (each for each in given(study) if np.isin(study.folds.rows, study.given(each.key).row).all())
    return study.view((*chosen, *everywhere), "folds")


def answered_by(compared: Study, own: Contender) -> Study:
    """Of the rows that a view's models are compared on, those that a given model has answered."""
    is_in_view = own in compared.manifest.contenders
    if is_in_view and np.isin(compared.rows("test"), compared.given(own.key).rows_answered).all():
        return compared
    first, *others = compared.manifest.trained
    return compared.view((first, *(each for each in others if each.by_fold), own), "answered")


def on_every_row(study: Study) -> Study | None:
    """The rungs that have answered the folds and any given test rows alike."""
    found = [each for each in rungs(study) if {*study.folds.of_row.tolist()} <= {*study.answered_folds(each)}]
    return study.view(found, "look") if found else None


def training_folds(study: Study) -> Study | None:
    """What stands beside the user's own test rows: the rungs cross-validated on the other rows."""
    everywhere = on_every_row(study) if study.folds.has_own_test else None
    return study.view(everywhere.manifest.trained, "folds") if everywhere else None


def held_out(study: Study) -> Study:
    """Without the contenders that lag behind the largest size at which a verdict is possible.

    Adding a slow contender would otherwise pull every result back to the few rows that it has reached.
    """
    whole = study.whole
    everyone = whole.manifest.contenders
    for fraction in reversed(whole.manifest.fractions):
        ready = tuple(each for each in everyone if whole.runs_at(each.key, fraction))
        if any(each.is_contextual for each in ready) and any(each.role == "cheap" for each in ready):
            return whole if ready == everyone else whole.view(ready, "test")
    return whole


def on_test(study: Study) -> Study:
    """The held-out contenders, or until they have a result, the rungs on the same rows."""
    first, heads = look(study), held_out(study)
    if first is None or finished_fractions(heads):
        return heads
    return study.view((*rungs(study), *given(study)), "test")


def main(study: Study) -> Study:
    """What a report's curves, standings and slices are about."""
    first, tested = look(study), on_test(study)
    has_everyone = first and {*given(study)} <= {*first.manifest.contenders}
    return first if first and has_everyone and tested.cross_validated else tested


def given(study: Study) -> tuple[Contender, ...]:
    return study.whole.manifest.given


def run_counts(study: Study) -> tuple[int, int]:
    """Finished and planned. A name that is not loaded yet counts as one contender."""
    manifest = study.whole.manifest
    runs = planned_runs(manifest)
    by_fold = sum(len(study.fold_runs(each)) for each in manifest.rungs if each.by_fold)
    done = sum(run.seed == seed for each, fraction, seed in runs for run in study.runs_of(each, fraction))
    waiting = len(manifest.waiting) * len(manifest.fractions) * len(manifest.seeds)
    if manifest.look:
        waiting += len(manifest.look.waiting) * len(manifest.look.fractions)
    if manifest.tuning:  # how many folds it will take is not known yet
        waiting += 1 + len(manifest.tuning.waiting)
    return done + by_fold, len(runs) + by_fold + waiting


def is_finished(study: Study) -> bool:
    done, planned = run_counts(study)
    return done == planned
