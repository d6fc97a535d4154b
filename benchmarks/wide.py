"""The CNN's seven rates and three seeds as one model, against one run at a time. It pays only on a GPU."""

from dataclasses import replace
from itertools import product
from statistics import median

import numpy as np

from core.models.embeddings.features import FrozenFeatures
from core.models.fitting.presets import PRESETS
from core.models.fitting.resident import make_resident
from core.models.fitting.together import train_together
from core.models.fitting.trial import Trial

from .cnn import problems
from .timing import Bench, Result

_MEMBERS = list(product(range(3), PRESETS["paper"].recipes["cnn"].rates))
_CPU_STEPS, _ROUNDS = 2, 3


def run(bench: Bench) -> Result:
    name, problem = next(iter(problems(bench).items()))
    if bench.device.type == "cpu":
        brief = {"passes": 0, "min_steps": _CPU_STEPS, "checks": 1}
        problem = replace(problem, recipe=problem.recipe.model_copy(update=brief))
    assert isinstance(problem.features, FrozenFeatures)
    resident = make_resident(problem.features, np.arange(problem.n_train), bench.device, 1 << 32)
    assert resident is not None
    apart, wide = (
        [Trial(replace(problem, features=features, seed=seed), rate) for seed, rate in _MEMBERS]
        for features in (problem.features, resident)
    )

    def one_at_a_time() -> None:
        for trial in apart:
            trial.train(problem.steps_per_check)

    times = bench.alternate({"apart": one_at_a_time, "wide": lambda: train_together(wide)}, 1 + _ROUNDS)
    slow, fast = (1000 * median(each[1:]) / problem.steps_per_check for each in times.values())
    return Result(slow / fast, f"{name}, a step of all {len(_MEMBERS)}: {fast:,.1f} ms against {slow:,.1f}")
