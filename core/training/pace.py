"""Progress and time left: the estimated work of each step, corrected by how long like steps really took."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ..models.contenders import kind_of
from ..models.fitting.presets import preset_named
from ..models.fitting.work import Plan, pretraining_work
from ..store.parts import run_counts
from ..store.read import Study
from ..study import FOLDS, FULL, Contender, Manifest, Split
from ..tasks import task_of
from .added import MOST_UNLABELLED
from .loading import choices_of
from .progress import Progress, Tell

# The width and depth of what is not loaded yet.
_EXPECTED_SHAPES = {
    "bert": (768, 12),
    "finetuned": (768, 12),
    "minilm": (384, 6),
    "multilingual-minilm": (384, 12),
    "e5-small": (384, 12),
    "elmo-probe": (1024, 2),
    "random": (800, None),
}
_ENCODER_IN_KEY = re.compile(r"^(finetuned|tuned|taught)-|-start$|-[1-9]\d*$")  # what stands around it
_USUAL_SHAPE = (300, None)
PRETRAINING = Fraction(0)  # a step's fraction, as it comes before every other
_USUAL_FOLDS = 4
_TRUST_SECONDS = 5.0  # so that one short step does not rescale all the others


class WorkItem(NamedTuple):
    """Making the features for a fraction, or fitting on them."""

    contender: Contender
    fraction: Fraction
    fits: bool = True


def plan_of(manifest: Manifest, texts: pa.Table) -> Plan:
    task, words = task_of(manifest.dataset), pc.mean(pc.list_value_length(texts["words"])).as_py()
    tuning = preset_named(manifest.preset).fine_tuning
    items, more = words if task.per_word else 1, manifest.unlabelled.texts if manifest.unlabelled else 0
    return Plan(manifest.dataset.rows, words, items, task.outputs, manifest.recipe, tuning, more)


def expected(names: Sequence[str], manifest: Manifest) -> list[Contender]:
    """Stand-ins for estimating, which load nothing."""
    shapes = _EXPECTED_SHAPES | {
        key: (rung.dimension, rung.depth)
        for rung in manifest.rungs
        for key in ("bert", "finetuned")
        if _is_bert(rung)
    }
    found = []
    for name, choice in zip(names, choices_of(names, manifest), strict=True):
        kind, (dimension, depth) = (
            kind_of(choice),
            shapes.get(_ENCODER_IN_KEY.sub("", choice.key), _USUAL_SHAPE),
        )
        depth = depth if choice.depth is None else choice.depth
        most = kind.most_pieces(task_of(manifest.dataset))
        found.append(kind.contender(choice, name, dimension=dimension, depth=depth, most_pieces=most))
    return found


def look_seconds(
    rungs: Sequence[Contender], manifest: Manifest, plan: Plan, device: str
) -> dict[WorkItem, float]:
    assert manifest.look is not None
    rows = min(sum(plan.rows.values()), manifest.look.sample or 10**12)
    plan, steps = replace(plan, rows={"train": rows * (FOLDS - 1) // FOLDS}), {}
    for rung in {(each.family, each.source): each for each in rungs}.values():  # the deepest makes them all
        steps[WorkItem(rung, FULL, False)] = kind_of(rung).feature_work(rung, plan, rows).seconds(device)
    for rung in rungs:
        steps |= {
            WorkItem(rung, f): kind_of(rung).work(rung, plan, f).seconds(device)
            for f in manifest.look.fractions
        }
    return steps


def held_out_seconds(
    contenders: Sequence[Contender], manifest: Manifest, plan: Plan, device: str
) -> dict[WorkItem, float]:
    steps, adapted = {}, {each.source for each in contenders if each.adaptation}
    for contender in contenders:
        kind, ready = kind_of(contender), -plan.rows["dev"] - plan.rows["test"]
        if kind.is_adapted and contender.source not in adapted:
            steps[WorkItem(contender, PRETRAINING, False)] = pretraining_work(contender, plan).seconds(device)
            adapted.add(contender.source)
        encoded = contender.key == "bert" and manifest.look is not None and manifest.look.sample is None
        for fraction in manifest.fractions:
            new, ready = 0 if encoded else plan.n_train(fraction) - ready, plan.n_train(fraction)
            steps[WorkItem(contender, fraction, False)] = kind.feature_work(contender, plan, new).seconds(
                device
            )
            steps[WorkItem(contender, fraction)] = len(manifest.seeds) * kind.work(
                contender, plan, fraction
            ).seconds(device)
    return steps


def fold_plan(manifest: Manifest, plan: Plan) -> Plan:
    """The sizes of one fold's run."""
    rows, dataset, sample = plan.rows, manifest.dataset, manifest.look and manifest.look.sample
    has_own_test = "test" not in dataset.carved
    folded = min(sum(rows.values()) - rows["test"] * has_own_test, sample or 10**12)
    test, extra = (
        rows["test"] if has_own_test else folded // FOLDS,
        manifest.extra.texts if manifest.extra else 0,
    )
    sizes: dict[Split, int] = {"train": folded - test * (not has_own_test) + extra, "dev": 0, "test": test}
    return replace(plan, rows=sizes, unlabelled=min(plan.unlabelled, MOST_UNLABELLED))


