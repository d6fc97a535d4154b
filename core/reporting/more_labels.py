"""Would more labels do instead? The rows that each model needs, the forecasts, and the break-even."""

from functools import partial

import altair as alt

from ..analysis.decision import Decision
from ..analysis.labels_or_compute import Need, Prices
from ..analysis.quantities import money, months, rounded
from .chart_parts import Point, at, by_model, curves, legible
from .decision_words import pair_names
from .markup import Blocks, Cell, Charts, Outlet, Rows, Table, html
from .palette import NEUTRAL, named_colours
from .tables import score_cell
from .wording import score_title, signed


def section(decision: Decision, outlet: Outlet) -> Blocks:
    gap, prices, study = decision.verdict.gap, decision.terms.prices, decision.study
    is_asked = decision.terms.target_score is not None or prices != Prices()
    if gap and not decision.is_void and (is_asked or (gap.value > 0 and _has_forecast(decision))):
        yield "Would more labels do instead?"
        yield f"{_needs_finding(decision)} {_break_even_finding(decision)}".strip()
        if decision.is_priced and outlet != "page":  # which has a box for each price
            rates = f"{money(prices.label)} a label, {money(prices.machine_hour)} a machine hour"
            yield f"At {rates}, and {prices.monthly_rows:,.0f} rows a month on a machine that is kept busy."
        yield html.legend(named_colours(study, map(study.contender, decision.forecast_keys)))
        yield Charts({"Learning curves, with forecasts": partial(forecast_curves, decision)})
        yield needs_table(decision)
        if _has_forecast(decision):
            yield html.note("Dashes are power-law forecasts. Their bands cover the backtest's error too.")


def _has_forecast(decision: Decision) -> bool:
    return any(each.ahead for each in decision.forecasts if each.embedding in decision.forecast_keys)


def _rows_needed(need: Need) -> Cell:
    """With the range that a forecast's band allows."""
    rows = {
        "about": f"about {rounded(need.rows) if need.rows >= 100 else need.rows}",
        "at_most": f"{need.rows:,} or fewer",
        "more_than": f"more than {need.rows:,}",
    }[need.basis]
    if need.fewest is None:
        return Cell(rows)
    fewest = rounded(need.fewest)
    return Cell(rows, f"({fewest} to {rounded(need.most)})" if need.most else f"(perhaps only {fewest})")


def _needs_finding(decision: Decision) -> str:
    clauses: list[str] = []
    for need in filter(None, map(decision.needs.get, decision.pair or ())):
        name, rows = decision.study.contender(need.embedding).name, _rows_needed(need).text
        said = f"{name} {rows}" if clauses else f"{name} needs {rows} labelled rows"
        clauses.append(said + " (a forecast)" * need.forecast)
    return f"To reach {decision.target_score:g}, {', and '.join(clauses)}." if clauses else ""


def _break_even_finding(decision: Decision) -> str:
    (name, rival), found = pair_names(decision), decision.break_even
    if any(key not in decision.needs for key in decision.pair or ()):
        return f"More labels do nothing for {rival}."
    if not decision.is_priced:
        return ""
    if found is None:
        return f"There is no break-even: nothing shows that {name} reaches {decision.target_score:g}."
    if found.months is None:
        return f"At these prices {name} costs no more to run than {rival}, so more labels would save nothing."
    running = f"Running {name} in place of {rival} costs {money(found.extra_monthly)} more a month."
    if found.extra_labels:
        over = "over " * found.at_least
        labels = f"{rival} needs {over}{rounded(found.extra_labels, 3)} more labels"
        paying = f"pay for themselves in {months(found.months)}{' at best' * found.at_least}"
        return f"{running} {labels}, which would cost {over}{money(found.label_cost)} and {paying}."
    if found.at_least:
        return f"{running} But nothing shows how many labels {rival} would need."
    return f"{running} {rival} needs no extra labels, so it is cheaper from the start."


def needs_table(decision: Decision) -> Table:
    rows, forecasting = Rows(), _has_forecast(decision)
    shown = (each for each in decision.forecasts if each.embedding in decision.forecast_keys)
    for forecast in sorted(shown, key=lambda each: -decision.ladder.rungs[each.embedding].levelled_score):
        key, error, ahead = forecast.embedding, forecast.backtest_error, Cell("none", f"({forecast.refusal})")
        for last in forecast.ahead[-1:]:
            ahead = score_cell(last.score, last.low, last.high)
        cost = decision.ladder.costs.get(key)
        rows.append(
            [
                Cell(decision.study.contender(key).name, strong=key in (decision.pair or ())),
                _rows_needed(decision.needs[key]),
                ahead if forecasting else "",
                signed(error) if forecasting and error is not None else "",
                money(decision.terms.prices.monthly(cost)) if cost else "",
            ]
        )
    tips = {"Backtest error": "The full size's forecast from a quarter of the rows, less its real score."}
    headers = ["Model", f"Rows to reach {decision.target_score:g}", "Forecast at 4× the rows", *tips]
    return Table([*headers, "Machine cost a month"], rows, tips=tips)


def forecast_curves(decision: Decision) -> alt.LayerChart:
    """The largest sizes, solid, and each forecast, dashed."""
    study, keys, target = decision.study, decision.forecast_keys, decision.target_score
    names = {key: study.contender(key).name for key in keys}
    sizes = sorted({point.n_train for point in decision.points if point.embedding == keys[0]})[-4:]
    points = [
        Point(names[each.embedding], each.n_train, each.score, each.low, each.high)
        for each in decision.points
        if each.embedding in names and each.n_train >= 0.8 * sizes[0]
    ] + [
        Point(names[own.embedding], each.n_train, each.score, each.low, each.high, dashed=True, is_run=False)
        for own in decision.forecasts
        for each in own.ahead
        if own.embedding in names
    ]
    sizes += [2 * sizes[-1], 4 * sizes[-1]] if _has_forecast(decision) else []
    ticks, title = {n: f"{n:,}" for n in sizes}, score_title(study, decision.score)
    colour, level = by_model(named_colours(study, map(study.contender, keys))), alt.YDatum(target)
    layers = [
        *curves(points, ticks, "Labelled training rows (log scale)", title, colour),
        at(level).mark_rule(color=NEUTRAL, strokeWidth=2),
        at(level, alt.XValue(4)).mark_text(text=f"target {target:g}", color=NEUTRAL, align="left", dy=-9),
    ]
    return legible(layers, 340)
