"""What to use: the cheapest model within the budget that loses at most the margin to the best within it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..study import Limits
from .comparison import Comparison
from .findings import NOTHING_LEARNED, DataFinding
from .intervals import Estimate
from .ladder import Ladder, Rung
from .quantities import milliseconds, rounded, size
from .timing import NOISE

_SHARES = {2: "half", 3: "a third", 4: "a quarter", 5: "a fifth", 10: "a tenth"}


@dataclass(frozen=True)
class Choice:
    key: str
    best: str
    loss: Estimate
    rivals: list[str]  # the cheaper ones that are not shown to lose more than the margin


@dataclass(frozen=True)
class Recommendation:
    embedding: str | None  # None when nothing should be shipped
    firm: bool
    loss: Estimate | None  # against the best within the budget
    action: str  # "Use …"
    trade: str  # what that gives up and what it saves
    certainty: str  # why it is firm, or is not
    reason: str  # all of its sentences
    budget: Limits
    best: str | None = None  # within the budget
    budget_loss: Estimate | None = None  # against the best of all, where the budget rules that out
    budget_note: str = ""


def choose(comparison: Comparison, cheapest_first: Sequence[str], margin: float) -> Choice:
    losses = {key: comparison.loss(key, cheapest_first) for key in cheapest_first}
    at, key = next(
        (at, key) for at, key in enumerate(cheapest_first) if round(losses[key].value, 9) <= margin
    )
    rivals = [cheaper for cheaper in cheapest_first[:at] if losses[cheaper].low <= margin]
    return Choice(key, comparison.best(cheapest_first), losses[key], rivals)


def recommend(ladder: Ladder, margin: float, budget: Limits, found: Sequence[DataFinding]) -> Recommendation:
    def nothing(action: str, why: str) -> Recommendation:
        return Recommendation(None, False, None, action, why, "", f"{action}: {why}", budget)

    rungs, allowed = ladder.rungs, ladder.within(budget)
    if not ladder.real:
        return nothing("No recommendation yet", "no model that reads the text has finished.")
    if any(each.kind == NOTHING_LEARNED for each in found):
        why = f"no model is shown to beat {ladder.view.task.floor_name}"
        if ladder.is_climbing:
            return nothing("No recommendation yet", f"{why}, but the larger ones are still to come.")
        return nothing("Ship nothing", f"{why}.")
    if not allowed:
        return nothing(f"Nothing fits {_limits(budget)}", _nearest(ladder, budget))

    choice, overall = choose(ladder.comparison, allowed, margin), ladder.comparison.best(ladder.real)
    doubt = _doubt(ladder, choice, margin, budget, found)
    is_quickest = not _clearly_quicker(ladder, allowed, choice.key)
    cheaper = (
        "nothing is clearly quicker" if is_quickest else "every clearly quicker model loses more than that"
    )
    scope = "" if overall in allowed else " in your budget"
    firm = f"Firm: nothing{scope} is over {margin:g} points better, and {cheaper}."
    action, trade = f"Use {rungs[choice.key].name}", _trade(ladder, choice, allowed)
    certainty, given_up, note = f"A best guess: {doubt}." if doubt else firm, None, ""
    if overall not in allowed:
        given_up = ladder.comparison.lead([key for key in ladder.real if key not in allowed], [choice.key])
        note = (
            f"Over your budget, {rungs[overall].name} gains {_points(given_up)}, at {_price(rungs[overall])}."
        )
        if overall not in ladder.costs:
            note = f"{rungs[overall].name} gains {_points(given_up)}, but its cost is not measured."
    reason = " ".join(filter(None, (f"{action}: {trade}", certainty, note)))
    return Recommendation(
        choice.key,
        not doubt,
        choice.loss,
        action,
        trade,
        certainty,
        reason,
        budget,
        choice.best,
        given_up,
        note,
    )


def _nearest(ladder: Ladder, budget: Limits) -> str:
    timed = [ladder.rungs[key] for key in ladder.real if key in ladder.costs]
    if not timed:
        return "no model's cost has been measured."

    def excess(rung: Rung) -> float:
        megabytes = (rung.disk_bytes or 0) / 1e6
        return max(
            (rung.median_ms or 0) / (budget.max_ms or math.inf), megabytes / (budget.max_mb or math.inf)
        )

    nearest = min(timed, key=excess)
    return f"the nearest, {nearest.name}, takes {_price(nearest)}."


def _clearly_quicker(ladder: Ladder, keys: Sequence[str], than: str) -> list[str]:
    """Of the keys that stand before it, those that timing noise cannot have put there."""
    own, before = ladder.rungs[than].median_ms, ladder.real[: ladder.real.index(than)]
    return [
        key for key in keys if key in before and (not own or NOISE * (ladder.rungs[key].median_ms or 0) < own)
    ]


def _trade(ladder: Ladder, choice: Choice, allowed: Sequence[str]) -> str:
    own, best = ladder.rungs[choice.key], ladder.rungs[choice.best]
    scope = "" if len(allowed) == len(ladder.real) else " within your budget"
    if own != best:
        return f"{_points(choice.loss)} behind {best.name}{_time_against(own, best)}."
    if quicker := allowed[: allowed.index(choice.key)]:
        rival, lead = (
            ladder.rungs[ladder.comparison.best(quicker)],
            ladder.comparison.lead([choice.key], quicker),
        )
        return f"{_points(lead)} ahead of {rival.name}{_time_against(own, rival)}."
    return (
        f"it is the best model{scope}, and the quickest."
        if len(allowed) > 1
        else f"it is the only model{scope}."
    )


def _doubt(
    ladder: Ladder, choice: Choice, margin: float, budget: Limits, found: Sequence[DataFinding]
) -> str:
    if any(each.voids for each in found):
        return "the warning on this data puts the scores in doubt"
    if ladder.is_climbing:
        return "the larger models are still to come"
    if budget != Limits() and not all(key in ladder.costs for key in ladder.real):
        return "some models are left out, as their cost is not measured"
    if len(ladder.real) == 1:
        return "there is no other model to compare it with"
    if choice.loss.high > margin:
        return f"it may lose up to {choice.loss.high:.1f} points to the best, and your margin is {margin:g}"
    if rivals := _clearly_quicker(ladder, choice.rivals, choice.key):
        return (
            f"{ladder.rungs[rivals[0]].name} is quicker, and may be within your {margin:g}-point margin too"
        )
    if ladder.comparison.loss(choice.key, near := ladder.within(budget, NOISE)).high > margin:
        return f"{ladder.rungs[ladder.comparison.best(near)].name} misses your budget by no more than timing noise"
    return _untried(ladder, choice.key, budget) if ladder.rungs[choice.key].low < 100 - margin else ""


def _untried(ladder: Ladder, chosen: str, budget: Limits) -> str:
    """Frozen models say little about what fine-tuning would give."""
    frozen, tuned = ladder.worth_tuning(chosen, budget), ladder.keys("fine_tuned")
    if any(ladder.rungs[key].converged for key in tuned):
        best = frozen and ladder.contenders[ladder.comparison.best(frozen)]
        return f"fine-tuned {best.base_name or best.name} is still to try" if best else ""
    if not frozen and ladder.keys("contextual"):  # the budget has room for no encoder
        return ""
    return "no fine-tuned encoder has converged" if tuned else "a fine-tuned encoder is still to try"


def _points(estimate: Estimate) -> str:
    return f"{estimate.value:z.1f} points ({estimate.low:z.1f} to {estimate.high:z.1f})".replace("-", "−")


def _time_against(own: Rung, other: Rung) -> str:
    if own.median_ms is None or other.median_ms is None:
        return ""
    times = other.median_ms / own.median_ms
    if times < 1 / NOISE:
        return f", at {rounded(1 / times)}× the time"
    if times < NOISE:
        return ", in about the same time"
    share = (
        _SHARES.get(round(times), f"1/{rounded(times, 2 if times >= 10 else 1)}")
        if times >= 1.8
        else f"{1 / times:.0%}"
    )
    return f", in {share}{'' if share == 'half' else ' of'} the time"


def _price(rung: Rung) -> str:
    return f"{milliseconds(rung.median_ms or 0)} and {size(rung.disk_bytes or 0)}"


def _limits(budget: Limits) -> str:
    limits = ((budget.max_ms, "ms"), (budget.max_mb, "MB"))
    return " and ".join(f"{value:g} {unit}" for value, unit in limits if value)
