"""Worth it or not: the best contextual contender against the best cheap one, both chosen on dev."""

import math
from dataclasses import dataclass
from typing import Literal

from ..corpus import ScoreName
from ..errors import WorthitError
from ..store.read import Study
from .caveats import Match, caveats
from .curves import curve_points, draws, finished_fractions
from .intervals import Estimate

DEFAULT_MARGIN = 2.0
_HOPELESS_GROWTH = 50  # a test set this many times larger is no practical advice
_NARROW = 3.0  # points to each side

Outcome = Literal["worth_it", "not_worth_it", "inconclusive"]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    summary: str  # one sentence
    advice: str  # what to do, and why
    margin: float
    score: ScoreName
    contextual: str | None = None
    cheap: str | None = None
    gap: Estimate | None = None
    seed_gaps: tuple[float, ...] = ()
    more_test_rows: int | None = None  # roughly how many would settle an inconclusive gap
    caveats: tuple[str, ...] = ()


def outcome_of(gap: Estimate, margin: float) -> Outcome:
    return "worth_it" if gap.low > margin else "not_worth_it" if gap.high < margin else "inconclusive"


def rows_to_settle(gap: Estimate, margin: float, test_rows: int) -> int | None:
    """If the gap stays where it is, its interval shrinks with the root of the rows. None when that is hopeless."""
    reach = gap.value - gap.low if gap.value > margin else gap.high - gap.value
    distance = abs(gap.value - margin)
    if reach**2 > _HOPELESS_GROWTH * distance**2 or not distance:
        if reach <= _NARROW:
            return None
        distance = max(distance, _NARROW / 2)  # so wide an interval says little about where the gap is
    more = max(10.0, test_rows * ((reach / distance) ** 2 - 1))
    step = 10 ** max(1, math.floor(math.log10(more)) - 1)
    return int(math.ceil(more / step) * step)


def decide(study: Study, score: ScoreName, margin: float = DEFAULT_MARGIN) -> Verdict:
    if not 0 <= margin <= 100:
        raise WorthitError(f"The margin {margin} is out of range. Give it in points, from 0 to 100.")
    if score not in study.task.scores:
        raise WorthitError(
            f"The score {score} does not apply here. Use one of: {', '.join(study.task.scores)}."
        )
    fractions = finished_fractions(study)
    if not fractions:
        summary = "No verdict yet: no fraction has a run of every contender."
        return Verdict("inconclusive", summary, "Let the study run on, or resume it.", margin, score)
    fraction = fractions[-1]
    last = [
        p for p in curve_points(study, score) if p.fraction == float(fraction) and p.dev_score is not None
    ]
    last.sort(key=lambda point: -(point.dev_score or 0))
    strong = [point for point in last if study.contender(point.embedding).is_contextual]
    weak = [point for point in last if point not in strong]
    if not strong or not weak:
        summary = "No verdict: it takes a contextual contender and a cheap one."
        advice = f"Extend the study with {'GloVe' if strong else 'BERT'}."
        return Verdict("inconclusive", summary, advice, margin, score)

    def gap_between(contextual: str, cheap: str) -> Estimate:
        return (
            draws(study, contextual, fraction, score, True) - draws(study, cheap, fraction, score, False)
        ).estimate()

    contextual, cheap = strong[0].embedding, weak[0].embedding
    gap = gap_between(contextual, cheap)
    outcome = outcome_of(gap, margin)
    more = rows_to_settle(gap, margin, study.dataset.rows["test"]) if outcome == "inconclusive" else None
    runners_up = [(p, gap_between(p.embedding, cheap)) for p in strong[1:] if p.score > strong[0].score]
    runners_up += [(p, gap_between(contextual, p.embedding)) for p in weak[1:] if p.score > weak[0].score]
    upsets = {point: outcome_of(other, margin) != outcome for point, other in runners_up}
    match = Match(strong[0], weak[0], fraction, score, gap, margin, upsets)
    names = study.contender(contextual).name, study.contender(cheap).name
    summary, advice = _sentences(outcome, gap, margin, more, *names)
    found = tuple(caveats(study, match))
    return Verdict(
        outcome, summary, advice, margin, score, contextual, cheap, gap, match.seed_gaps, more, found
    )


def _sentences(
    outcome: Outcome, gap: Estimate, margin: float, more_rows: int | None, name: str, rival: str
) -> tuple[str, str]:
    size, best = f"{abs(gap.value):.1f}", f"{rival}, the best cheap option"
    digits = 1 + any(abs(end - margin) < 0.05 for end in (gap.low, gap.high))
    low, high = (f"{end:z.{digits}f}".replace("-", "−") for end in (gap.low, gap.high))
    only = "only " * (outcome == "not_worth_it" and gap.value > 0)
    found = f"{name} {'beats' if gap.value > 0 else 'trails'} {best}, by {only}{size} points"
    if size == "0.0":
        found = f"{name} ties with {best}"
    likely = f"On new data, expect {name}'s gain to be {low} to {high} points (95% interval)"
    bar = f"the {margin:g}-point margin that would justify it"
    if outcome == "worth_it":
        return f"Worth it: {found}.", f"Use {name}. {likely}, all of it above {bar}."
    if outcome == "not_worth_it":
        return f"Not worth it: {found}.", f"Use {rival}. {likely}, all of it under {bar}."
    step = (
        f"Label about {more_rows:,} more test rows and run a new study, which may settle it"
        if more_rows
        else "Decide by cost: the gain is too near the margin for more test rows to help"
    )
    return (
        f"Inconclusive: {found}, but the test set leaves it open.",
        f"{step}. {likely}, on both sides of {bar}.",
    )
