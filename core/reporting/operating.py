"""The precision-recall curve, with the operating point on it."""

import altair as alt
import pandas as pd

from ..analysis.decision import Decision
from ..analysis.goal_words import assumption, at_least, certainty_note, positive_name
from .charts import legible
from .markup import Cell, Table
from .palette import INK, NEUTRAL, by_name_of, ladder_colours

_REFUSALS = {"class": "by their own class", "threshold": "by a threshold"}


def title(decision: Decision) -> str:
    if decision.study.goal.abstains:
        return "Precision against the share answered"
    return f"Precision against recall, for {positive_name(decision.study)}"


def note(decision: Decision) -> str:
    return f"{certainty_note(decision.study)} {assumption(decision.study)}".strip()


def table(decision: Decision) -> Table:
    rows: list[dict[str, str | Cell]] = []
    for curve in decision.precision_curves:
        rung = decision.ladder.rungs[curve.embedding]
        row: dict[str, str | Cell] = {
            "Model": Cell(rung.name, "" if rung.meets_goal else "(misses the target)")
        }
        if point := rung.point:
            figures = {"Recall": point.recall, "Answered": point.answered, "Precision": point.precision}
            row |= {name: f"{value:.1f}" for name, value in figures.items() if value is not None}
            if decision.study.goal.score:
                name, low = ("Precision", point.precision_low)
                if not decision.study.goal.min_precision:
                    name, low = "Recall", point.recall_low or 0
                row[name] = Cell(str(row[name]), at_least(low))
            if point.refuses_by:
                row["Out of scope refused"] = Cell(f"{point.refused:.1f}", _REFUSALS[point.refuses_by])
        if curve.average_precision is not None:
            row["Average precision"] = f"{curve.average_precision:.1f}"
        rows.append(row)
    headers = list(dict.fromkeys(name for row in rows for name in row))
    return Table(headers, [[row.get(name, "") for name in headers] for row in rows])


def chart(decision: Decision) -> alt.LayerChart:
    ladder, goal, colour = decision.ladder, decision.study.goal, ladder_colours(decision.ladder)
    rungs = [ladder.rungs[curve.embedding] for curve in decision.precision_curves]
    lines = pd.concat(
        pd.DataFrame({"Contender": rung.name, "reach": curve.reach, "precision": curve.precision})
        for rung, curve in zip(rungs, decision.precision_curves, strict=True)
    )
    across = "Share of inputs answered" if goal.abstains else f"Recall of {positive_name(decision.study)}"
    least = max(0, min(lines["precision"].min(), goal.min_precision or 100) - 3)
    x = alt.X("reach:Q", title=f"{across} (%)", scale=alt.Scale(domain=[0, 100]), axis=alt.Axis(tickCount=5))
    y = alt.Y(
        "precision:Q",
        title="Precision (%)",
        scale=alt.Scale(domain=[least, 100], nice=False),
        axis=alt.Axis(tickCount=5),
    )
    tint = by_name_of({rung.name: colour[rung.embedding] for rung in rungs}, columns=2)
    tooltip = [
        alt.Tooltip("Contender"),
        alt.Tooltip("reach:Q", title=across, format=".1f"),
        alt.Tooltip("precision:Q", title="Precision", format=".1f"),
    ]
    layers = [alt.Chart(lines).mark_line(strokeWidth=2.5).encode(x=x, y=y, color=tint, tooltip=tooltip)]
    for field, target, axis in (("precision", goal.min_precision, y), ("reach", goal.min_recall, x)):
        if target:
            line = alt.Chart(alt.InlineData([{field: target}]))
            layers.append(line.mark_rule(color=NEUTRAL, strokeDash=[5, 4], strokeWidth=2).encode(axis))
    points = [
        {"Contender": rung.name, "reach": point.recall or point.answered or 0, "precision": point.precision}
        for rung in rungs
        if (point := rung.point) and point.met
    ]
    if points:
        dots = alt.Chart(pd.DataFrame(points)).mark_circle(size=190, opacity=1, stroke=INK, strokeWidth=1.5)
        layers.append(dots.encode(x=x, y=y, color=tint, tooltip=tooltip))
    return legible(alt.layer(*layers), 340)
