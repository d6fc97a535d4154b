"""The precision-recall curve, with the operating point on it."""

import altair as alt
import pandas as pd

from ..analysis.decision import Decision
from ..analysis.goal_words import assumption, at_least, certainty_note, positive_name
from .chart_parts import between, by_model, dashed, legible, tips
from .markup import Blocks, Cell, Outlet, Rows, Table, html
from .palette import INK, ladder_colours
from .wording import figure

_REFUSALS = {"class": "(learned as a class)", "threshold": "(by low confidence)"}


def title(decision: Decision) -> str:
    if decision.study.goal.abstains:
        return "Precision against the share answered"
    return f"Precision against recall, for {positive_name(decision.study)}"


def section(decision: Decision, outlet: Outlet) -> Blocks:
    if not decision.precision_curves:
        return
    yield title(decision)
    view, goal, rows = decision.ladder.view, decision.study.goal, Rows()
    for curve in decision.precision_curves:
        rung = decision.ladder.rungs[curve.embedding]
        figures: list[str | Cell] = [""] * 4
        if point := rung.point:
            figures = [
                Cell(figure(point.recall), at_least(point.recall_low or 0) if goal.min_recall else ""),
                figure(point.answered),
                Cell(figure(point.precision), at_least(point.precision_low) if goal.min_precision else ""),
                Cell(figure(point.refused), _REFUSALS[point.refuses_by]) if point.refuses_by else "",
            ]
        name = Cell(rung.name, "" if rung.meets_goal else "(misses the target)")
        rows.append([name, *figures, figure(curve.average_precision)])
    headers = ["Model", "Recall", "Answered", "Precision", "Out of scope refused", "Average precision"]
    yield Table(headers, rows)
    yield html.note(f"{certainty_note(view)} {assumption(view)}".strip())


def chart(decision: Decision) -> alt.LayerChart:
    ladder, goal, colour = decision.ladder, decision.study.goal, ladder_colours(decision.ladder)
    rungs = [ladder.rungs[curve.embedding] for curve in decision.precision_curves]
    lines = pd.concat(
        pd.DataFrame({"Model": rung.name, "Reach": curve.reach, "Precision": curve.precision})
        for rung, curve in zip(rungs, decision.precision_curves, strict=True)
    )
    points = [
        (rung.name, point.recall or point.answered or 0, point.precision)
        for rung in rungs
        if (point := rung.point) and point.met
    ]
    across = "Share of inputs answered" if goal.abstains else f"Recall of {positive_name(decision.study)}"
    least = max(0, min(lines["Precision"].min(), goal.min_precision or 100) - 3)
    place = (
        alt.X("Reach:Q", title=f"{across} (%)").scale(between(0, 100)).axis(tickCount=5),
        alt.Y("Precision:Q", title="Precision (%)").scale(between(least, 100)),
        by_model({rung.name: colour[rung.embedding] for rung in rungs}, 1),
    )
    line, dots = (
        alt.Chart(frame.round(2)).encode(*place, tooltip=tips(*lines.columns))
        for frame in (lines, pd.DataFrame(points, columns=lines.columns))
    )
    layers = [line.mark_line(strokeWidth=2.5)]
    layers += [dashed(alt.YDatum(goal.min_precision))] if goal.min_precision else []
    layers += [dashed(alt.XDatum(goal.min_recall))] if goal.min_recall else []
    layers += [dots.mark_circle(size=190, opacity=1, stroke=INK, strokeWidth=1.5)] if points else []
    return legible(layers, 450)
