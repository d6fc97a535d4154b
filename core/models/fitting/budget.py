"""How much training a recipe asks for."""

import math
from dataclasses import dataclass
from fractions import Fraction

from ...study import Recipe

_STEP_OVERHEAD = 16  # what a step costs whatever its size, in training rows


@dataclass(frozen=True)
class Budget:
    recipe: Recipe
    n_train: int
    fraction: Fraction

    @property
    def repeats(self) -> int:
        return round(1 / self.fraction) if self.recipe.repeat_subset else 1

    @property
    def steps_per_check(self) -> int:
        recipe = self.recipe
        per_pass = math.ceil(self.n_train * self.repeats / recipe.batch_size)
        steps = max(recipe.passes * per_pass, recipe.min_steps)
        if recipe.max_steps is not None:
            steps = min(steps, max(recipe.max_steps, recipe.min_passes * per_pass))
        return math.ceil(steps / recipe.checks)

    @property
    def stops(self) -> list[int]:
        """The checks at which rates are dropped, then the last check."""
        recipe = self.recipe
        return [*(max(1, round(share * recipe.checks)) for share in recipe.cull_shares), recipe.checks]

    @property
    def expected_checks(self) -> int:
        """Over the whole sweep. Extra rates add to it and early stops take from it, in about equal measure."""
        return (len(self.recipe.first_rates) - 1) * self.stops[0] + self.recipe.checks

    @property
    def expected_steps(self) -> float:
        """Over the whole sweep, counted in steps of a full batch."""
        rows, full = self.n_train * self.repeats, self.recipe.batch_size
        cost = (rows / math.ceil(rows / full) + _STEP_OVERHEAD) / (full + _STEP_OVERHEAD)
        return self.expected_checks * self.steps_per_check * cost

    @property
    def passes(self) -> int:
        """Whole ones, for a recipe that makes no dev checks."""
        return max(1, round(self.steps_per_check / math.ceil(self.n_train / self.recipe.batch_size)))
