"""The paper's study of CR, quick and from a cold cache, against the paper preset in plain PyTorch.

The baseline would take most of a day, so it is extrapolated from steps timed before and after the study.
It is charged for its training steps and for encoding each text once, and for no dev check.
"""

from functools import partial
from statistics import mean

from core.models.contenders import PAPER_NAMES
from core.models.fitting.budget import Budget
from core.models.fitting.presets import PRESETS
from core.store import layout
from core.store.read import Study

from .cnn import PlainCnn, problems
from .encoder import plain_encoding, sample
from .timing import Bench, Result
from .watched import empty_home, worthit

_STEPS = 80


def run(bench: Bench) -> Result:
    home, texts = empty_home("study"), sample(bench)
    models = [PlainCnn(problem) for problem in problems(bench).values()]

    def step_of_each() -> float:
        for model in models:
            model.take_steps(_STEPS // 4)  # warms up
        return sum(bench.seconds(partial(model.take_steps, _STEPS)) for model in models) / _STEPS

    before = step_of_each()
    watched = worthit(
        home,
        "run",
        "cr",
        "--preset",
        "quick",
        "--embeddings",
        ",".join(PAPER_NAMES),
        "--device",
        bench.device,
    )
    step, study = mean([before, step_of_each()]), Study(home / "studies" / "cr")
    recipe, fractions = PRESETS["paper"].recipes["cnn"], study.manifest.fractions
    steps = (
        sum(Budget(recipe, study.n_train(each), each).steps_per_check for each in fractions) * recipe.checks
    )
    encoding = bench.seconds(plain_encoding(bench, texts)) * len(bench.cr.train) / len(texts)
    plain = step * steps * len(recipe.rates) + encoding
    first = [study.run_folder(each, fractions[0], 0) / layout.RUN for each in study.manifest.trained]
    first_points = max(file.stat().st_mtime for file in first) - watched.started
    return Result(
        plain / watched.seconds,
        f"{watched.seconds:,.0f} s and {watched.peak_bytes / 1e9:.1f} GB "
        f"against {plain / 3600:.1f} hours (extrapolated); "
        f"every curve has its first point after {first_points / watched.seconds:.0%} of the time",
    )
