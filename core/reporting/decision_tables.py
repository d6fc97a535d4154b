"""The tables of the Verdict page and the report."""

from collections.abc import Sequence

from ..analysis.classes import ClassScore
from ..analysis.decision import Decision
from ..analysis.labels_or_compute import Need
from ..analysis.quantities import milliseconds, money, rounded, size
from ..store.read import Study
from .decision_words import has_forecast, need_text, pair_names
from .markup import Cell, Rows, Table
from .tables import change_cell, score_cell
from .wording import applying, figure, score_title, shown_rungs, signed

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


def ladder_table(decision: Decision, by_key: bool = False) -> Table:
    """`by_key` puts the key that the commands take in the place of the method."""
    ladder, advice, rows = decision.ladder, decision.recommendation, Rows()
    is_priced = any(rung.price is not None for rung in ladder.rungs.values())
    for key, rung in shown_rungs(ladder).items():
        marks = {
            "use this": key == advice.embedding,
            "untimed" if rung.median_ms is None else "over budget": not rung.fits(advice.budget),
            "misses the target": not rung.meets_goal,
            "did not converge": not rung.converged,
            f"tested on {rung.rows_tested:,} rows": rung.rows_tested < len(ladder.view.rows("test")),
        }
        aside, shift = ", ".join(applying(marks)), rung.levelled_score - rung.score
        slow = f"(p95 {milliseconds(rung.p95_ms)})" if rung.parts and rung.p95_ms else ""
        month = decision.monthly_cost(key) if is_priced else None
        rows.append(
            [
                Cell(rung.name, aside and f"({aside})", strong=key == advice.embedding),
                key
                if by_key or rung.parts
                else _METHODS[rung.method] * (ladder.contenders[key].role != "floor"),
                score_cell(rung.levelled_score, rung.low + shift, min(100, rung.high + shift)),
                figure(rung.cross_validated.value) if rung.cross_validated else "",
                Cell(milliseconds(rung.median_ms), slow) if rung.median_ms else "",
                size(rung.disk_bytes) if rung.disk_bytes else "",
                "" if month is None else money(month),
            ]
        )
    score = score_title(decision.study, decision.score)
    headers = [
        "Model",
        "Key" if by_key else "Method",
        score,
        "On the training rows",
        "Time",
        "Size",
        "A month",
    ]
    return Table(headers, rows, left=2, tips={"Method": _METHOD_TIP})


def classes_table(study: Study, scores: Sequence[ClassScore], most: int | None) -> Table:
    """The weakest first."""
    ranked = sorted(scores, key=lambda each: (not each.rows, min(each.precision or 0, each.recall or 0)))
    rows = [
        [each.label, f"{each.rows:,}", figure(each.precision) or "never given", figure(each.recall)]
        for each in ranked[:most]
    ]
    tips = {
        "Precision": "Of the times that the model gives it, the share that are right.",
        "Recall": "Of the times that it is the right answer, the share that the model finds.",
    }
    return Table([study.task.class_title, "Tested", *tips], rows, tips=tips)


def label_gaps_table(decision: Decision) -> Table:
    rows: Rows = [
        [
            gap.label,
            f"{gap.support:,}",
            *map(figure, (gap.contextual_f1, gap.cheap_f1)),
            change_cell(gap.lead),
            Cell(gap.needs_context, strong=gap.needs_context == "yes"),
        ]
        for gap in decision.label_gaps
    ]
    return Table(
        ["Label", "Tested", *(f"{name} F1" for name in pair_names(decision)), "Lead", "Needs it"], rows
    )


def needs_table(decision: Decision) -> Table:
    rows, forecasting = Rows(), has_forecast(decision)
    shown = (each for each in decision.forecasts if each.embedding in decision.forecast_keys)
    for forecast in sorted(shown, key=lambda each: -decision.ladder.rungs[each.embedding].score):
        key, error, ahead = forecast.embedding, forecast.backtest_error, Cell("none", f"({forecast.refusal})")
        for last in forecast.ahead[-1:]:
            ahead = score_cell(last.score, last.low, last.high)
        cost = decision.ladder.costs.get(key)
        rows.append(
            [
                Cell(decision.study.contender(key).name, strong=key in (decision.pair or ())),
                _need_cell(decision.needs[key]),
                ahead if forecasting else "",
                signed(error) if forecasting and error is not None else "",
                money(decision.terms.prices.monthly(cost)) if cost else "",
            ]
        )
    tips = {
        "Backtest error": "The forecast of the full size from a quarter of the rows, less its real score, in points."
    }
    headers = ["Model", f"Rows to reach {decision.target_score:g}", "Forecast at 4× the rows", *tips]
    return Table([*headers, "Machine cost a month"], rows, tips=tips)


def _need_cell(need: Need) -> Cell:
    if need.fewest is None:
        return Cell(need_text(need))
    fewest = rounded(need.fewest)
    return Cell(
        need_text(need), f"({fewest} to {rounded(need.most)})" if need.most else f"(perhaps only {fewest})"
    )
