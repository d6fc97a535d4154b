"""The tables of the Verdict page and the report."""

from collections.abc import Callable, Sequence

from ..analysis.decision import Decision
from ..analysis.groups import Group
from ..analysis.labels_or_compute import Need
from ..analysis.ladder import Rung
from ..analysis.quantities import milliseconds, money, rounded, seconds, size
from ..store.read import Study
from ..study import Costs, Limits
from .decision_words import group_name, has_forecast, need_text
from .markup import Cell, Table
from .tables import change_cell
from .wording import score_title, signed


def groups_table(
    study: Study, groups: Sequence[Group], leader: str, rival: str, link: Callable[[Group], str] | None = None
) -> Table:
    digits, names = study.error_digits, [study.contender(key).name for key in (leader, rival)]
    mixed = len({group.by for group in groups}) > 1
    rows: list[list[str | Cell]] = [
        [
            Cell(group_name(group) if mixed else group.title, link=link(group) if link else ""),
            f"{group.size:,}",
            f"{group.error:.{digits}f}",
            f"{group.rival_error:.{digits}f}",
            change_cell(group.lead, digits),
            "" if group.share_of_gap is None else f"{group.share_of_gap:z.0%}".replace("-", "−"),
            Cell(f"{group.stands_out} lead", strong=True) if group.stands_out else "no",
        ]
        for group in groups
    ]
    errors = [f"{name} {'error (%)' if study.task.error_unit == 'points' else 'error'}" for name in names]
    tips = {
        "Share of the gain": f"How much of {names[0]}'s whole lead in errors falls in this slice. Slices overlap."
    }
    first = "Slice" if mixed or not groups else groups[0].by_title
    return Table([first, "Tested", *errors, "Lead", *tips, "Stands out"], rows, tips=tips)


def ladder_table(decision: Decision) -> Table:
    ladder, advice = decision.ladder, decision.recommendation
    beside = any(rung.cross_validated for rung in ladder.rungs.values())
    rows: list[list[str | Cell]] = []
    for key, rung in ladder.rungs.items():
        folds, moved = rung.cross_validated, abs(rung.levelled_score - rung.score) > 0.05
        rows.append(
            [
                Cell(
                    rung.name,
                    _mark(rung, advice.budget),
                    strong=key == advice.embedding,
                ),
                Cell(
                    f"{rung.levelled_score:z.1f}",
                    f"({rung.score:z.1f} on its rows)" if moved else f"({rung.low:z.1f} to {rung.high:z.1f})",
                ),
                *([f"{folds.value:z.1f}" if folds else ""] if beside else []),
                f"{rung.rows_tested:,}",
                *(
                    [milliseconds(rung.median_ms), size(rung.disk_bytes or 0)]
                    if rung.median_ms
                    else ["", ""]
                    if ladder.costs
                    else []
                ),
            ]
        )
    headers = [
        "Model",
        score_title(decision.study, decision.score),
        *(["On the training rows"] if beside else []),
    ]
    return Table([*headers, "Rows tested", *(["Time", "Size"] if ladder.costs else [])], rows)


def _mark(rung: Rung, budget: Limits) -> str:
    unfit = "untimed" if rung.median_ms is None else "over budget"
    return ", ".join([unfit] * (not rung.fits(budget)) + ["not converged"] * (not rung.converged))


def costs_table(study: Study, costs: Costs) -> Table:
    on_gpu = any(cost.device_bytes for cost in costs.models)
    rows: list[list[str | Cell]] = [
        [
            study.contender(cost.embedding).name,
            milliseconds(cost.median_ms),
            milliseconds(cost.p95_ms),
            rounded(cost.rows_per_second),
            size(cost.memory_bytes),
            *[size(cost.device_bytes) if cost.device_bytes else "none"] * on_gpu,
            size(cost.disk_bytes),
            seconds(cost.training_seconds),
        ]
        for cost in costs.models
    ]
    tips = {
        "Median": "The time to answer one row on its own.",
        "p95": "19 rows in 20 are answered within this time.",
        "Rows a second": "In batches.",
        "Disk": "The trained weights, and the pretrained files that they need.",
        "Training": "At full size, with the search for a learning rate and any encoding.",
    }
    headers = ["Median", "p95", "Rows a second", "Memory", *["GPU memory"] * on_gpu, "Disk", "Training"]
    return Table(["In a process of its own", *headers], rows, tips=tips)


def needs_table(decision: Decision) -> Table:
    rows: list[list[str | Cell]] = []
    forecasting = has_forecast(decision)
    shown = (each for each in decision.forecasts if each.embedding in decision.forecast_keys)
    for forecast in sorted(shown, key=lambda each: -decision.ladder.rungs[each.embedding].score):
        key, error = forecast.embedding, forecast.backtest_error
        ahead = Cell("none", f"as {forecast.refusal}")
        if forecast.ahead:
            last = forecast.ahead[-1]
            ahead = Cell(f"{last.score:.1f}", f"({last.low:.1f} to {last.high:.1f})")
        cost = decision.ladder.costs.get(key)
        rows.append(
            [
                Cell(decision.study.contender(key).name, strong=key in (decision.pair or ())),
                _need_cell(decision.needs[key]),
                *((ahead, "" if error is None else signed(error)) if forecasting else ()),
                *[money(decision.terms.prices.monthly(cost)) if cost else ""] * bool(decision.ladder.costs),
            ]
        )
    tips = {
        "Backtest error": "The forecast of the full size from a quarter of the rows, less its real score, in points."
    }
    headers = [
        f"Rows to reach {decision.target_score:g}",
        *(["Forecast at 4× the rows", *tips] if forecasting else []),
    ]
    return Table(
        ["Contender", *headers, *["Machine cost a month"] * bool(decision.ladder.costs)], rows, tips=tips
    )


def _need_cell(need: Need) -> Cell:
    if need.fewest is None:
        return Cell(need_text(need))
    fewest = rounded(need.fewest)
    return Cell(
        need_text(need), f"({fewest} to {rounded(need.most)})" if need.most else f"(perhaps only {fewest})"
    )
