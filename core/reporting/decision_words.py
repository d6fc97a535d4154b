"""The sentences of the Verdict page and the report."""

from collections.abc import Sequence
from typing import NamedTuple

from ..analysis.decision import Decision
from ..analysis.groups import Group, main_sources
from ..analysis.labels_or_compute import Need, Prices
from ..analysis.ladder import CASCADE
from ..analysis.quantities import money, months, rounded
from ..analysis.recommendation import handing_on
from ..data.wording import counted, listed
from ..store.costs import costs_of
from ..store.read import Study
from .palette import FIRM, GUESS, VOID
from .wording import applying, joined, score_title, shown_rungs, signed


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
    return Banner(
        basis=f"{decision.study.dataset.title} · {basis(decision)}",
        answer=advice.answer,
        action=f"{advice.action}.",
        trade=" ".join(filter(None, (trade, advice.budget_note, own_models(decision)))),
        doubts=advice.certainty,
        warnings=warnings,
        tint=VOID if decision.is_void or advice.embedding is None else FIRM if advice.firm else GUESS,
    )


def own_models(decision: Decision) -> str:
    """What a month of each would cost, beside the model that would ship."""
    ladder, shippable = decision.ladder, decision.recommendation.shippable
    timed = [key for key in ladder.keys("given") if key in ladder.costs]
    if not timed:
        return "Give your own model a time, and it can be recommended too." if ladder.keys("given") else ""
    months = {key: decision.monthly_cost(key) for key in filter(None, (*timed, shippable))}
    costs = [
        f"{money(cost)} with {ladder.rungs[key].name}" for key, cost in months.items() if cost is not None
    ]
    return f"A month of {decision.terms.prices.monthly_rows:,.0f} rows costs {joined(costs)}."


def basis(decision: Decision) -> str:
    view, look = decision.ladder.view, decision.study.whole.manifest.look
    rows, title = len(view.rows("test")), score_title(view, decision.score)
    if look and look.sample:
        return f"{title} on {rows:,} rows · the first look learned from a sample of {look.sample:,}"
    return f"{title} on {rows:,} test rows" if view.scope == "test" else f"{title} on all {rows:,} rows"


def ladder_note(decision: Decision) -> str:
    ladder, costs = decision.ladder, costs_of(decision.study)
    machine = costs and costs.machine
    mixed = len({rung.rows_tested for rung in ladder.rungs.values()}) > 1
    unconverged = not all(rung.converged for rung in ladder.rungs.values())
    as_given = any(rung.median_ms and not rung.disk_bytes for rung in ladder.rungs.values())
    notes = {
        f"Times are for one row of median length, from raw text, on one core ({machine}).": ladder.costs,
        "Where a model was tested on fewer rows, its score allows for how hard the others found those rows.": mixed,
        "A model that did not converge may gain from longer training.": unconverged,
        "Your own model's time is as you gave it.": as_given,
        "Intervals are 95%.": True,
    }
    if CASCADE in shown_rungs(ladder):
        notes[f"A cascade has two models. {handing_on(ladder)} Its time is a mean."] = True
    return " ".join(applying(notes))


def doubts(decision: Decision) -> list[str]:
    """The verdict's caveats, and how any given predictions fitted."""
    given = (
        f"{each.name}: {' '.join(each.notes)}" for each in decision.study.manifest.contenders if each.notes
    )
    return [*decision.verdict.caveats, *given]


def label_gaps_finding(decision: Decision) -> str:
    gaps, (contextual, cheap) = decision.label_gaps, pair_names(decision)
    yes, no, unclear = (
        [g.label for g in gaps if g.needs_context == each] for each in ("yes", "no", "unclear")
    )
    sentences = {
        f"{contextual} leads by more than the margin on {listed(yes)}.": yes,
        f"No label is shown to need {contextual}.": not yes,
        f"{cheap} will do for {listed(no)}.": no,
        f"For {counted(len(unclear), 'label')} of {len(gaps)}, the tested rows cannot tell.": unclear,
    }
    return " ".join(applying(sentences))


def group_name(group: Group) -> str:
    return f"{group.by_title}: {group.title}"


def telling_sources(decision: Decision) -> list[Group]:
    return [group for group in main_sources(decision.groups) if group.stands_out == "larger"]


def sources_finding(decision: Decision, sources: Sequence[Group]) -> str:
    top, study = sources[0], decision.study
    more = f", and in {counted(len(sources) - 1, 'more slice')} below" * (len(sources) > 1)
    lead = f"{signed(top.lead.value, study.error_digits)} {study.task.error_unit}"
    return f"{pair_names(decision)[0]} gains clearly more in “{group_name(top)}” ({lead}){more}."


def correction_note(study: Study, groups: Sequence[Group]) -> str:
    return (
        f"Intervals are widened for looking at {len(groups):,} slices (Bonferroni), so all of them hold at once with "
        "95% confidence. A slice stands out when its lead differs from that of the other rows by the same standard. "
        + study.task.error_note
    ).strip()


def need_text(need: Need) -> str:
    return {
        "about": f"about {rounded(need.rows) if need.rows >= 100 else need.rows}",
        "at_most": f"{need.rows:,} or fewer",
        "more_than": f"more than {need.rows:,}",
    }[need.basis]


def labels_finding(decision: Decision) -> str:
    return f"{_needs_finding(decision)} {_break_even_finding(decision)}".strip()


def prices_note(prices: Prices) -> str:
    return (
        f"At {money(prices.label)} a label, {money(prices.machine_hour)} a machine hour, and "
        f"{prices.monthly_rows:,.0f} rows a month on a machine that is kept busy."
    )


def _needs_finding(decision: Decision) -> str:
    clauses: list[str] = []
    for key in filter(decision.needs.__contains__, decision.pair or ()):
        need = decision.needs[key]
        rows = need_text(need) if clauses else f"needs {need_text(need)} labelled rows"
        clauses.append(f"{decision.study.contender(key).name} {rows}{' (a forecast)' * need.forecast}")
    return f"To reach {decision.target_score:g}, {', and '.join(clauses)}." if clauses else ""


def _break_even_finding(decision: Decision) -> str:
    (name, rival), found, prices = pair_names(decision), decision.break_even, decision.terms.prices
    if any(key not in decision.needs for key in decision.pair or ()):
        return f"More labels do nothing for {rival}."
    if not decision.is_priced:
        return ""
    if found is None:
        return f"There is no break-even: nothing shows that {name} reaches {decision.target_score:g}."
    if found.months is None:
        return f"At these prices {name} costs no more to run than {rival}, so more labels would save nothing."
    running = f"Running {name} in place of {rival} costs {money(found.extra_monthly)} more a month."
    if found.extra_labels == 0 and not found.at_least:
        return (
            f"{running} {rival} needs no extra labels to reach the target, so it is cheaper from the start."
        )
    if found.extra_labels == 0:
        bought = rounded(12 * found.extra_monthly / prices.label) if prices.label else ""
        year = f"A year of that would buy {bought} labels, but" if bought else "But"
        return f"{running} {year} nothing shows how many labels {rival} would need."
    labels = f"Another {rounded(found.extra_labels, 3)} labels would cost {money(found.label_cost)}"
    payback = f"{labels} and pay for themselves in {months(found.months)}"
    return f"{running} {payback}{f', but are not expected to get {rival} there' * found.at_least}."


def has_forecast(decision: Decision) -> bool:
    return any(each.ahead for each in decision.forecasts if each.embedding in decision.forecast_keys)
