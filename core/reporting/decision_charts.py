"""The charts of the Verdict page and the report."""

from typing import Any

import altair as alt
import pandas as pd

from ..analysis.decision import Decision
from ..analysis.verdict import Verdict
from .charts import RANGE, legible
from .palette import INK, NEUTRAL, OUTCOME_TINTS, by_contender, by_name_of, ladder_colours
from .wording import score_title, signed, tested_on


def _one(**values: object) -> Any:
    return alt.Chart(alt.InlineData([values]))


def gap_gauge(verdict: Verdict) -> alt.LayerChart:
    """The gap's interval, over the two sides of the margin."""
    gap, margin = verdict.gap, verdict.margin
    assert gap is not None
    least, most = min(0, gap.low, *verdict.seed_gaps), max(margin, gap.high, *verdict.seed_gaps)
    room = max(most - least, 1)
    left, right = (
        min(least - 0.12 * room, margin - 0.42 * room),
        max(most + 0.12 * room, margin + 0.42 * room),
    )
    x = alt.X(
        "x:Q",
        title="The gain from context in points, with its 95% interval",
        scale=alt.Scale(domain=[left, right], nice=False),
        axis=alt.Axis(grid=False, tickCount=7),
    )

    def down(share: float) -> Any:
        return alt.YValue(alt.expr(f"{share} * height"))

    layers = []
    for edge, outcome, text, side in (
        (left, "not_worth_it", "← not worth it", -1),
        (right, "worth_it", "worth it →", 1),
    ):
        zone, tint = _one(x=margin, to=edge, text=text).encode(x=x), OUTCOME_TINTS[outcome]
        words = zone.mark_text(
            align="left" if side > 0 else "right", dx=10 * side, fontSize=15, fontWeight=600, color=tint
        )
        layers += [
            zone.mark_rect(color=tint, opacity=0.12).encode(x2=alt.X2("to:Q")),
            words.encode(y=down(0.1), text=alt.Text("text:N")),
        ]
    line = _one(x=margin, text=f"your margin: {margin:g}").encode(x=x)
    tooltip = [alt.Tooltip("x:Q", title="Gain", format=".1f"), *RANGE]
    point = _one(x=gap.value, low=gap.low, high=gap.high, text=signed(gap.value)).encode(
        x=x, y=down(0.58), tooltip=tooltip
    )
    layers += [
        line.mark_rule(color=NEUTRAL, strokeWidth=2, strokeDash=[5, 4]),
        line.mark_text(color=INK, fontSize=13, align="left", dx=7, opacity=0.8).encode(
            y=down(0.93), text=alt.Text("text:N")
        ),
        point.mark_rule(color=INK, strokeWidth=5, strokeCap="round").encode(
            x=alt.X("low:Q"), x2=alt.X2("high:Q")
        ),
        point.mark_circle(color=INK, size=330, opacity=1),
        point.mark_text(color=INK, dy=-26, fontSize=22, fontWeight=700).encode(text=alt.Text("text:N")),
    ]
    if len(verdict.seed_gaps) > 1:
        seeds = alt.Chart(pd.DataFrame({"x": verdict.seed_gaps, "text": "each seed"})).encode(
            x=x, y=down(0.76)
        )
        layers += [
            seeds.mark_point(color=INK, size=45, opacity=0.7).encode(tooltip=tooltip[:1]),
            _one(x=max(verdict.seed_gaps), text="each seed")
            .mark_text(color=INK, align="left", dx=9, opacity=0.8)
            .encode(x=x, y=down(0.76), text=alt.Text("text:N")),
        ]
    return legible(alt.layer(*layers), _first_screen_height(5))


def _first_screen_height(rows: int) -> int:
    return max(250, 50 + 30 * rows)


