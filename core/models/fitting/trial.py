"""Training one head at one learning rate, a dev check at a time."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, tee

import numpy as np
import torch

from ...scoring import SCORES, Array, Gold
from ...study import RateTrial, Recipe
from ...tasks.base import Task
from ..embeddings.features import Features
from ..nn.denormals import denormals_flushed
from ..nn.memory import InParts
from .budget import Budget
from .heads import build_head
from .inference import infer, stored_weights, targets_of

_BATCHES_PER_POOL = 16  # heads that pad sort this many batches' rows by length
_TELL_EVERY_SECONDS = 2
_AVERAGE_EVERY = 4
_AVERAGE_RECENCY = 8  # polynomial decay: the average leans on about the last tenth of the steps


@dataclass(frozen=True)
class Problem:
    """What the trials of one sweep share. The training subset is the first `n_train` rows of the features."""

    task: Task
    recipe: Recipe
    features: Features
    train: Gold
    n_train: int
    fraction: Fraction
    dev: Gold
    dev_rows: range
    seed: int
    device: torch.device

    @property
    def budget(self) -> Budget:
        return Budget(self.recipe, self.n_train, self.fraction)

    @property
    def steps_per_check(self) -> int:
        return self.budget.steps_per_check


@dataclass(frozen=True, order=True)
class Check:
    """Better is greater: by score, and by loss among equal scores."""

    score: float
    minus_loss: float


DIVERGED = Check(-math.inf, -math.inf)


class Trial:
    """Its result depends on the problem and the rate alone, whichever other trials run beside it."""

    def __init__(self, problem: Problem, rate: float) -> None:
        self.rate = rate
        self.checks: list[Check] = []
        self.best_weights: dict[str, Array] = {}
        self.problem = problem
        recipe = problem.recipe
        torch.manual_seed(problem.seed)
        subset = problem.train.values[: problem.train.offsets[problem.n_train]]
        self.head = build_head(recipe.architecture, problem.task, problem.features, subset)
        self.average = copy.deepcopy(self.head).to(problem.device) if recipe.average_weights else None
        self.head.to(problem.device).train()
        self._parameters = list(self.head.parameters())
        optimiser = torch.optim.Adam if recipe.optimiser == "adam" else torch.optim.SGD
        self.optimiser = optimiser(self._parameters, lr=rate, fused=True)
        self._batches = _batches(problem, by_length=self.head.padded)
        self._in_parts = InParts()
        self.steps = 0
        self._bad_checks = 0
        self._told = time.monotonic()

    @property
    def best(self) -> Check:
        return max(self.checks, default=DIVERGED)

    @property
    def finished(self) -> bool:
        recipe = self.problem.recipe
        if not self.checks:
            return False
        if len(self.checks) >= recipe.checks or self.checks[-1] == DIVERGED:
            return True
        if recipe.plateau is not None:
            return bool(self.optimiser.param_groups[0]["lr"] < recipe.plateau.floor)
        # A falling loss counts as progress: F1 and MCC can sit at 0 for long while a head learns.
        progressed = max(self.checks.index(self.best), int(np.argmax([c.minus_loss for c in self.checks])))
        idle = len(self.checks) - 1 - progressed
        return recipe.patience_share is not None and idle >= round(recipe.patience_share * recipe.checks)

    @property
    def dropout_seed(self) -> int:
        """For the steps up to the next check."""
        return int(np.random.SeedSequence([self.problem.seed, len(self.checks)]).generate_state(1)[0])

    def coming_batches(self) -> list[Array]:
        """The rows of each step up to the next check. They stay to come, until `skip` or training takes them."""
        self._batches, ahead = tee(self._batches)
        return list(islice(ahead, self.problem.steps_per_check))

    def skip(self, steps: int) -> None:
        """Counts steps that were taken on this trial's weights elsewhere."""
        self.steps += len(list(islice(self._batches, steps)))

    def advance(self, tell: Callable[[float], None] = lambda share: None) -> None:
        """Trains up to the next dev check, and makes it. A slow model tells how far along it is."""
        problem = self.problem
        torch.manual_seed(self.dropout_seed)
        for step in range(problem.steps_per_check):
            self.train(1)
            if time.monotonic() - self._told > _TELL_EVERY_SECONDS:
                tell(step / problem.steps_per_check)
                self._told = time.monotonic()
        self.check()

    @denormals_flushed()
    def check(self) -> None:
        problem = self.problem
        candidate = self.head if self.average is None else self.average
        predictions, loss = infer(
            candidate, problem.features, problem.dev_rows, problem.dev.offsets, problem.dev
        )
        score = SCORES[problem.task.dataset.score]
        check = Check(score(problem.dev, predictions.values), -loss) if math.isfinite(loss) else DIVERGED
        if check > self.best:
            self.best_weights, self._bad_checks = stored_weights(candidate), 0
        else:
            self._bad_checks += 1
        self.checks.append(check)
        if (plateau := problem.recipe.plateau) is not None and self._bad_checks > plateau.patience:
            self.optimiser.param_groups[0]["lr"] /= 2
            self._bad_checks = 0

    @denormals_flushed()
    def train(self, steps: int) -> None:
        if not self.head.training:
            self.head.train()
        for rows in islice(self._batches, steps):
            self._step(rows)

    def _take_gradient(self, parts: list[Array]) -> None:
        """The parts' gradients add up to the whole batch's."""
        problem, head = self.problem, self.head
        for parameter in self._parameters:  # zero_grad's own overhead is 2% of a CNN's step
            parameter.grad = None
        parts = [portion for part in parts for portion in problem.features.portions(part)]
        for rows in parts:
            batch = problem.features.batch(rows, problem.device)
            loss = head.loss(head(batch), batch, targets_of(problem.train, rows, problem.device))
            (loss if len(parts) == 1 else loss * (len(rows) / sum(map(len, parts)))).backward()

    def _step(self, rows: Array) -> None:
        self._in_parts(rows, self._take_gradient)
        if self.head.padded:
            torch.nn.utils.clip_grad_norm_(self._parameters, self.problem.recipe.clip_norm)
        self.optimiser.step()
        if self.average is not None and (share := share_in_average(self.steps)):
            with torch.no_grad():
                for average, current in zip(self.average.parameters(), self._parameters, strict=True):
                    average.lerp_(current, share)
        self.steps += 1

    def record(self) -> RateTrial:
        return RateTrial(
            rate=self.rate,
            steps=self.steps,
            best_step=(self.checks.index(self.best) + 1) * self.problem.steps_per_check,
            dev_score=None if self.best == DIVERGED else self.best.score,
        )


def share_in_average(step: int) -> float:
    """How far the averaged weights move toward those of this step."""
    if step % _AVERAGE_EVERY:
        return 0
    return (_AVERAGE_RECENCY + 1) / (step // _AVERAGE_EVERY + _AVERAGE_RECENCY + 1)


def _batches(problem: Problem, by_length: bool) -> Iterator[Array]:
    rng = np.random.default_rng(problem.seed)
    rows = np.tile(np.arange(problem.n_train), problem.budget.repeats)
    lengths = problem.features.lengths[: problem.n_train].sum(1)
    count = math.ceil(len(rows) / problem.recipe.batch_size)
    while True:
        # Near-equal batches, so that a pass never ends on one or two rows.
        batches = np.array_split(rng.permutation(rows), count)
        for start in range(0, count, _BATCHES_PER_POOL):
            pool = batches[start : start + _BATCHES_PER_POOL]
            if by_length:
                members = np.concatenate(pool)
                pool = np.array_split(members[np.argsort(lengths[members], kind="stable")], len(pool))
            yield from (pool[index] for index in rng.permutation(len(pool)))
