"""The charts of the Curves, Slices, Examples and Diagnostic pages."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..analysis.browse import Confusion
from ..analysis.curves import CurvePoint, reference_of, text_readers
from ..analysis.diagnostic import DiagnosticScore
from ..analysis.slices import Slicing, histogram, number
from ..store.read import Study
from .chart_parts import (
    INTERVAL,
    OWN_COLOUR,
    PICK,
    Point,
    at,
    by_model,
    curves,
    dashed,
    legible,
    on_phone,
    tips,
)
from .palette import HIGH_HALF, INK, LOW_HALF, NEUTRAL, named_colours
from .wording import FLAGS, tested_on

_ROOM = {"top": 30}  # or the toolbar would cover the last points


def _curves(study: Study, points: Sequence[Point], by_rows: bool, up: str, legend: bool = False) -> list[Any]:
    sizes = {study.n_train(each): each for each in study.manifest.fractions}
    ticks = {n: f"{n:,}" if by_rows else "all" if each == 1 else str(each) for n, each in sizes.items()}
    across = "Training rows (log scale)" if by_rows else "Fraction of the training rows (log scale)"
    return curves(points, ticks, across, up, by_model(named_colours(study), 2 if legend else None))


def _point(study: Study, own: CurvePoint) -> Point:
    model, flags = study.contender(own.embedding), "; ".join(FLAGS[flag] for flag in own.flags)
    is_flat, is_run = model.role in ("given", "floor"), model.role != "given"
    return Point(model.name, own.n_train, own.score, own.low, own.high, is_flat, is_run, flags or "none")


def learning_curves(
    study: Study, points: Sequence[CurvePoint], score: str, by_rows: bool = True, legend: bool = False
) -> alt.LayerChart:
    drawn, title = [_point(study, point) for point in points], f"{score} {tested_on(study)}"
    return legible(_curves(study, drawn, by_rows, title, legend), 390 + 30 * legend, padding=_ROOM)


def gap_curves(study: Study, points: Sequence[CurvePoint], by_rows: bool = True) -> alt.LayerChart:
    real = [each for each in points if each.gap and study.contender(each.embedding).role != "floor"]
    gaps = [_point(study, own)._replace(is_run=True, **vars(own.gap)) for own in real or points if own.gap]
    title = f"Lead of {reference_of(study).name} (points)"
    return legible([*_curves(study, gaps, by_rows, title), dashed(alt.YDatum(0))], 390, padding=_ROOM)


def distribution(slicing: Slicing) -> alt.LayerChart:
    bars, cut = histogram(slicing.values, slicing.split)
    frame = pd.DataFrame(
        {
            "start": bar.start,
            "end": bar.end,
            "Count": bar.count,
            "Half": slicing.split.condition(bar.high),
            "colour": HIGH_HALF if bar.high else LOW_HALF,
        }
        for bar in bars
    )
    whole = all(bar.end - bar.start == 1 for bar in bars)
    last = max((bar.end for bar in bars if not bar.infinite), default=0)
    axis = alt.Axis(tickCount=5, tickMinStep=int(whole), labelExpr=f"datum.value > {last} ? '' : datum.label")
    x = alt.X("start:Q", title=slicing.metric.measure, axis=axis).scale(zero=False, nice=False)
    shape = (x, alt.X2("end:Q"), alt.Y("Count:Q", axis=None), alt.Y2Datum(0), OWN_COLOUR)
    side: Any = "right" if 2 * cut > frame["start"].min() + frame["end"].max() else "left"
    median = f"median {number(slicing.split.median)}"
    infinite = (at(alt.XDatum((bar.start + bar.end) / 2), alt.YDatum(0)) for bar in bars if bar.infinite)
    layers = [
        alt.Chart(frame).mark_rect().encode(*shape, tooltip=tips("Count", "Half")),
        *(each.mark_text(text="∞", dy=22, fontSize=18, color=NEUTRAL) for each in infinite),
        dashed(alt.XDatum(cut)),
        at(alt.XDatum(cut), alt.YValue(-8)).mark_text(text=median, align=side, color=NEUTRAL),
    ]
    return legible(layers, 140)


def _grouped_bars(study: Study, frame: pd.DataFrame, y: alt.Y, digits: int) -> list[Any]:
    """Bars for each group and model, and then the whiskers and figures that go over them."""
    colours = named_colours(study, text_readers(study))
    axis, size = alt.Axis(labelAngle=0, labelLimit=220), 13 if len(colours) < 4 else 11
    if frame["Group"].nunique() > 2:  # on a phone, the names and the figures would run together
        slanted = {"labelAngle": on_phone(-40, 0), "labelAlign": on_phone("right", "center")}
        axis, size = alt.Axis(**slanted, labelLimit=on_phone(80, 220), labelOverlap=False), on_phone(0, size)
    x = alt.X("Group:N", title=None, sort=None, axis=axis)
    offset = alt.XOffset("Model:N", sort=[*colours]).scale(type="band", paddingInner=0.1)
    tooltip = tips("Model", "Group", value=y["title"], digits=digits)
    base = alt.Chart(frame[frame["Model"].isin(colours)]).encode(x, offset, tooltip=tooltip)
    places = 0 if len(colours) > 4 and frame["high"].max() > 10 else digits
    figure = alt.Text("value:Q", format=".2~s" if frame["value"].max() >= 1000 else f".{places}f")
    return [
        # Streamlit's theme narrows bars, which would shift them off their whiskers.
        base.mark_bar(cornerRadiusEnd=3, width=alt.RelativeBandSize(1)).encode(y, by_model(colours)),
        base.mark_rule(color=NEUTRAL, strokeWidth=2).encode(*INTERVAL),
        base.mark_text(dy=-9, fontSize=size, fontWeight=600, color=INK).encode(alt.Y("high:Q"), figure),
    ]


def half_errors(study: Study, slicing: Slicing, among: Sequence[Slicing]) -> alt.LayerChart:
    """On the same scale as the other slicings in `among`."""
    halves = (("low", slicing.metric.low), ("high", slicing.metric.high))
    frame = pd.DataFrame(
        {"Model": study.contender(key).name, "Group": name.capitalize(), "half": half, **vars(estimate)}
        for key, estimates in slicing.errors.items()
        for (half, name), estimate in zip(halves, estimates, strict=True)
    )
    keys = [each.key for each in text_readers(study)]
    top = max(estimate.high for other in among for key in keys for estimate in other.errors.get(key, ()))
    # Three charts side by side need the room, and each bar has its figure.
    y = alt.Y("value:Q", title=study.task.error_title).scale(domain=[0, 1.1 * top or 1]).axis(labels=False)
    bars, *marks = _grouped_bars(study, frame, y, study.error_digits)
    return legible([bars.add_params(alt.selection_point(PICK, fields=["half"])), *marks], 250)


def diagnostic_bars(study: Study, scores: Sequence[DiagnosticScore]) -> alt.LayerChart:
    whole = (each for each in scores if not each.phenomenon)
    rows = [(study.contender(s.embedding).name, s.category, s.mcc, s.mcc_low, s.mcc_high) for s in whole]
    frame = pd.DataFrame(rows, columns=["Model", "Group", "value", "low", "high"])
    return legible(_grouped_bars(study, frame, alt.Y("value:Q", title="MCC × 100"), 1), 340)


def confusion_matrix(matrix: Confusion, classes: Sequence[str]) -> alt.LayerChart:
    frame = pd.DataFrame(
        {
            "Gold": classes[gold],
            "Predicted": classes[predicted],
            "Count": int(matrix.counts[gold, predicted]),
            "colour": "#7F8AA8" if gold == predicted else "#E0567A",
        }
        for gold in matrix.gold
        for predicted in matrix.predicted
    )
    # Hits and mistakes each get their own scale, or the diagonal would wash out every mistake.
    most = frame.groupby("colour")["Count"].transform("max").clip(lower=1)
    frame["depth"] = 0.06 + 0.6 * (frame["Count"] / most) ** 0.5
    slanted = sum(len(classes[column]) + 4 for column in matrix.predicted) > 110
    upright = sum(len(classes[column]) + 2 for column in matrix.predicted) > 30  # on a phone
    x = alt.X("Predicted:N", sort=None).axis(
        orient="top",
        labelAngle=on_phone(-90 if upright else 0, -35 if slanted else 0),
        labelAlign=on_phone("left" if upright else "center", "left" if slanted else "center"),
        labelLimit=on_phone(90, 150),
        labelOverlap=False,
    )
    y = alt.Y("Gold:N", sort=None).axis(labelLimit=on_phone(80, 200), labelOverlap=False)
    place = (x.scale(paddingInner=0.06), y.scale(paddingInner=0.06))
    base = alt.Chart(frame).encode(*place, tooltip=tips("Gold", "Predicted", "Count"))
    cells = base.mark_rect(cornerRadius=4, cursor="pointer")
    fitting = alt.expr(f"min(14, width / {len(matrix.predicted)} / (0.7 * length(format(datum.Count, ','))))")
    figures = base.mark_text(fontSize=fitting, fontWeight=600, cursor="pointer", color=INK)
    pick = alt.selection_point(PICK, fields=["Gold", "Predicted"])
    layers = [
        cells.encode(OWN_COLOUR, alt.Opacity("depth:Q", scale=None)).add_params(pick),
        figures.encode(alt.Text("Count:Q", format=",")).transform_filter("datum.Count > 0"),
    ]
    return legible(layers, max(120, 32 * len(matrix.gold)) + (150 if slanted or upright else 65))
