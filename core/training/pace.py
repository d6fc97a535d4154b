"""Time left. Runs are weighed by their expected cost, since the small ones come first."""

import time
from collections import Counter
from fractions import Fraction

from ..fitting.budget import Budget
from ..store.read import Study
from ..study import Run

_DEV_ROWS_PER_STEP = 120  # scoring this many rows takes about as long as one training step
_FIXED_DIMENSIONS = 300  # the part of a step that does not grow with the embedding, as dimensions
_TRUSTED_SHARE = 0.1  # of a first run; before that it is mostly warming up


class Pace:
    """Learns each contender's speed from its finished runs and from the one under way."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._left = set(study.planned)
        self._seconds: dict[str, float] = dict.fromkeys((c.key for c in study.manifest.trained), 0.0)
        self._work = dict(self._seconds)
        self._encoding_seconds = dict(self._seconds)
        self._rows_prepared = dict(self._seconds)
        self._since = time.perf_counter()
        for run in study.runs:
            self.finish(run)

    def start(self) -> None:
        """A stretch of encoding or of training begins."""
        self._since = time.perf_counter()

    def prepared(self, key: str, rows: int) -> None:
        """The contender now has features for this many rows in all."""
        self._encoding_seconds[key] += time.perf_counter() - self._since
        self._rows_prepared[key] = max(rows, self._rows_prepared[key])

    def finish(self, run: Run) -> None:
        self._left.discard((run.fraction, run.contender, run.seed))
        self._seconds[run.contender] += run.seconds
        self._work[run.contender] += self._work_of(run.contender, run.fraction)

    def while_encoding(self, key: str, rows: int, share: float) -> float | None:
        """`share` of the way from the rows that are prepared to `rows`."""
        prepared, seconds = dict(self._rows_prepared), dict(self._encoding_seconds)
        prepared[key] += share * max(0, rows - prepared[key])
        seconds[key] += time.perf_counter() - self._since
        training = self._training_left(self._seconds, self._work, {})
        return None if training is None else training + self._encoding_left(seconds, prepared)

    def while_training(self, key: str, fraction: Fraction, share: float) -> float | None:
        seconds, work, done = dict(self._seconds), dict(self._work), share * self._work_of(key, fraction)
        if share >= _TRUSTED_SHARE:
            seconds[key] += time.perf_counter() - self._since
            work[key] += done
        training = self._training_left(seconds, work, {key: done})
        if training is None:
            return None
        return training + self._encoding_left(self._encoding_seconds, self._rows_prepared)

    def _work_of(self, key: str, fraction: Fraction) -> float:
        study = self._study
        contender, n_train = study.contender(key), study.n_train(fraction)
        if not contender.dimension:
            return n_train + study.dataset.rows["dev"] + study.dataset.rows["test"]
        budget = Budget(study.manifest.recipe_for(contender), n_train, fraction)
        return budget.expected_steps + budget.expected_checks * study.dataset.rows["dev"] / _DEV_ROWS_PER_STEP

    def _training_left(
        self, seconds: dict[str, float], work: dict[str, float], under_way: dict[str, float]
    ) -> float | None:
        heads = [c for c in self._study.manifest.trained if c.dimension and c.family != "finetuned"]
        width = {c.key: c.dimension + _FIXED_DIMENSIONS for c in heads}
        if not any(work.values()):
            return None
        # A head that has not run yet is guessed from the others, by the width of its vectors.
        per_width = sum(seconds[key] for key in width) / (sum(work[key] * width[key] for key in width) or 1)
        speed = {
            key: seconds[key] / work[key] if work[key] else per_width * width.get(key, 0) for key in work
        }
        runs = Counter((fraction, key) for fraction, key, _ in self._left)
        whole = sum(
            count * self._work_of(key, fraction) * speed[key] for (fraction, key), count in runs.items()
        )
        return max(0.0, whole - sum(done * speed[key] for key, done in under_way.items()))

    def _encoding_left(self, seconds: dict[str, float], prepared: dict[str, float]) -> float:
        study, left = self._study, 0.0
        held_out = study.dataset.rows["dev"] + study.dataset.rows["test"]
        for key, rows in prepared.items():
            fractions = [fraction for fraction, contender, _ in self._left if contender == key]
            if rows and fractions:
                left += max(0, held_out + study.n_train(max(fractions)) - rows) * seconds[key] / rows
        return left
