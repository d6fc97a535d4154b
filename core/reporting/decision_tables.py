"""The tables of the Verdict page and the report."""

from collections.abc import Sequence
from urllib.parse import urlencode

from ..analysis.decision import Decision
from ..analysis.groups import Group
from ..analysis.labels_or_compute import Need
from ..analysis.ladder import Rung
from ..analysis.quantities import milliseconds, money, rounded, size
from ..slices import metrics_of
from ..store.read import Study
from ..study import Limits
from .decision_words import group_name, has_forecast, need_text
from .markup import Cell, Table
from .tables import change_cell
from .wording import score_title, signed

_METHODS = {
    "linear": "linear",
    "head": "neural head",
    "finetuned": "fine-tuned",
    "taught": "taught",
    "given": "your own",
}
_METHOD_TIP = (
    "Linear and neural heads learn on top of frozen features. Fine-tuning trains the whole encoder. "
    "A taught model also learns from a better one's answers on your unlabelled texts."
)


def groups_table(study: Study, groups: Sequence[Group], leader: str, rival: str) -> Table:
    digits, names = study.error_digits, [study.contender(key).name for key in (leader, rival)]
    mixed = len({group.by for group in groups}) > 1
    rows: list[list[str | Cell]] = [
        [
            Cell(group_name(group) if mixed else group.title, query=_examples_of(study, group)),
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


def _examples_of(study: Study, group: Group) -> str:
    names = ("metric", "half") if group.by in metrics_of(study) else ("by", "group")
    return urlencode(dict(zip(names, (group.by, group.name), strict=True)))


def ladder_table(decision: Decision, by_key: bool = False) -> Table:
    """`by_key` puts the key that the commands take in the place of the method."""
    ladder, advice = decision.ladder, decision.recommendation
    beside, all_rows = (
        any(rung.cross_validated for rung in ladder.rungs.values()),
        len(ladder.view.rows("test")),
    )
    is_priced = any(rung.price is not None for rung in ladder.rungs.values())
    rows: list[list[str | Cell]] = []
    for key, rung in ladder.rungs.items():
        shift, is_chosen = rung.levelled_score - rung.score, key == advice.embedding
        method = "" if ladder.contenders[key].role == "floor" else _METHODS[rung.method]
        row: list[str | Cell] = [
            Cell(rung.name, _marks(rung, advice.budget, all_rows, is_chosen), strong=is_chosen),
            key if by_key or rung.parts else method,
            Cell(
                f"{rung.levelled_score:z.1f}",
                f"({rung.low + shift:z.1f} to {min(100, rung.high + shift):z.1f})",
            ),
        ]
        if beside:
            row.append(f"{rung.cross_validated.value:z.1f}" if rung.cross_validated else "")
        if ladder.costs:
            row.append(_time(rung) if rung.median_ms else "")
            row.append(size(rung.disk_bytes) if rung.disk_bytes else "")
        if is_priced:
            row.append("" if (month := decision.monthly_cost(key)) is None else money(month))
        rows.append(row)
    headers = ["Model", "Key" if by_key else "Method", score_title(decision.study, decision.score)]
    headers += (
        ["On the training rows"] * beside + ["Time", "Size"] * bool(ladder.costs) + ["A month"] * is_priced
    )
    return Table(headers, rows, left=2, tips={"Method": _METHOD_TIP})


def _time(rung: Rung) -> Cell:
    slow = f"(p95 {milliseconds(rung.p95_ms)})" if rung.parts and rung.p95_ms else ""
    return Cell(milliseconds(rung.median_ms or 0), slow)


def _marks(rung: Rung, budget: Limits, all_rows: int, is_chosen: bool) -> str:
    marks = {
        "use this": is_chosen,
        "untimed" if rung.median_ms is None else "over budget": not rung.fits(budget),
        "misses the target": not rung.meets_goal,
        "did not converge": not rung.converged,
        f"tested on {rung.rows_tested:,} rows": rung.rows_tested < all_rows,
    }
    shown = ", ".join(mark for mark, applies in marks.items() if applies)
    return shown and f"({shown})"


def needs_table(decision: Decision) -> Table:
    rows: list[list[str | Cell]] = []
    forecasting = has_forecast(decision)
    shown = (each for each in decision.forecasts if each.embedding in decision.forecast_keys)
    for forecast in sorted(shown, key=lambda each: -decision.ladder.rungs[each.embedding].score):
        key, error = forecast.embedding, forecast.backtest_error
        ahead = Cell("none", f"({forecast.refusal})")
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
