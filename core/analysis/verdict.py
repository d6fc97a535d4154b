"""Worth it or not: the best contextual contender against the best cheap one, both chosen on dev."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..corpus import ScoreName
from ..errors import WorthitError
from ..store.read import Study
from ..study import FULL
from .curves import CurvePoint, draws, finished_fractions
from .intervals import Estimate

DEFAULT_MARGIN = 2.0
_HOPELESS_GROWTH = 50  # a test set this many times larger is no practical advice
_LOW_COVERAGE = 0.9

Outcome = Literal["worth_it", "not_worth_it", "inconclusive"]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    summary: str
    margin: float
    contextual: str | None = None
    cheap: str | None = None
    gap: Estimate | None = None
    more_test_rows: int | None = None  # roughly how many would settle an inconclusive gap
    caveats: tuple[str, ...] = ()


def outcome_of(gap: Estimate, margin: float) -> Outcome:
    return "worth_it" if gap.low > margin else "not_worth_it" if gap.high < margin else "inconclusive"


def rows_to_settle(gap: Estimate, margin: float, test_rows: int) -> int | None:
    """If the gap stays where it is, its interval shrinks with the root of the rows. None when that is hopeless."""
    reach = gap.value - gap.low if gap.value > margin else gap.high - gap.value
    distance = abs(gap.value - margin)
    if reach**2 > _HOPELESS_GROWTH * distance**2 or not distance:
        return None
    more = max(10.0, test_rows * ((reach / distance) ** 2 - 1))
    step = 10 ** max(1, math.floor(math.log10(more)) - 1)
    return int(math.ceil(more / step) * step)


def decide(
    study: Study, points: list[CurvePoint], score: ScoreName, margin: float = DEFAULT_MARGIN
) -> Verdict:
    if not 0 <= margin <= 100:
        raise WorthitError(f"The margin {margin} is out of range. Give it in points, from 0 to 100.")
    fractions = finished_fractions(study)
    if not fractions:
        return Verdict("inconclusive", "No verdict yet: no fraction has a run of every contender.", margin)
    last = sorted((p for p in points if p.fraction == float(fractions[-1])), key=lambda p: -p.dev_score)
    contextual = next((p for p in last if study.contender(p.embedding).family == "contextual"), None)
    cheap = next((p for p in last if study.contender(p.embedding).family != "contextual"), None)
    if contextual is None or cheap is None:
        return Verdict("inconclusive", "No verdict: it takes a contextual contender and a cheap one.", margin)

    ahead, behind = (
        draws(study, p.embedding, fractions[-1], score, p is contextual) for p in (contextual, cheap)
    )
    gap = (ahead - behind).estimate()
    outcome = outcome_of(gap, margin)
    more = rows_to_settle(gap, margin, study.dataset.rows["test"]) if outcome == "inconclusive" else None
    name, rival = study.contender(contextual.embedding).name, study.contender(cheap.embedding).name
    found = f"{name}'s lead over {rival} is {gap.value:z.1f} points (95% interval {gap.low:z.1f} to {gap.high:z.1f})"
    advice = (
        f"About {more:,} more test rows would settle it."
        if more
        else "The gap is too near it for more test rows to help."
    )
    summary = {
        "worth_it": f"Worth it: {found}, clear of the {margin:g}-point margin.",
        "not_worth_it": f"Not worth it: {found}, short of the {margin:g}-point margin.",
        "inconclusive": f"Inconclusive: {found}, which spans the {margin:g}-point margin. {advice}",
    }[outcome]
    caveats = list(_caveats(study, contextual, cheap, margin))
    if fractions[-1] != FULL:
        caveats.insert(
            0, f"This is at {fractions[-1]} of the training rows, the largest fraction that has run."
        )
    if outcome != "worth_it":
        caveats.append(f"{name} was frozen. This says nothing about fine-tuning it.")
    return Verdict(outcome, summary, margin, contextual.embedding, cheap.embedding, gap, more, tuple(caveats))


def _caveats(study: Study, contextual: CurvePoint, cheap: CurvePoint, margin: float) -> Iterator[str]:
    gaps = [a - b for a, b in zip(contextual.seed_scores, cheap.seed_scores, strict=False)]
    if len(gaps) == 1:
        yield "One seed: the interval covers the choice of test rows, not the luck of training."
    elif min(gaps) <= margin <= max(gaps):
        yield f"The seeds disagree: their gaps run from {min(gaps):.1f} to {max(gaps):.1f} points."
    for point in (contextual, cheap):
        contender = study.contender(point.embedding)
        if "still_improving" in point.flags:
            yield f"{contender.name} was still improving when its budget ended."
        if "edge_rate" in point.flags:
            yield f"{contender.name}'s best learning rate lies at the edge of those tried."
        if contender.coverage is not None and contender.coverage < _LOW_COVERAGE:
            yield f"{contender.name} has a vector for only {contender.coverage:.0%} of the words."
