"""Worth it or not: the best contextual contender against the best cheap one."""

import math
from dataclasses import dataclass
from typing import Literal

from ..corpus import ScoreName
from .caveats import Match, caveats
from .findings import NOTHING_LEARNED, DataFinding
from .intervals import Estimate
from .ladder import Ladder
from .recommendation import Recommendation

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
    findings: tuple[DataFinding, ...] = ()
    provisional: bool = False  # its contextual models are all linear, and the paper's heads may gain more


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


def decide(
    ladder: Ladder, margin: float, found: tuple[DataFinding, ...], recommendation: Recommendation
) -> Verdict:
    score, strong = ladder.score, ladder.keys("contextual", "fine_tuned")
    weak = ladder.keys("cheap") or ladder.keys("floor")
    if not ladder.rungs or (ladder.is_climbing and not strong):
        summary = "No verdict yet: its contenders have not finished."
        return Verdict("inconclusive", summary, "Let the study run on, or resume it.", margin, score)
    if not strong or not weak:
        summary = "No verdict: it takes a contextual contender and a cheap one."
        advice = f"Extend the study with {'GloVe' if strong else 'BERT'}."
        return Verdict("inconclusive", summary, advice, margin, score, findings=found)

    gap, voids = ladder.comparison.lead(strong, weak), [each for each in found if each.voids]
    match = Match(ladder, ladder.comparison.best(strong), ladder.comparison.best(weak), gap, margin)
    outcome, more = outcome_of(gap, margin), None
    if voids or (outcome == "not_worth_it" and ladder.is_climbing):
        outcome = "inconclusive"
    elif outcome == "inconclusive" and not ladder.is_climbing:
        more = rows_to_settle(gap, margin, len(ladder.view.rows("test")))
    provisional = match.is_provisional and outcome != "worth_it"
    advice = voids[0].message if voids else _advice(match, outcome, more, recommendation)
    return Verdict(
        outcome,
        _summary(match, outcome, voids),
        advice,
        margin,
        score,
        match.contextual,
        match.cheap,
        gap,
        match.seed_gaps,
        more,
        tuple(caveats(match)),
        found,
        provisional,
    )


def _summary(match: Match, outcome: Outcome, voids: list[DataFinding]) -> str:
    ladder, gap = match.ladder, match.gap.value
    if any(each.kind == NOTHING_LEARNED for each in voids):
        return f"No verdict: no model is shown to beat {ladder.view.task.floor_name}."
    name, size = ladder.rungs[match.contextual].name, f"{abs(gap):.1f}"
    best, only = (
        f"{ladder.rungs[match.cheap].name}, the best cheap option",
        outcome == "not_worth_it" and gap > 0,
    )
    found = f"{name} {'beats' if gap > 0 else 'trails'} {best}, by {'only ' if only else ''}{size} points"
    if size == "0.0":
        found = f"{name} ties with {best}"
    if outcome == "worth_it":
        return f"Worth it: {found}."
    if outcome == "not_worth_it":
        return f"Not worth it{' so far' if match.is_provisional else ''}: {found}."
    why = "the data puts that in doubt" if voids else "the tested rows leave it open"
    return f"Inconclusive: {found}, but {'larger models are to come' if ladder.is_climbing and not voids else why}."


def _advice(match: Match, outcome: Outcome, more_rows: int | None, recommendation: Recommendation) -> str:
    gap, margin = match.gap, match.margin
    digits = 1 + any(abs(end - margin) < 0.05 for end in (gap.low, gap.high))
    low, high = (f"{end:z.{digits}f}".replace("-", "−") for end in (gap.low, gap.high))
    side = (
        "all of it above"
        if gap.low > margin
        else "all of it under"
        if gap.high < margin
        else "on both sides of"
    )
    likely = f"On new data, expect context to gain {low} to {high} points (95% interval), "
    likely += f"{side} your {margin:g}-point margin."
    step = ""
    if more_rows:
        rows = "rows" if match.ladder.view.scope == "folds" else "test rows"
        step = f" About {more_rows:,} more labelled {rows} may settle it."
    elif outcome == "inconclusive" and not match.ladder.is_climbing:
        step = " The gain is too near the margin for more rows to help, so decide by cost."
    return f"{recommendation.action}. {likely}{step}"
