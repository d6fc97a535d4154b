"""Which fine-tuned or taught model is trained next. Folds, and then seeds, go where the answer is in doubt.

It counts work in operations and not in seconds, so that a resumed study makes the runs of an unbroken one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from ..models.contenders import kind_of
from ..models.fitting.work import Plan
from ..store.read import Study
from ..study import FULL, NO_FOLD, Contender, Outlook

# The work that doubts may take, in runs of the dearest model. The recommended one is finished beyond it.
ALLOWED_RUNS = 5
_ENOUGH_ROWS = 2000  # tested, for a score that is not in doubt


@dataclass(frozen=True)
class NextRun:
    contender: Contender
    fold: (
        int | None
    )  # the one that it does not learn from; None for the paper's split, which tests on the first
    seeds: tuple[int, ...]  # several where they train as one
    fraction: Fraction = FULL  # of the labelled rows, for its teachers too
    gentle: bool = False


class FoldRules:
    def __init__(self, study: Study, plan: Plan, outlook: Outlook) -> None:
        self._study, self._outlook = study, outlook
        self._models = {each.key: each for each in study.manifest.rungs if each.by_fold}
        self._runs = {key: study.fold_runs(each) for key, each in self._models.items()}
        self._work = {key: kind_of(each).work(each, plan, FULL).flops for key, each in self._models.items()}
        named = study.manifest.tuning.named if study.manifest.tuning else ()
        self._named = [key for key in named if key in self._models]

    def first_run(self) -> NextRun | None:
        """Every model starts with one fold, students last. One that ends under its own probe starts again."""
        for key, runs in sorted(
            self._runs.items(), key=lambda each: self._models[each[0]].method == "taught"
        ):
            if not runs or runs[0].folds[0] != self._study.folds.tested[0]:
                return self._following(key)
            is_retried = "second_recipe" in runs[0].flags
            # The user's own test rows choose no recipe.
            if (
                key in self._outlook.under_probe
                and not is_retried
                and len(runs) == 1
                and runs[0].folds != (NO_FOLD,)
            ):
                return NextRun(self._models[key], runs[0].folds[0], (runs[0].seed,), gentle=True)
        return None

    def further_run(self) -> NextRun | None:
        return next(filter(None, map(self._following, self._worth_more())), None)

    def curve_run(self) -> NextRun | None:
        """At a smaller size that was asked for, on each fold that the model has answered at full size."""
        study, tuning, look = self._study, self._study.manifest.tuning, self._study.manifest.look
        fractions = sorted({*tuning.fractions} & {*look.fractions}) if tuning and look else []
        for fraction, key in product(fractions, self._named):
            done = {fold for run in study.fold_runs(self._models[key], fraction) for fold in run.folds}
            for fold in (each for each in study.answered_folds(self._models[key]) if each not in done):
                return NextRun(self._models[key], fold, (study.manifest.seed,), fraction)
        return None

    def refit(self) -> NextRun | None:
        """Of the recommended model, on all rows."""
        chosen = self._models.get(self._outlook.chosen or "")
        return missing_refit(self._study, chosen) if chosen else None

    @property
    def settled(self) -> set[str]:
        """Those that, as things stand, get no further fold."""
        return {key for key, runs in self._runs.items() if runs} - {
            *filter(self._following, self._worth_more())
        }

    def _worth_more(self) -> Iterator[str]:
        usual = [key for key in self._models if key not in self._named]
        spent = sum(len(self._runs[key]) * self._work[key] for key in usual)
        left = ALLOWED_RUNS * max((self._work[key] for key in usual), default=0) - spent
        yield from (key for key in self._outlook.in_doubt if key in self._named or self._work[key] <= left)
        if (chosen := self._outlook.chosen) in self._models:
            tested = self._study.view([self._models[chosen]], "look").rows("test")
            has_every_fold = len(self._runs[chosen]) >= len(self._study.folds.tested)
            if not has_every_fold and len(tested) < _ENOUGH_ROWS:
                yield chosen

    def _following(self, key: str) -> NextRun | None:
        """A student waits for its teachers' runs on that fold, which are worth having for their own sake."""
        runs, study = self._runs[key], self._study
        done = {(run.seed, *run.folds) for run in runs}
        place = next(
            (each for each in product(study.manifest.seeds, study.folds.tested) if each not in done), None
        )
        if place is None:
            return None
        for teacher in filter(self._models.__contains__, self._models[key].teachers):
            if place[1] not in study.answered_folds(self._models[teacher]):
                return self._following(teacher)
        return NextRun(self._models[key], place[1], place[:1], gentle=was_retried(study, self._models[key]))


def missing_refit(study: Study, contender: Contender) -> NextRun | None:
    """With test rows of its own, a study's tested model has learned from all the others already."""
    seed = study.manifest.seed
    if not contender.by_fold or study.folds.has_own_test or study.run_folder(contender, FULL, seed).exists():
        return None
    return NextRun(contender, NO_FOLD, (seed,), gentle=was_retried(study, contender))


def was_retried(study: Study, contender: Contender) -> bool:
    """Whether it took the gentler recipe, which its later runs then keep."""
    return any("second_recipe" in run.flags for run in study.fold_runs(contender)[:1])
