"""What to use: the cheapest model within the budget that loses at most the margin to the best within it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..scoring import cheapest_within
from ..study import Limits
from .answer import needs_bert, not_shippable, price, rivals_of, trade
from .cascade import is_worth_having
from .comparison import Comparison
from .findings import NOTHING_LEARNED, DataFinding
from .goal_words import behaviour, of_the_class, targets
from .intervals import Estimate
from .ladder import CASCADE, Ladder, Rung
from .quantities import points
from .timing import NOISE

_WORTH_SAYING = 0.05  # points; less would be shown as 0.0


@dataclass(frozen=True)
class Choice:
    key: str
    loss: Estimate
    rivals: list[str]  # the cheaper ones that are not shown to lose more than the margin


@dataclass(frozen=True)
class Recommendation:
    embedding: str | None  # None when nothing should be shipped
    firm: bool
    loss: Estimate | None  # against the best within the budget
    action: str  # "Use …"
    trade: str  # its score and cost, against BERT and against the best cheap model
    certainty: str  # why it is firm, or is not
    reason: str  # all of its sentences
    budget: Limits
    best: str | None = None  # within the budget
    budget_loss: Estimate | None = None  # against the best of all, where the budget rules that out
    budget_note: str = ""
    needs_bert: bool | None = None  # None where BERT was not compared
    answer: str = ""  # that, in words
    shippable: str | None = None  # the same as `embedding`, unless that is a given model


def choose(comparison: Comparison, cheapest_first: Sequence[str], margin: float) -> Choice:
    key = cheapest_within(margin, {key: comparison.scores[key] for key in cheapest_first})
    cheaper = cheapest_first[: cheapest_first.index(key)]
    rivals = [each for each in cheaper if comparison.loss(each, cheapest_first).low <= margin]
    return Choice(key, comparison.loss(key, cheapest_first), rivals)


def _with_cascade(ladder: Ladder, allowed: list[str], margin: float, budget: Limits) -> list[str]:
    if CASCADE in ladder.rungs and is_worth_having(ladder, ladder.rungs[CASCADE], allowed, margin, budget):
        return [key for key in ladder.rungs if key in (*allowed, CASCADE)]
    return allowed


def recommend(ladder: Ladder, margin: float, budget: Limits, found: Sequence[DataFinding]) -> Recommendation:
    def nothing(action: str, why: str) -> Recommendation:
        return Recommendation(None, False, None, action, why, "", f"{action}. {why}", budget)

    rungs, allowed = ladder.rungs, ladder.within(ladder.choices, budget)
    if not ladder.real:
        return nothing("No recommendation yet", "No model that reads the text has finished.")
    if any(each.kind == NOTHING_LEARNED for each in found):
        given = (key for key in allowed if key not in ladder.real)
        allowed = [key for key in given if ladder.comparison.lead([key], ladder.real).low > 0]
        why = f"No model is shown to beat {ladder.view.task.floor_name}"
        if not allowed and ladder.is_unfinished:
            return nothing("No recommendation yet", f"{why}, but the larger ones are still to come.")
        if not allowed:
            return nothing("Ship nothing", f"{why}.")
    if not allowed:
        return nothing(f"Nothing fits {limits(budget)}", _nearest(ladder, budget))

    fitting, allowed = allowed, [key for key in allowed if rungs[key].meets_goal]
    if not (allowed := _with_cascade(ladder, allowed, margin, budget)):
        scope = " in your budget" * (len(fitting) < len(ladder.choices))
        action = f"No model{scope} is{' yet' * ladder.is_unfinished} shown to reach {targets(ladder.view)}"
        return nothing(action, _best_to_be_had(ladder, budget))

    choice, overall = choose(ladder.comparison, allowed, margin), ladder.comparison.best(ladder.choices)
    shippable: str | None = choice.key
    if shippable in ladder.keys("given"):
        trained = [key for key in allowed if key in ladder.real]
        trained = trained and _with_cascade(ladder, trained, margin, budget)
        shippable = choose(ladder.comparison, trained, margin).key if trained else None
    is_void, scope = any(each.voids for each in found), " in your budget" * (overall not in fitting)
    needed, answer = needs_bert(ladder, ladder.parts(choice.key)[-1], margin, is_void)
    doubt = _doubt(ladder, choice, margin, budget, is_void)
    cheaper = "nothing is clearly quicker"
    if _clearly_quicker(ladder, allowed, choice.key):
        cheaper = "every clearly quicker model loses more than that"
    firm = f"Firm: nothing{scope} is over {margin:g} points better, and {cheaper}."
    action = f"Use {rungs[choice.key].name}"
    compared = f"{trade(ladder, choice.key)} {not_shippable(ladder, choice.key, shippable)}".strip()
    if choice.key == CASCADE:
        action, compared = action.replace("Cascade", "a cascade", 1), f"{handing_on(ladder)} {compared}"
    certainty, given_up, note = f"A best guess: {doubt}." if doubt else firm, None, ""
    if overall not in fitting:
        given_up = ladder.gap(overall, choice.key)
        note = _given_up(ladder, overall, choice.key) * (given_up.value >= _WORTH_SAYING)
    return Recommendation(
        embedding=choice.key,
        firm=not doubt,
        loss=choice.loss,
        action=action,
        trade=compared,
        certainty=certainty,
        reason=f"{answer} {action}. {compared} {certainty} {note}".strip(),
        budget=budget,
        best=ladder.comparison.best(allowed),
        budget_loss=given_up,
        budget_note=note,
        needs_bert=needed,
        answer=answer,
        shippable=shippable,
    )


def _given_up(ladder: Ladder, best: str, chosen: str) -> str:
    rung, gain = ladder.rungs[best], points(ladder.gap(best, chosen))
    if best not in ladder.costs:
        return f"{rung.name} gains {gain}, but is left out, as its cost was not measured."
    if best in rivals_of(ladder, chosen):  # whose gain has just been said
        return f"Over your budget, {rung.name} takes {price(rung)}."
    return f"Over your budget, {rung.name} gains {gain}, at {price(rung)}."


def handing_on(ladder: Ladder) -> str:
    share = ladder.rungs[CASCADE].handed_on
    return f"It asks the second model only about the {share:.0%} of inputs that the first is least sure of."


def nearest_to_goal(ladder: Ladder, budget: Limits) -> str | None:
    """Of the models within the budget, where none meets it."""
    most = ladder.view.goal.min_precision or 0

    def shown(key: str) -> tuple[float, ...]:
        point = ladder.rungs[key].point
        return (min(point.precision_low, most), point.recall_low or 0, point.precision) if point else ()

    return max(ladder.within(ladder.choices, budget), key=shown, default=None)


def _best_to_be_had(ladder: Ladder, budget: Limits) -> str:
    key = nearest_to_goal(ladder, budget)
    assert key is not None
    point = ladder.rungs[key].point
    assert point is not None
    found = f"At best, {ladder.rungs[key].name} {behaviour(ladder.views[key], point)}."
    overall = ladder.rungs[ladder.comparison.best(ladder.real)]
    if overall.meets_goal:
        return f"{found} Over your budget, {overall.name} reaches it."
    return f"{found} Ask for less, or label more rows."


def _nearest(ladder: Ladder, budget: Limits) -> str:
    timed = [ladder.rungs[key] for key in ladder.real if key in ladder.costs]
    if not timed:
        return "No model's cost has been measured."

    def excess(rung: Rung) -> float:
        time, megabytes = rung.median_ms or 0, (rung.disk_bytes or 0) / 1e6
        return max(time / (budget.max_ms or math.inf), megabytes / (budget.max_mb or math.inf))

    nearest = min(timed, key=excess)
    return f"The nearest, {nearest.name}, takes {price(nearest)}."


def _clearly_quicker(ladder: Ladder, keys: Sequence[str], than: str) -> list[str]:
    """Of the keys that stand before it, those that timing noise cannot have put there."""
    own, before = ladder.rungs[than].median_ms, [*ladder.rungs][: [*ladder.rungs].index(than)]
    return [
        key for key in keys if key in before and (not own or NOISE * (ladder.rungs[key].median_ms or 0) < own)
    ]


def _doubt(ladder: Ladder, choice: Choice, margin: float, budget: Limits, is_void: bool) -> str:
    if is_void:
        return "the warning on this data puts the scores in doubt"
    if ladder.is_unfinished:
        return "the larger models are still to come"
    if budget != Limits() and not all(key in ladder.costs for key in ladder.real):
        return "some models are left out, as their cost is not measured"
    if len(ladder.choices) == 1:
        return "there is no other model to compare it with"
    if ladder.view.goal.score and ladder.rungs[choice.key].low <= 0:
        rows = f"rows{of_the_class(ladder.views[choice.key])}"
        return f"too few {rows} were tested to rank the models at {targets(ladder.view)}"
    if choice.loss.high > margin:
        may = f"may prove over {margin:g} points better"
        best = ladder.comparison.best(ladder.within(ladder.choices, budget))
        lead = ladder.gap(best, choice.key).value
        if lead >= _WORTH_SAYING and best not in rivals_of(ladder, choice.key):
            return f"{ladder.rungs[best].name} scores {lead:.1f} more, and on more rows {may}"
        return f"on more rows, another model {may}"
    if rivals := _clearly_quicker(ladder, choice.rivals, choice.key):
        rival = ladder.rungs[rivals[0]].name
        return f"{rival} is quicker, and may be within your {margin:g}-point margin too"
    if ladder.comparison.loss(choice.key, near := ladder.within(ladder.choices, budget, NOISE)).high > margin:
        return f"{ladder.rungs[ladder.comparison.best(near)].name} misses your budget by no more than timing noise"
    return _untried(ladder, choice.key, budget) if ladder.rungs[choice.key].low < 100 - margin else ""


def _untried(ladder: Ladder, chosen: str, budget: Limits) -> str:
    """Frozen models say little about what fine-tuning would give."""
    frozen = ladder.worth_tuning(chosen, budget)
    if not frozen and (ladder.converged or ladder.keys("contextual")):
        return ""  # none may gain, or none fits the budget
    if ladder.converged:
        key = ladder.comparison.best(frozen)
        stored = ladder.views[key].contender(key)  # whose name lacks its head
        return f"fine-tuned {stored.base_name or stored.name} is still to try"
    was_tuned = ladder.keys("fine_tuned")
    return "no fine-tuned encoder has converged" if was_tuned else "a fine-tuned encoder is still to try"


def limits(budget: Limits) -> str:
    given = ((budget.max_ms, "ms"), (budget.max_mb, "MB"))
    return " and ".join(f"{value:g} {unit}" for value, unit in given if value)