def usual_runs(manifest: Manifest) -> int:
    """Of a model that is trained fold by fold. How many it really gets depends on its scores."""
    return _USUAL_FOLDS if "test" in manifest.dataset.carved else 1


def tuning_seconds(study: Study, names: Sequence[str], device: str) -> dict[WorkItem, float]:
    """For the study's fold-by-fold models and those of the `names`."""
    manifest, steps = study.manifest, {}
    plan = fold_plan(manifest, plan_of(manifest, study.all_texts))
    for each in (
        *(rung for rung in manifest.rungs if rung.by_fold and manifest.tuning),
        *expected(names, manifest),
    ):
        runs = max(0, usual_runs(manifest) - len(study.fold_runs(each)))
        steps[WorkItem(each, FULL)] = runs * kind_of(each).work(each, plan, FULL).seconds(device)
    return steps


def _is_bert(rung: Contender) -> bool:
    return rung.key == f"bert-{rung.depth}"


class Pace:
    def __init__(self, tell: Tell, device: str) -> None:
        self._tell, self._device = tell, device
        self._left: dict[WorkItem, float] = {}
        self._taken: set[WorkItem] = set()
        self._spent, self._foreseen = defaultdict[object, float](float), defaultdict[object, float](float)
        self._done, self._total, self._seeds = 0, 0, 1

    def plan(self, study: Study) -> None:
        """Again whenever the study has gained contenders."""
        manifest, plan = study.manifest, plan_of(study.manifest, study.all_texts)
        self._done, self._total = run_counts(study)
        self._seeds = len(manifest.seeds)
        steps = held_out_seconds(
            [*manifest.trained, *expected(manifest.waiting, manifest)], manifest, plan, self._device
        )
        if manifest.look:
            rungs = [
                *(each for each in manifest.rungs if not each.by_fold),
                *expected(manifest.look.waiting, manifest),
            ]
            steps |= look_seconds(rungs, manifest, plan, self._device)
        self._left = {}
        for step, seconds in steps.items():
            share_left = 1 - len(study.runs_of(step.contender, step.fraction)) / self._runs_in(step)
            if share_left and step not in self._taken:
                self._left[step] = seconds * share_left
        if manifest.tuning:
            self._left |= tuning_seconds(study, manifest.tuning.waiting, self._device)

    @contextmanager
    def step(
        self, step: WorkItem, message: str, runs: int = 0, seconds: float = 0
    ) -> Iterator[Callable[[float], None]]:
        """Yields what to tell the share that is done. The step ends in that many saved `runs`.

        `seconds` are those of one fold, since the plan cannot know how many folds there will be.
        """
        whole, started = self._left.pop(step, 0.0), time.perf_counter()
        foreseen, kind = seconds or (whole * runs / self._runs_in(step) if runs else whole), _kind_of(step)
        self._left[step] = max(0, whole - foreseen)

        def advance(share: float) -> None:
            own = self._slowness(kind, time.perf_counter() - started, foreseen * share)
            rest = sum(
                seconds * (own if _kind_of(each) == kind else self._slowness(_kind_of(each)))
                for each, seconds in self._left.items()
            )
            text = message if step.fits else f"{message}, {share:.0%}"
            self._tell(
                Progress(
                    text, self._done + 0.99 * runs * share, self._total, rest + own * foreseen * (1 - share)
                )
            )

        if step.fits:
            advance(0)
        yield advance
        self._spent[kind] += time.perf_counter() - started
        self._foreseen[kind] += foreseen
        self._taken.add(step)
        self._done += runs
        if runs:
            self.say(f"{step.contender.name}: run saved", timed=True)

    def say(self, message: str, saved: int = 0, timed: bool = False, answered: bool = False) -> None:
        self._done += saved
        left = sum(seconds * self._slowness(_kind_of(step)) for step, seconds in self._left.items())
        self._tell(Progress(message, self._done, self._total, left if timed else None, answered))

    def announce(self) -> None:
        self.say("The ladder has a new recommendation", timed=True, answered=True)

    def _runs_in(self, step: WorkItem) -> int:
        return 1 if step.contender.cross_validated else self._seeds

    def _slowness(self, kind: object, spent: float = 0, foreseen: float = 0) -> float:
        return (self._spent[kind] + spent + _TRUST_SECONDS) / (
            self._foreseen[kind] + foreseen + _TRUST_SECONDS
        )


def _kind_of(step: WorkItem) -> object:
    return step.contender.family, step.fits
