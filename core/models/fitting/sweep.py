"""Choosing a learning rate on dev, dropping the weak ones early."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...errors import WorthitError
from ...study import Flag, RateTrial
from ..nn.heads import Head
from .inference import load_weights
from .together import advance_together
from .trial import DIVERGED, Check, Problem, Trial

_LATE_GAIN = 0.5  # dev points won in the last quarter of the budget that mark a run as still improving


@dataclass(frozen=True)
class Winner:
    head: Head  # at its best check, with the weights exactly as they are stored
    rate: float
    trials: tuple[RateTrial, ...]
    flags: tuple[Flag, ...]


def sweep(problem: Problem, advance: Callable[[float], None] = lambda share: None) -> Winner:
    """One trial at a time."""
    search, checks_made = _Search(problem, together=False), 0

    def tell(share_of_check: float) -> None:
        advance(min(1.0, (checks_made + share_of_check) / problem.budget.expected_checks))

    for due in search.rounds():
        due.pop().advance(tell)
        checks_made += 1
        tell(0)
    return search.winner()


def sweep_together(
    problems: Sequence[Problem], advance: Callable[[float], None] = lambda share: None
) -> list[Winner]:
    """The sweeps of one problem's seeds, with all their live trials as one wide model."""
    searches = [_Search(problem, together=True) for problem in problems]
    rounds, checks_made = [search.rounds() for search in searches], 0
    while due := [trial for each in rounds for trial in next(each, [])]:
        advance_together(due)
        checks_made += len(due)
        advance(min(1.0, checks_made / sum(problem.budget.expected_checks for problem in problems)))
    return [search.winner() for search in searches]


class _Search:
    """Decides which trials go on. Whoever reads `rounds` trains them."""

    def __init__(self, problem: Problem, together: bool) -> None:
        self._problem, self._together = problem, together
        self._records: dict[float, RateTrial] = {}
        self._alive: list[Trial] = []

    def rounds(self) -> Iterator[list[Trial]]:
        """Each is the trials that must reach their next check."""
        problem, waiting = self._problem, list(self._problem.recipe.first_rates)
        while waiting:
            count = len(waiting) if self._together else 1
            self._alive += [Trial(problem, rate) for rate in waiting[:count]]
            yield from self._stage(0)
            waiting = waiting[count:] or self._untried_neighbours(self._alive[0].rate)
        for stage in range(1, len(problem.budget.stops)):
            yield from self._stage(stage)

    def _stage(self, stage: int) -> Iterator[list[Trial]]:
        stops = self._problem.budget.stops
        while due := [each for each in self._alive if len(each.checks) < stops[stage] and not each.finished]:
            yield due if self._together else due[:1]
        self._records |= {trial.rate: trial.record() for trial in self._alive}
        # One goes on to the end, and each earlier cull keeps one more. The rest free their memory.
        self._alive = sorted(self._alive, key=_merit, reverse=True)[: max(1, len(stops) - 1 - stage)]

    def _untried_neighbours(self, rate: float) -> list[float]:
        rates = self._problem.recipe.rates
        place = rates.index(rate)
        return [other for other in rates[max(0, place - 1) : place + 2] if other not in self._records]

    def winner(self) -> Winner:
        problem, recipe, best = self._problem, self._problem.recipe, self._alive[0]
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
            "edge_rate": at_grid_end or bool(self._untried_neighbours(best.rate)),
        }
        trials = tuple(self._records[rate] for rate in sorted(self._records))
        load_weights(best.head, best.best_weights)
        return Winner(best.head, best.rate, trials, tuple(flag for flag, on in flags.items() if on))


def _merit(trial: Trial) -> tuple[Check, float]:
    return trial.best, -trial.rate
