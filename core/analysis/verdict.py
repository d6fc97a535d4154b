"""Worth it or not: the best contextual contender against the best cheap one."""

from dataclasses import dataclass
from typing import Literal

from ..corpus import ScoreName
from .caveats import Match, caveats
from .findings import NOTHING_LEARNED, DataFinding
from .intervals import Estimate
from .ladder import Ladder

Outcome = Literal["worth_it", "not_worth_it", "inconclusive"]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    summary: str  # one sentence
    advice: str  # what to expect, or what to do for a verdict
    margin: float
    score: ScoreName
    contextual: str | None = None
    cheap: str | None = None
    gap: Estimate | None = None
    seed_gaps: tuple[float, ...] = ()
    caveats: tuple[str, ...] = ()
    findings: tuple[DataFinding, ...] = ()
    provisional: bool = False  # its contextual models are all linear, and the paper's heads may gain more
    more_test_rows: None = None  # the count hung on the gap's distance from the margin, which is mostly noise


def outcome_of(gap: Estimate, margin: float) -> Outcome:
    return "worth_it" if gap.low > margin else "not_worth_it" if gap.high < margin else "inconclusive"


def decide(ladder: Ladder, margin: float, found: tuple[DataFinding, ...]) -> Verdict:
    score, strong = ladder.score, ladder.keys("contextual", "fine_tuned")
    weak = ladder.keys("cheap") or ladder.keys("floor")
    if not ladder.rungs or (ladder.is_unfinished and not strong):
        summary = "No verdict yet: its contenders have not finished."
        return Verdict("inconclusive", summary, "Let the study run on, or resume it.", margin, score)
    if not strong or not weak:
        summary = "No verdict: it takes a contextual contender and a cheap one."
        advice = f"Extend the study with {'GloVe' if strong else 'BERT'}."
        return Verdict("inconclusive", summary, advice, margin, score, findings=found)

    if not any(ladder.rungs[key].meets_goal for key in (*strong, *weak)):
        summary = "No verdict: no model is shown to meet your target."
        return Verdict(
            "inconclusive", summary, "Ask for less, or label more rows.", margin, score, findings=found
        )

    pair = ladder.comparison.best(strong), ladder.comparison.best(weak)
    gap, voids = ladder.gap(*pair), [each for each in found if each.voids]
    match, outcome = Match(ladder, *pair, gap, margin), outcome_of(gap, margin)
    if voids or (outcome == "not_worth_it" and ladder.is_unfinished):
        outcome = "inconclusive"
    provisional = match.is_provisional and outcome != "worth_it"
    advice = voids[0].message if voids else _advice(match)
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
    return f"Inconclusive: {found}, but {'larger models are to come' if ladder.is_unfinished and not voids else why}."


def _advice(match: Match) -> str:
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
    return f"{likely}{side} your {margin:g}-point margin."
