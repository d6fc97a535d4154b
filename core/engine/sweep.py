"""Choosing a learning rate on dev, dropping the weak ones early."""

from collections.abc import Callable
from dataclasses import dataclass

from ..errors import WorthitError
from ..scoring import Array
from ..study import Flag, RateTrial
from .heads.base import Head
from .trial import DIVERGED, Check, Problem, Trial

_LATE_GAIN = 0.5  # dev points won in the last quarter of the budget that mark a run as still improving


@dataclass(frozen=True)
class Winner:
    head: Head
    weights: dict[str, Array]
    rate: float
    trials: tuple[RateTrial, ...]
    flags: tuple[Flag, ...]


def sweep(problem: Problem, advance: Callable[[float], None] = lambda share: None) -> Winner:
    recipe = problem.recipe
    stops, expected_checks, checks_made = problem.budget.stops, problem.budget.expected_checks, 0
    records: dict[float, RateTrial] = {}

    def tell(share_of_check: float) -> None:
        advance(min(1.0, (checks_made + share_of_check) / expected_checks))

    def train(trial: Trial, stop: int) -> Trial:
        nonlocal checks_made
        while len(trial.checks) < stop and not trial.finished:
            trial.advance(tell)
            checks_made += 1
            tell(0)
        records[trial.rate] = trial.record()
        return trial

    def strongest(trials: list[Trial], stage: int) -> list[Trial]:
        """One goes on to the end, and each earlier cull keeps one more. The rest free their memory."""
        return sorted(trials, key=_merit, reverse=True)[: max(1, len(stops) - 1 - stage)]

    def untried_neighbours(rate: float) -> list[float]:
        place = recipe.rates.index(rate)
        return [other for other in recipe.rates[max(0, place - 1) : place + 2] if other not in records]

    alive: list[Trial] = []
    waiting = list(recipe.first_rates)
    while waiting:
        alive = strongest([*alive, train(Trial(problem, waiting.pop(0)), stops[0])], 0)
        if not waiting:
            waiting = untried_neighbours(alive[0].rate)
    for stage, stop in enumerate(stops[1:], start=1):
        alive = strongest([train(trial, stop) for trial in alive], stage)

    best = alive[0]
    if best.best == DIVERGED:
        raise WorthitError(
            "The loss was not a finite number at any learning rate. "
            "Check the labels and the vectors for extreme values; finished runs are kept."
        )
    earlier = max(best.checks[: max(1, recipe.checks * 3 // 4)])
    at_grid_end = len(recipe.rates) > 1 and best.rate in (recipe.rates[0], recipe.rates[-1])
    flags: dict[Flag, bool] = {
        "missing_classes": problem.task.lacks_classes(problem.train, problem.n_train),
        "still_improving": best.best.score - earlier.score > _LATE_GAIN,
        # A runner-up can overtake after the first cull, when no more rates are started.
        "edge_rate": at_grid_end or bool(untried_neighbours(best.rate)),
    }
    trials = tuple(records[rate] for rate in sorted(records))
    return Winner(
        best.best_head(), best.best_weights, best.rate, trials, tuple(f for f, on in flags.items() if on)
    )


def _merit(trial: Trial) -> tuple[Check, float]:
    return trial.best, -trial.rate
