"""The reference studies against the paper's claims, and a user's study among them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from ..analysis.intervals import Estimate
from . import published
from .profiles import Outline, Profile
from .published import METRIC_ORDER, Rival

NEAR = 3.0  # points under the paper's BERT that still count as reproducing it
CLAIMS: tuple[tuple[Rival, tuple[str, ...]], ...] = (
    ("random", METRIC_ORDER),
    ("glove", ("complexity", "ambiguity")),
    ("glove", ("unseen",)),
)


@dataclass(frozen=True)
class Tally:
    """How often BERT's lead over a rival is larger on the high half."""

    rival: Rival
    metrics: tuple[str, ...]
    cases: int
    holds: int
    share: Estimate  # in percent
    clearly_holds: int  # the case's own interval excludes zero
    clearly_fails: int
    paper_holds: int
    paper_cases: int
    same_sign: int


def tallies(profiles: Mapping[str, Profile]) -> list[Tally]:
    return [_tally(profiles, *claim) for claim in CLAIMS]


def _tally(profiles: Mapping[str, Profile], rival: Rival, metrics: tuple[str, ...]) -> Tally:
    theirs = {
        (name, metric): row[METRIC_ORDER.index(metric)][0]
        for name, row in published.SLICES[rival].items()
        for metric in metrics
    }
    ours = {
        (name, metric): profiles[name].contrasts[metric][rival].abs
        for name, metric in theirs
        if name in profiles and rival in profiles[name].contrasts[metric]
    }
    holds = sum(change.value > 0 for change in ours.values())
    return Tally(
        rival,
        metrics,
        cases=len(ours),
        holds=holds,
        share=share_interval(holds, len(ours)),
        clearly_holds=sum(change.low > 0 for change in ours.values()),
        clearly_fails=sum(change.high < 0 for change in ours.values()),
        paper_holds=sum(change > 0 for change in theirs.values()),
        paper_cases=len(theirs),
        same_sign=sum((change.value > 0) == (theirs[case] > 0) for case, change in ours.items()),
    )


def share_interval(hits: int, cases: int) -> Estimate:
    """Clopper and Pearson's 95% interval. scipy.stats has it too, but would take the page a second to import."""
    low = betaincinv(hits, cases - hits + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, cases - hits, 0.975) if hits < cases else 1
    return Estimate(100 * hits / max(cases, 1), 100 * float(low), 100 * float(high))


def shortfalls(profiles: Mapping[str, Profile]) -> dict[str, float]:
    """By how much our BERT's test score is under the paper's figure, where that is more than NEAR."""
    under = {
        name: row.bert - profiles[name].final("bert").score
        for name, row in published.TABLE_1.items()
        if name in profiles
    }
    return {name: points for name, points in under.items() if points > NEAR}


def narrowing(profiles: Iterable[Profile], rival: str) -> tuple[int, int]:
    """In how many studies BERT's lead is smaller with all rows than with 1/16 of them, and of how many."""
    curves = ([each for each in profile.points if each.embedding == rival] for profile in profiles)
    leads = [{each.fraction: each.gap.value for each in curve if each.gap} for curve in curves]
    return sum(lead[1] < lead[1 / 16] for lead in leads), len(leads)


def peers(own: Outline, profiles: Iterable[Profile]) -> list[Profile]:
    """The benchmarks whose metrics mean the same as the study's, nearest in language first."""
    alike = [each for each in profiles if each.family == own.family and _identity(each) != _identity(own)]
    if not alike or not set(METRIC_ORDER) <= own.language.keys():
        return []
    language = np.array([[each.language[key] for key in METRIC_ORDER] for each in (own, *alike)])
    distance = np.linalg.norm((language[1:] - language[0]) / language.std(0).clip(min=1e-9), axis=1)
    return [alike[place] for place in np.argsort(distance, kind="stable")]


def _identity(study: Outline) -> list[float | None]:
    """Stored scores, since the last bits of an interval depend on the machine that computes it."""
    return [point.dev_score for point in study.points]


def leads_above(own: Outline, others: Sequence[Profile], rival: str) -> tuple[int, int]:
    """How many of the benchmarks have a larger lead over the rival, and how many have that rival."""
    leads = [each.standings[rival].gap.value for each in others if rival in each.standings]
    return sum(lead > own.standings[rival].gap.value for lead in leads), len(leads)
