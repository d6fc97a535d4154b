"""Figures for each class, label, tag or entity type. A task without labels has none."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from ..scoring import Array, Gold, class_f1, ratio
from ..store.memo import remembered
from ..store.read import Study
from ..tasks.base import Task
from .comparison import widening_of
from .intervals import Draws, Estimate, buckets, resample


@dataclass(frozen=True)
class ClassScore:
    """In points."""

    label: str  # as it is shown
    precision: float | None  # None if the model never gives this class
    recall: float | None  # None if no tested row has it
    rows: int  # tested rows that have it; entities or tokens in tagging


@dataclass(frozen=True)
class ClassEstimate:
    """The same, with 95% intervals."""

    label: str
    rows: int
    precision: Estimate | None
    recall: Estimate | None
    lead: Estimate | None  # in F1, over the other model


@dataclass(frozen=True)
class LabelGap:
    label: str
    support: int  # tested rows that have it
    contextual_f1: float
    cheap_f1: float
    lead: Estimate  # its interval holds for all labels at once
    needs_context: Literal["yes", "no", "unclear"]  # by which side of the margin the lead is shown to be on


def class_scores(task: Task, gold: Gold, answers: Sequence[Array]) -> list[ClassScore]:
    """Pools `answers`, which has each seed's predicted values."""

    def share(part: float, whole: float) -> float | None:
        return 100 * part / whole if whole else None

    totals = np.mean([task.class_totals(gold, each) for each in answers], axis=0)
    return [
        ClassScore(label, share(hits, given), share(hits, wanted), round(wanted))
        for label, (hits, given, wanted) in zip(task.label_names, totals.T.tolist(), strict=True)
        if given or wanted
    ]


def class_estimates(
    task: Task, gold: Gold, values: Array, others: Array | None = None
) -> list[ClassEstimate]:
    own = _resampled(task, gold, values, [[0, 1, 1], [1, 1, 1]])
    precision, recall = (100 * ratio(own[:, 0], own[:, part]) for part in (1, 2))
    lead, found = None, []
    if others is not None:
        lead = 100 * (class_f1(own) - class_f1(_resampled(task, gold, others, [[1, 1, 1], [0, 1, 1]])))
    for at, (label, (_, given, wanted)) in enumerate(zip(task.label_names, own[0].T.tolist(), strict=True)):
        estimates = (
            Draws(float(draws[0, at]), draws[1:, at]).estimate() if draws is not None and count else None
            for draws, count in ((precision, given), (recall, wanted), (lead, wanted))
        )
        if given or wanted:
            found.append(ClassEstimate(label, round(wanted), *estimates))
    return found


@remembered
def label_gaps(
    study: Study, contextual: str, cheap: str, fraction: Fraction, margin: float
) -> list[LabelGap]:
    """Which labels need an encoder, the surest first. Empty where a row has one, whose errors the groups divide."""
    task, gold = study.task, study.gold("test")
    if not gold.item_per_class:
        return []

    def f1(key: str, imagined: list[list[int]]) -> Array:
        seeds = [
            _resampled(task, gold, study.predicted(run), imagined) for run in study.runs_at(key, fraction)
        ]
        return np.asarray(100 * np.mean([class_f1(each) for each in seeds], 0))

    ahead, behind = f1(contextual, [[1, 1, 1], [0, 0, 1]]), f1(cheap, [[0, 0, 1], [1, 1, 1]])
    support, drawn = task.support(gold), (ahead - behind)[1:]
    spreads = drawn.std(0).clip(min=1e-9)
    reach = np.quantile((np.abs(drawn - drawn.mean(0)) / spreads)[:, support > 0].max(1), 0.95)
    widths, gaps = reach * spreads * widening_of(study), []
    for at in np.flatnonzero(support):
        one, other, width = float(ahead[0, at]), float(behind[0, at]), float(widths[at])
        lead = Estimate(one - other, max(-100, one - other - width), min(100, one - other + width))
        needs: Literal["yes", "no", "unclear"] = lead.against(margin, "yes", "no", "unclear")
        gaps.append(LabelGap(task.label_names[at], int(support[at]), one, other, lead, needs))
    return sorted(gaps, key=lambda gap: -gap.lead.low)


def _resampled(task: Task, gold: Gold, values: Array, imagined: list[list[int]]) -> Array:
    """[1 + resamples, 3, classes], the observed counts first. As in `intervals`, each class gains imagined rows."""
    counts = task.class_tally(gold, values, buckets(gold))
    drawn = resample(counts, np.array(imagined)[..., None].repeat(counts.shape[2], 2))
    return np.concatenate([counts.sum(0, keepdims=True), drawn])
