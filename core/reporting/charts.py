"""Altair charts, each from results that are already aggregated."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import altair as alt  # channels are given as its classes, since a bare string takes it 10 ms to look up
import pandas as pd

from ..analysis.browse import Confusion
from ..analysis.curves import CurvePoint, reference_of, text_readers
from ..analysis.diagnostic import DiagnosticScore
from ..analysis.intervals import Estimate
from ..analysis.slices import Slicing, histogram, number
from ..store.read import Study
from .palette import HIGH_HALF, INK, LOW_HALF, NEUTRAL, by_contender, on_phone
from .wording import FLAGS, tested_on

PICK = "pick"  # the name of a chart's click selection
_FLAT = ("given", "floor")  # they do not learn from the text
RANGE = [
    alt.Tooltip("low:Q", title="95% from", format=".1f"),
    alt.Tooltip("high:Q", title="95% to", format=".1f"),
]


def legible(chart: Any, height: int, **config: object) -> alt.LayerChart:
    """Type sizes for a projector."""
    # In place, since each of Altair's methods copies every layer.
    styled: alt.LayerChart = chart
    styled.height = height
    styled.config = {
        "axis": {"labelFontSize": 13, "titleFontSize": 14},
        "axisBand": {"labelFlush": False},  # or the first label sits off its row
        "legend": {"labelFontSize": 15, "labelLimit": 260},
        **config,
    }
    return styled


def _curve(
    study: Study, points: Sequence[tuple[CurvePoint, Estimate]], by_rows: bool, title: str, is_gap: bool
) -> Any:
    frame = pd.DataFrame(
        {
            "Contender": study.contender(point.embedding).name,
            "Fraction": str(Fraction(point.fraction).limit_denominator()),
            "Rows": point.n_train,
            "x": point.n_train if by_rows else point.fraction,
            "value": estimate.value,
            "low": estimate.low,
            "high": estimate.high,
            "flat": study.contender(point.embedding).role in _FLAT,
            "given": not is_gap and study.contender(point.embedding).role == "given",
            "flagged": bool(point.flags),
            "Flags": "; ".join(FLAGS[flag] for flag in point.flags) or "none",
        }
        for point, estimate in points
    )
    fractions = study.manifest.fractions
    ticks = [float(study.n_train(fraction) if by_rows else fraction) for fraction in fractions]
    labels = [f"{study.n_train(f):,}" if by_rows else "all" if f == 1 else str(f) for f in fractions]
    x = alt.X(
        "x:Q",
        title="Training rows (log scale)" if by_rows else "Fraction of the training rows (log scale)",
        scale=alt.Scale(type="log", domain=[ticks[0] / 1.25, ticks[-1] * 1.25], nice=False),
        axis=alt.Axis(values=ticks, labelExpr=f"{labels}[indexof({ticks}, datum.value)]", grid=False),
    )
    y = alt.Y(
        "value:Q",
        title=title,
        scale=alt.Scale(zero=is_gap, nice=False, padding=8),
        axis=alt.Axis(tickCount=6),
    )
    long_names = frame["Contender"].str.len().max() > 16
    columns = (
        (1 if long_names else 2) if is_gap else 2 if long_names else 3 * (frame["Contender"].nunique() > 4)
    )
    base = alt.Chart(frame).encode(
        x=x, color=by_contender(study, only=set(frame["Contender"]), columns=columns)
    )
    tooltip = [
        alt.Tooltip("Contender"),
        alt.Tooltip("Fraction"),
        alt.Tooltip("Rows"),
        alt.Tooltip("value:Q", title=title, format=".1f"),
        *RANGE,
        alt.Tooltip("Flags"),
    ]
    dash = alt.StrokeDash(
        "flat:N", scale=alt.Scale(domain=[False, True], range=[[1, 0], [6, 4]]), legend=None
    )
    shape = alt.Shape(
        "flagged:N", scale=alt.Scale(domain=[False, True], range=["circle", "triangle-up"]), legend=None
    )
    sized = base.transform_filter(~alt.datum.given)  # a compared model is a level, with no training size
    return alt.layer(
        base.mark_area(opacity=0.1).encode(
            y=alt.Y("low:Q", title=title), y2=alt.Y2("high:Q"), tooltip=alt.TooltipValue(None)
        ),
        sized.mark_rule(opacity=0.35, strokeWidth=1.5).encode(
            y=alt.Y("low:Q", title=title), y2=alt.Y2("high:Q"), tooltip=tooltip
        ),
        base.mark_line(strokeWidth=3).encode(y=y, strokeDash=dash, tooltip=alt.TooltipValue(None)),
        sized.mark_point(filled=True, size=130, opacity=1).encode(y=y, shape=shape, tooltip=tooltip),
    )


def learning_curves(study: Study, points: Sequence[CurvePoint], score: str, by_rows: bool) -> alt.LayerChart:
    scores = [(point, Estimate(point.score, point.low, point.high)) for point in points]
    return legible(_curve(study, scores, by_rows, f"{score} {tested_on(study)}", is_gap=False), 400)


def gap_curves(study: Study, points: Sequence[CurvePoint], by_rows: bool) -> alt.LayerChart:
    gaps = [(point, point.gap) for point in points if point.gap is not None]
    gaps = [gap for gap in gaps if study.contender(gap[0].embedding).role != "floor"] or gaps
    curves = _curve(study, gaps, by_rows, f"Lead of {reference_of(study).name} (points)", is_gap=True)
    return legible(
        curves + alt.Chart().mark_rule(color=NEUTRAL, strokeDash=[5, 4]).encode(y=alt.datum(0)), 400
    )


def distribution(slicing: Slicing) -> alt.LayerChart:
    bars, cut = histogram(slicing.values, slicing.split)
    frame = pd.DataFrame(
        {
            "start": bar.start,
            "end": bar.end,
            "middle": (bar.start + bar.end) / 2,
            "Count": bar.count,
            "Half": slicing.split.condition(bar.high),
            "colour": HIGH_HALF if bar.high else LOW_HALF,
            "mark": "∞" if bar.infinite else "",
        }
        for bar in bars
    )
    whole = all(bar.end - bar.start == 1 for bar in bars)
    last = max((bar.end for bar in bars if not bar.infinite), default=0)
    axis = alt.Axis(
        grid=False, tickCount=5, tickMinStep=int(whole), labelExpr=f"datum.value > {last} ? '' : datum.label"
    )
    x = alt.X("start:Q", title=slicing.metric.measure, scale=alt.Scale(zero=False, nice=False), axis=axis)
    y = alt.Y("Count:Q", axis=None)
    base = alt.Chart(frame).encode(y=y, tooltip=[alt.Tooltip("Count"), alt.Tooltip("Half")])
    line = alt.Chart(
        pd.DataFrame({"start": [cut], "text": [f"median {number(slicing.split.median)}"]})
    ).encode(x=x)
    on_right = 2 * cut > frame["start"].min() + frame["end"].max()
    layers = alt.layer(
        base.mark_rect().encode(
            x=x, x2=alt.X2("end:Q"), y2=alt.datum(0), color=alt.Color("colour:N", scale=None)
        ),
        base.mark_text(dy=22, fontSize=18, color=NEUTRAL).encode(
            x=alt.X("middle:Q"), y=alt.datum(0), text=alt.Text("mark:N")
        ),
        line.mark_rule(color=NEUTRAL, strokeDash=[4, 3], strokeWidth=2),
        line.mark_text(align="right" if on_right else "left", dy=-8, fontSize=13, color=NEUTRAL).encode(
            y=alt.YValue(0), text=alt.Text("text:N")
        ),
    )
    return legible(layers, 140)


def _grouped_bars(
    study: Study, frame: pd.DataFrame, title: str, digits: int, top: float | None
) -> tuple[Any, Any]:
    """Bars per group and contender, and the whiskers and figures that go over them."""
    names = list(frame["Contender"].unique())
    slanted: dict[str, Any] = {"labelAngle": 0}
    size = 13 if len(names) < 4 or top is None else 11
    if frame["Group"].nunique() > 2:
        slanted = {"labelAngle": on_phone(-40, 0), "labelAlign": on_phone("'right'", "'center'")}
        size = on_phone(0, size)  # there the figures would run together
    base = alt.Chart(frame).encode(
        x=alt.X(
            "Group:N",
            title=None,
            sort=None,
            axis=alt.Axis(
                labelLimit=on_phone(80 if frame["Group"].nunique() > 2 else 220, 220),
                labelOverlap=False,
                **slanted,
            ),
        ),
        xOffset=alt.XOffset("Contender:N", sort=names, scale=alt.Scale(type="band", paddingInner=0.1)),
        tooltip=[
            alt.Tooltip("Contender"),
            alt.Tooltip("Group"),
            alt.Tooltip("value:Q", title=title, format=f".{digits}f"),
            *RANGE,
        ],
    )
    scale = alt.Scale(domain=[0, top], nice=False) if top else alt.Scale()
    # Three charts side by side need the room, and each bar has its figure.
    y = alt.Y("value:Q", title=title, scale=scale, axis=alt.Axis(tickCount=4, labels=top is None))
    # Streamlit's theme narrows bars, which would shift them off their whiskers.
    bars = base.mark_bar(cornerRadiusEnd=3, width=alt.RelativeBandSize(1)).encode(
        y=y, color=by_contender(study, legend=top is None, only=names)
    )
    whiskers = base.mark_rule(color=NEUTRAL, strokeWidth=2).encode(y=alt.Y("low:Q"), y2=alt.Y2("high:Q"))
    figures = base.mark_text(dy=-9, fontSize=size, fontWeight=600, color=INK).encode(
        y=alt.Y("high:Q"),
        text=alt.Text("value:Q", format=f".{0 if len(names) > 4 and (top or 0) > 10 else digits}f"),
    )
    return bars, whiskers + figures


def half_errors(study: Study, slicing: Slicing, among: Sequence[Slicing]) -> alt.LayerChart:
    """On the same scale as the other slicings in `among`."""
    keys = [each.key for each in text_readers(study)]
    halves = (("low", slicing.metric.low), ("high", slicing.metric.high))
    frame = pd.DataFrame(
        {"Contender": study.contender(key).name, "Group": name.capitalize(), "half": half, **vars(estimate)}
        for key, estimates in slicing.errors.items()
        if key in keys
        for (half, name), estimate in zip(halves, estimates, strict=True)
    )
    top = max(estimate.high for other in among for key in keys for estimate in other.errors.get(key, ()))
    bars, marks = _grouped_bars(study, frame, study.task.error_title, study.error_digits, 1.1 * top or 1)
    return legible(bars.add_params(alt.selection_point(PICK, fields=["half"])) + marks, 250)


def diagnostic_bars(study: Study, scores: Sequence[DiagnosticScore]) -> alt.LayerChart:
    frame = pd.DataFrame(
        {
            "Contender": study.contender(s.embedding).name,
            "Group": s.category,
            "value": s.mcc,
            "low": s.mcc_low,
            "high": s.mcc_high,
        }
        for s in scores
        if s.phenomenon is None and study.contender(s.embedding) in text_readers(study)
    )
    return legible(alt.layer(*_grouped_bars(study, frame, "MCC × 100", 1, None)), 340)


def confusion_matrix(matrix: Confusion, classes: Sequence[str], ink: str = INK) -> alt.LayerChart:
    frame = pd.DataFrame(
        {
            "gold": gold,
            "predicted": predicted,
            "Gold": classes[gold],
            "Predicted": classes[predicted],
            "Count": int(matrix.counts[gold, predicted]),
            "colour": "#7F8AA8" if gold == predicted else "#E0567A",
        }
        for gold in matrix.gold
        for predicted in matrix.predicted
    )
    # Hits and mistakes each get their own scale, or the diagonal would wash out every mistake.
    frame["depth"] = (
        0.06 + 0.6 * (frame["Count"] / frame.groupby("colour")["Count"].transform("max").clip(lower=1)) ** 0.5
    )
    slanted = sum(len(classes[column]) + 4 for column in matrix.predicted) > 110
    upright = sum(len(classes[column]) + 2 for column in matrix.predicted) > 30  # on a phone
    angle = on_phone(-90 if upright else 0, -35 if slanted else 0)
    align = on_phone("'left'" if upright else "'center'", "'left'" if slanted else "'center'")
    across = alt.Axis(
        orient="top", labelAngle=angle, labelAlign=align, labelLimit=on_phone(90, 150), labelOverlap=False
    )
    base = alt.Chart(frame).encode(
        x=alt.X("Predicted:N", sort=None, axis=across),
        y=alt.Y("Gold:N", sort=None, axis=alt.Axis(labelLimit=on_phone(80, 200), labelOverlap=False)),
        tooltip=[alt.Tooltip("Gold"), alt.Tooltip("Predicted"), alt.Tooltip("Count")],
    )
    cells = base.mark_rect(cornerRadius=4, cursor="pointer").encode(
        color=alt.Color("colour:N", scale=None), opacity=alt.Opacity("depth:Q", scale=None)
    )
    fitting = alt.expr(f"min(14, width / {len(matrix.predicted)} / (0.7 * length(format(datum.Count, ','))))")
    figures = base.mark_text(fontSize=fitting, fontWeight=600, cursor="pointer", color=ink).encode(
        text=alt.Text("Count:Q", format=",")
    )
    pick = alt.selection_point(PICK, fields=["gold", "predicted"])
    layers = cells.add_params(pick) + figures.transform_filter(alt.datum.Count > 0)
    height = max(120, 32 * len(matrix.gold)) + (150 if slanted or upright else 65)
    return legible(layers, height, scale={"bandPaddingInner": 0.06})
