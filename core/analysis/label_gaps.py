"""Which labels need an encoder: one model's lead over another in each label's F1."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from ..scoring import SCORES, Array, class_f1
from ..store.memo import remembered
from ..store.read import Study
from .comparison import FOLD_WIDENING
from .intervals import Estimate, buckets, resample


@dataclass(frozen=True)
class LabelGap:
    label: str
    support: int  # tested rows that have it
    contextual_f1: float
    cheap_f1: float
    lead: Estimate  # its interval holds for all labels at once
    needs_context: Literal[
        "yes", "no", "unclear"
    ]  # whether the lead is shown to be over the margin, or under it


@remembered
def label_gaps(
    study: Study, contextual: str, cheap: str, fraction: Fraction, margin: float
) -> list[LabelGap]:
    """The surest lead first. Empty where a row has one label, whose errors the groups already divide."""
    if not study.task.labels_are_independent:
        return []
    gold, scorer = study.gold("test"), SCORES[study.task.class_score]
    support = scorer.totals(gold, gold.values)[2]

    def f1(key: str, hits: tuple[int, int]) -> tuple[Array, Array]:
        """As in `intervals`, each label gains a row that only this model gets right, and one that it misses."""
        imagined = np.array([[hit, hit, 1] for hit in hits])[..., None].repeat(gold.classes, 2)
        seeds = [
            scorer.tally(gold, study.predicted(run), buckets(gold)) for run in study.runs_at(key, fraction)
        ]
        found = [class_f1(counts.sum(0)) for counts in seeds]
        return 100 * np.mean(found, 0), 100 * np.mean(
            [class_f1(resample(each, imagined)) for each in seeds], 0
        )

    (ahead, drawn_ahead), (behind, drawn_behind) = f1(contextual, (1, 0)), f1(cheap, (0, 1))
    tested, drawn = np.flatnonzero(support), drawn_ahead - drawn_behind
    spreads = drawn.std(0).clip(min=1e-9)
    reach = np.quantile((np.abs(drawn - drawn.mean(0)) / spreads)[:, tested].max(1), 0.95)
    widths, gaps = reach * spreads * (FOLD_WIDENING if study.scope == "folds" else 1), []
    for at in tested:
        value = float(ahead[at] - behind[at])
        lead = Estimate(value, max(-100, value - float(widths[at])), min(100, value + float(widths[at])))
        gaps.append(
            LabelGap(
                study.task.label_names[at],
                int(support[at]),
                float(ahead[at]),
                float(behind[at]),
                lead,
                "yes" if lead.low > margin else "no" if lead.high < margin else "unclear",
            )
        )
    return sorted(gaps, key=lambda gap: -gap.lead.low)
