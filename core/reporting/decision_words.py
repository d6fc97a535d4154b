"""The answer at the top of the Verdict page and the report, and the sentences that their sections share."""

from collections.abc import Sequence
from typing import NamedTuple

from ..analysis.decision import Decision
from ..analysis.groups import Group
from ..analysis.quantities import money
from ..analysis.recommendation import limits
from ..store.read import Study
from .palette import FIRM, GUESS, VOID
from .wording import joined, score_title


class Banner(NamedTuple):
    basis: str
    answer: str
    action: str
    trade: str
    doubts: str
    warnings: Sequence[str]
    tint: str


def pair_names(decision: Decision) -> tuple[str, str]:
    assert decision.pair is not None
    return decision.study.contender(decision.pair[0]).name, decision.study.contender(decision.pair[1]).name


def banner(decision: Decision) -> Banner:
    advice, warnings = decision.recommendation, [each.message for each in decision.verdict.findings]
    trade = "" if any(advice.trade in each for each in warnings) else advice.trade
    within = limits(advice.budget)
    return Banner(
        basis=f"{decision.study.dataset.title} · {_basis(decision)}{within and f' · within {within}'}",
        answer=advice.answer,
        action=f"{advice.action}.",
        trade=" ".join(filter(None, (trade, advice.budget_note, _own_models(decision)))),
        doubts=advice.certainty,
        warnings=warnings,
        tint=VOID if decision.is_void or advice.embedding is None else FIRM if advice.firm else GUESS,
    )


def _own_models(decision: Decision) -> str:
    """What a month of each would cost, beside the model that would ship."""
    ladder, shippable = decision.ladder, decision.recommendation.shippable
    timed = [key for key in ladder.keys("given") if key in ladder.costs]
    if not timed:
        return "Give your own model a time, and it can be recommended too." if ladder.keys("given") else ""
    months = ((key, decision.monthly_cost(key)) for key in dict.fromkeys((*timed, shippable)) if key)
    costs = [f"{money(cost)} with {ladder.rungs[key].name}" for key, cost in months if cost is not None]
    return f"A month of {decision.terms.prices.monthly_rows:,.0f} rows costs {joined(costs)}."


def _basis(decision: Decision) -> str:
    view, look = decision.ladder.view, decision.study.whole.manifest.look
    rows, title = len(view.rows("test")), score_title(view, decision.score)
    if look and look.sample:
        return f"{title} on {rows:,} rows · the first look learned from a sample of {look.sample:,}"
    return f"{title} on {rows:,} test rows" if view.scope == "test" else f"{title} on all {rows:,} rows"


def correction_note(study: Study, groups: Sequence[Group]) -> str:
    return (
        f"Intervals are widened for looking at {len(groups):,} slices (Bonferroni), so all of them hold at once with "
        "95% confidence. A slice stands out when its lead differs from that of the other rows by the same standard. "
        + study.task.error_note
    ).strip()