def leaderboard(decision: Decision) -> alt.LayerChart:
    title = score_title(decision.study, decision.score)
    frame = pd.DataFrame(
        {"Contender": rung.name, "value": rung.score, "low": rung.low, "high": rung.high}
        for rung in sorted(decision.ladder.rungs.values(), key=lambda rung: -rung.levelled_score)
    )
    view = decision.ladder.view
    axis = f"{title} {tested_on(view)}, with {view.n_train(decision.fraction):,} training rows"
    scale = alt.Scale(domain=[min(0, frame["low"].min()), 1.13 * max(1, frame["high"].max())], nice=False)
    ticks = alt.Axis(tickCount=5, labelExpr="datum.value > 100 ? '' : datum.label", grid=False)
    base = alt.Chart(frame).encode(
        y=alt.Y(
            "Contender:N",
            sort=list(frame["Contender"]),
            title=None,
            axis=alt.Axis(labelLimit=200, labelFontSize=14),
        ),
        tooltip=[alt.Tooltip("Contender"), alt.Tooltip("value:Q", title=title, format=".1f"), *RANGE],
    )
    tints = ladder_colours(decision.ladder)
    colour = by_name_of({rung.name: tints[key] for key, rung in decision.ladder.rungs.items()}, legend=False)
    layers = alt.layer(
        base.mark_bar(cornerRadiusEnd=3, size=20).encode(
            x=alt.X("value:Q", title=axis, scale=scale, axis=ticks), color=colour
        ),
        base.mark_rule(color=NEUTRAL, strokeWidth=2).encode(x=alt.X("low:Q"), x2=alt.X2("high:Q")),
        base.mark_text(align="left", dx=6, fontSize=14, fontWeight=600).encode(
            x=alt.X("high:Q"), text=alt.Text("value:Q", format=".1f"), color=colour
        ),
    )
    return legible(layers, _first_screen_height(len(frame)))


def forecast_curves(decision: Decision) -> alt.LayerChart:
    """The largest sizes, solid, and each forecast, dashed."""
    study, title = decision.study, score_title(decision.study, decision.score)
    names = {key: study.contender(key).name for key in decision.forecast_keys}
    sizes = sorted(
        {point.n_train for point in decision.points if point.embedding in decision.forecast_keys[:1]}
    )[-4:]
    measured = pd.DataFrame(
        {"Contender": names[p.embedding], "Rows": p.n_train, "value": p.score, "low": p.low, "high": p.high}
        for p in decision.points
        if p.embedding in names and p.n_train >= 0.8 * sizes[0]
    )
    ahead = pd.DataFrame(
        [
            (names[f.embedding], s.n_train, s.score, s.low, s.high)
            for f in decision.forecasts
            for s in f.ahead
            if f.embedding in names
        ],
        columns=measured.columns,
    )
    ticks = [*sizes, 2 * sizes[-1], 4 * sizes[-1]] if len(ahead) else sizes
    x = alt.X(
        "Rows:Q",
        title="Labelled training rows (log scale)",
        scale=alt.Scale(type="log", domain=[ticks[0] / 1.3, ticks[-1] * 1.2], nice=False),
        axis=alt.Axis(values=ticks, format=",", grid=False),
    )
    y = alt.Y(
        "value:Q",
        title=title,
        scale=alt.Scale(zero=False, nice=False, padding=8),
        axis=alt.Axis(tickCount=6),
    )
    colour = by_contender(study, only=set(names.values()), columns=3)
    tooltip = [
        alt.Tooltip("Contender"),
        alt.Tooltip("Rows"),
        alt.Tooltip("value:Q", title=title, format=".1f"),
        *RANGE,
    ]
    past, future = (alt.Chart(frame).encode(x=x, color=colour) for frame in (measured, ahead))
    target = _one(value=decision.target_score, text=f"target {decision.target_score:g}").encode(y=y)
    layers = [
        past.mark_line(strokeWidth=3).encode(y=y),
        past.mark_circle(size=120, opacity=1).encode(y=y, tooltip=tooltip),
        target.mark_rule(color=NEUTRAL, strokeWidth=2),
        target.mark_text(color=NEUTRAL, align="left", dx=4, dy=-9, fontSize=13).encode(
            x=alt.XValue(0), text=alt.Text("text:N")
        ),
    ]
    if len(ahead):
        band = future.mark_area(opacity=0.12).encode(y=alt.Y("low:Q"), y2=alt.Y2("high:Q"))
        layers += [band, future.mark_line(strokeWidth=2.5, strokeDash=[6, 4]).encode(y=y, tooltip=tooltip)]
    return legible(alt.layer(*layers), 380)
