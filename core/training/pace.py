"""Progress and time left: the estimated work of each step, corrected by how long like steps really took."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ..models.contenders import kind_of
from ..models.fitting.presets import preset_named
from ..models.fitting.work import Plan, Work, pretraining_work
from ..store.parts import run_counts
from ..store.plan import seeds_at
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
    items, more = task.vectors_in(words), manifest.unlabelled.texts if manifest.unlabelled else 0
    return Plan(manifest.dataset.rows, words, items, task.outputs, manifest.recipe, tuning, more)


def waiting_names(manifest: Manifest) -> list[str]:
    """Of the models that no stage has loaded yet."""
    return [name for part in (manifest, manifest.look, manifest.tuning) if part for name in part.waiting]


def expected(names: Sequence[str], manifest: Manifest) -> list[Contender]:
    """Stand-ins for estimating, which load nothing."""
    shapes, found = dict(_EXPECTED_SHAPES), []
    for rung in (each for each in manifest.rungs if each.key == f"bert-{each.depth}"):
        shapes["bert"] = shapes["finetuned"] = rung.dimension, rung.depth
    for name, choice in zip(names, choices_of(names, manifest), strict=True):
        kind, (dimension, depth) = (
            kind_of(choice),
            shapes.get(_ENCODER_IN_KEY.sub("", choice.key), _USUAL_SHAPE),
        )
        depth = depth if choice.depth is None else choice.depth
        most = kind.most_pieces(task_of(manifest.dataset))
        found.append(kind.contender(choice, name, dimension=dimension, depth=depth, most_pieces=most))
    return found


def seconds_of(
    contenders: Sequence[Contender], manifest: Manifest, plan: Plan, device: str
) -> dict[WorkItem, float]:
    """Of every step that they need, from the start."""
    held_out = [each for each in contenders if not each.cross_validated]
    linear = [each for each in contenders if each.cross_validated and not each.by_fold]
    steps = {step: work.seconds(device) for step, work in _held_out_work(held_out, manifest, plan)}
    steps |= {step: work.seconds(device) for step, work in _look_work(linear, manifest, plan)}
    for each in (each for each in contenders if each.by_fold):
        steps[WorkItem(each, FULL)] = (
            kind_of(each).work(each, fold_plan(manifest, plan), FULL).seconds(device)
        )
    return {step: seconds * (_runs_in(step, manifest) if step.fits else 1) for step, seconds in steps.items()}


def _look_work(rungs: Sequence[Contender], manifest: Manifest, plan: Plan) -> Iterator[tuple[WorkItem, Work]]:
    if manifest.look is None:
        return
    rows = min(sum(plan.rows.values()), manifest.look.sample or 10**12)
    plan = replace(plan, rows={"train": rows * (FOLDS - 1) // FOLDS})
    for rung in {(each.family, each.source): each for each in rungs}.values():  # the deepest makes them all
        yield WorkItem(rung, FULL, False), kind_of(rung).feature_work(rung, plan, rows)
    for rung, fraction in product(rungs, manifest.look.fractions):
        yield WorkItem(rung, fraction), kind_of(rung).work(rung, plan, fraction)


def _held_out_work(
    contenders: Sequence[Contender], manifest: Manifest, plan: Plan
) -> Iterator[tuple[WorkItem, Work]]:
    adapted = {each.source for each in contenders if each.adaptation}
    for contender in contenders:
        kind, ready = kind_of(contender), -plan.rows["dev"] - plan.rows["test"]
        if kind.is_adapted and contender.source not in adapted:
            yield WorkItem(contender, PRETRAINING, False), pretraining_work(contender, plan)
            adapted.add(contender.source)
        encoded = contender.key == "bert" and manifest.look is not None and manifest.look.sample is None
        for fraction in manifest.fractions:
            new, ready = 0 if encoded else plan.n_train(fraction) - ready, plan.n_train(fraction)
            yield WorkItem(contender, fraction, False), kind.feature_work(contender, plan, new)
            yield WorkItem(contender, fraction), kind.work(contender, plan, fraction)


def fold_plan(manifest: Manifest, plan: Plan) -> Plan:
    """The sizes of one fold's run."""
    rows, dataset, sample = plan.rows, manifest.dataset, manifest.look and manifest.look.sample
    has_own_test = "test" not in dataset.carved
    folded = min(sum(rows.values()) - rows["test"] * has_own_test, sample or 10**12)
    test = rows["test"] if has_own_test else folded // FOLDS
    extra = manifest.extra.texts if manifest.extra else 0
    sizes: dict[Split, int] = {"train": folded - test * (not has_own_test) + extra, "dev": 0, "test": test}
    return replace(plan, rows=sizes, unlabelled=min(plan.unlabelled, MOST_UNLABELLED))


