"""Whether a model can afford int8, judged on rows that it did not learn from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...analysis.intervals import Estimate, score_draws
from ...corpus import ScoreName
from ...scoring import SCORES, Array
from ...store.models import SavedModel
from ...store.read import Study
from ..serving.folders import run_folder, scratch_folder, values_of

MOST_LOSS = 0.5  # points
_MOST_ROWS = 2000

HeldOut = tuple[SavedModel, Array, Array]  # a model, rows that it has not seen, and its answers there


@dataclass(frozen=True)
class Int8Trial:
    rows: int
    loss: Estimate  # in points, against fp32 on the same rows

    @property
    def is_notable(self) -> bool:
        return self.loss.value >= MOST_LOSS

    @property
    def passed(self) -> bool:
        """Near ties flip either way, so only a loss beyond chance counts."""
        return not self.is_notable or self.loss.low <= 0


def try_int8(study: Study, score: ScoreName, held_out: Iterable[HeldOut]) -> Int8Trial | None:
    """None if it has no int8 form."""
    tried, expected, found = list[int](), [], []
    for saved, rows, answers in held_out:
        taken = rows[: _MOST_ROWS - len(tried)]
        with scratch_folder(saved, int8=True) as (folder, stage):
            if not stage.exported.int8:
                return None
            found.append(values_of(study.task, run_folder(folder, study.examples(taken)).answers))
        expected.append(answers[: len(found[-1])])
        tried += taken.tolist()
        if len(tried) == _MOST_ROWS:
            break
    gold, exact, coarse = study.gold_of(np.array(tried)), np.concatenate(expected), np.concatenate(found)
    before, after = (score_draws(SCORES[score], gold, [each], each is exact) for each in (exact, coarse))
    return Int8Trial(len(tried), (before - after).estimate())
