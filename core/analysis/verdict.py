"""Worth it or not: the best contextual contender against the best cheap one."""

from dataclasses import dataclass
from typing import Literal

from ..corpus import ScoreName
from .caveats import caveats, seed_gaps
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
    return gap.against(margin, "worth_it", "not_worth_it", "inconclusive")


def decide(ladder: Ladder, margin: float, found: tuple[DataFinding, ...]) -> Verdict:
    def undecided(summary: str, advice: str, found: tuple[DataFinding, ...] = found) -> Verdict:
        return Verdict("inconclusive", summary, advice, margin, ladder.score, findings=found)

    strong, weak = ladder.contextual, ladder.keys("cheap") or ladder.keys("floor")
    if not ladder.rungs or (ladder.is_unfinished and not strong):
        summary = "No verdict yet: its contenders have not finished."
        return undecided(summary, "Let the study run on, or resume it.", ())
    if not strong or not weak:
        advice = f"Extend the study with {'GloVe' if strong else 'BERT'}."
        return undecided("No verdict: it takes a contextual contender and a cheap one.", advice)
    if not any(ladder.rungs[key].meets_goal for key in (*strong, *weak)):
        summary = "No verdict: no model is shown to meet your target."
        return undecided(summary, "Ask for less, or label more rows.")

    pair = ladder.comparison.best(strong), ladder.comparison.best(weak)
    gap, voids = ladder.gap(*pair), [each for each in found if each.voids]
    outcome = outcome_of(gap, margin)
    if voids or (outcome == "not_worth_it" and ladder.is_unfinished):
        outcome = "inconclusive"
    return Verdict(
        outcome=outcome,
        summary=_summary(ladder, pair, gap.value, outcome, voids),
        advice=voids[0].message if voids else _advice(gap, margin),
        margin=margin,
        score=ladder.score,
        contextual=pair[0],
        cheap=pair[1],
        gap=gap,
        seed_gaps=seed_gaps(ladder, pair),
        caveats=tuple(caveats(ladder, pair, gap, margin)),
        findings=found,
        provisional=ladder.is_all_linear and outcome != "worth_it",
    )


def _summary(
    ladder: Ladder, pair: tuple[str, str], gap: float, outcome: Outcome, voids: list[DataFinding]
) -> str:
    if any(each.kind == NOTHING_LEARNED for each in voids):
        return f"No verdict: no model is shown to beat {ladder.view.task.floor_name}."
    name, best = ladder.rungs[pair[0]].name, f"{ladder.rungs[pair[1]].name}, the best cheap option"
    size, only = f"{abs(gap):.1f}", "only " * (outcome == "not_worth_it" and gap > 0)
    found = f"{name} {'beats' if gap > 0 else 'trails'} {best}, by {only}{size} points"
    if size == "0.0":
        found = f"{name} ties with {best}"
    if outcome == "worth_it":
        return f"Worth it: {found}."
    if outcome == "not_worth_it":
        return f"Not worth it{' so far' * ladder.is_all_linear}: {found}."
    why = "the data puts that in doubt" if voids else "the tested rows leave it open"
    return f"Inconclusive: {found}, but {'larger models are to come' if ladder.is_unfinished and not voids else why}."


def _advice(gap: Estimate, margin: float) -> str:
    digits = 1 + any(abs(end - margin) < 0.05 for end in (gap.low, gap.high))
    low, high = (f"{end:z.{digits}f}".replace("-", "−") for end in (gap.low, gap.high))
    side = gap.against(margin, "all of it above", "all of it under", "on both sides of")
    likely = f"On new data, expect context to gain {low} to {high} points (95% interval), "
    return f"{likely}{side} your {margin:g}-point margin."