def _runs_in(step: WorkItem, manifest: Manifest) -> int:
    """How many a fold-by-fold model really gets depends on its scores."""
    if step.contender.by_fold:
        return _USUAL_FOLDS if "test" in manifest.dataset.carved else 1
    return len(seeds_at(manifest, step.contender, step.fraction))


class Pace:
    def __init__(self, tell: Tell, device: str) -> None:
        self._listener, self._device, self._share = tell, device, 0.0
        self._left: dict[WorkItem, float] = {}
        self._of_one_run: dict[WorkItem, float] = {}
        self._taken: set[WorkItem] = set()
        self._spent, self._foreseen = defaultdict[object, float](float), defaultdict[object, float](float)
        self._done, self._total, self._started = 0, 0, time.perf_counter()

    def plan(self, study: Study, settled: Collection[str] = ()) -> None:
        """Again whenever the study has gained contenders. The `settled` ones are expected to get no more folds."""
        manifest, plan = study.manifest, plan_of(study.manifest, study.all_texts)
        self._done, self._total = run_counts(study)
        self._left = {}
        rungs = (each for each in manifest.rungs if manifest.tuning or not each.by_fold)
        contenders = [*manifest.trained, *rungs, *expected(waiting_names(manifest), manifest)]
        for step, seconds in seconds_of(contenders, manifest, plan, self._device).items():
            own = step.contender
            done = study.fold_runs(own) if own.by_fold else study.runs_of(own, step.fraction)
            if (runs := _runs_in(step, manifest)) and (own.by_fold or step not in self._taken):
                left = 0 if own.by_fold and own.key in settled else max(int(own.by_fold), runs - len(done))
                self._of_one_run[step] = seconds / runs
                self._left[step] = seconds * max(0, left) / runs

    @contextmanager
    def step(self, step: WorkItem, message: str, runs: int = 0) -> Iterator[Callable[[float], None]]:
        """Yields what to tell the share that is done. The step ends in that many saved `runs`."""
        whole, started = self._left.pop(step, 0.0), time.perf_counter()
        foreseen, kind = runs * self._of_one_run.get(step, 0) or whole, _kind_of(step)
        self._left[step] = max(0, whole - foreseen)

        def advance(share: float) -> None:
            own = self._slowness(kind, time.perf_counter() - started, foreseen * share)
            left = own * foreseen * (1 - share) + sum(
                seconds * (own if _kind_of(each) == kind else self._slowness(_kind_of(each)))
                for each, seconds in self._left.items()
            )
            text = message if step.fits else f"{message}, {share:.0%}"
            self._tell(Progress(text, self._done + 0.99 * runs * share, self._total, left))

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

    def _tell(self, progress: Progress) -> None:
        if progress.seconds_left:
            spent = time.perf_counter() - self._started
            self._share = spent / (spent + progress.seconds_left)
        self._listener(replace(progress, share=self._share))

    def _slowness(self, kind: object, spent: float = 0, foreseen: float = 0) -> float:
        return (self._spent[kind] + spent + _TRUST_SECONDS) / (
            self._foreseen[kind] + foreseen + _TRUST_SECONDS
        )


def _kind_of(step: WorkItem) -> object:
    return step.contender.family, step.fits
