"""The charts of the Verdict page and the report."""

from typing import Any

import altair as alt
import pandas as pd

from ..analysis.decision import Decision
from ..analysis.verdict import Verdict
from .chart_parts import UP_TO_100, Point, at, between, by_model, curves, dashed, legible, tips
from .palette import FIRM, GUESS, INK, NEUTRAL, ladder_colours
from .wording import score_title, signed, tested_on


def gap_gauge(verdict: Verdict) -> alt.LayerChart:
    """The gap's interval, over the two sides of the margin."""
    gap, margin, seeds = verdict.gap, verdict.margin, verdict.seed_gaps
    assert gap is not None
    least, most = min(0, gap.low, *seeds), max(margin, gap.high, *seeds)
    room = max(most - least, 1)
    left, right = min(least, margin - 0.3 * room) - 0.12 * room, max(most, margin + 0.3 * room) + 0.12 * room
    title = "The gain from context in points, with its 95% interval"
    x = alt.X("value:Q", title=title).scale(between(left, right)).axis(tickCount=7)

    def down(share: float) -> Any:
        return alt.YValue(alt.expr(f"{share} * height"))

    line, strong = alt.XDatum(margin), {"fontSize": 15, "fontWeight": 600}
    point = alt.Chart(pd.DataFrame([vars(gap)])).encode(x, down(0.55), tooltip=tips(value="Gain"))
    layers = [
        at(line, alt.X2Datum(left)).mark_rect(color=FIRM, opacity=0.12),
        at(line, alt.X2Datum(right)).mark_rect(color=GUESS, opacity=0.12),
        at(line, down(0.1)).mark_text(text="← not worth it", align="right", dx=-10, color=FIRM, **strong),
        at(line, down(0.1)).mark_text(text="worth it →", align="left", dx=10, color=GUESS, **strong),
        dashed(line),
        at(line, down(0.93)).mark_text(text=f"your margin: {margin:g}", color=INK, align="left", dx=7),
        point.mark_rule(color=INK, strokeWidth=5, strokeCap="round").encode(alt.X("low:Q"), alt.X2("high:Q")),
        point.mark_circle(color=INK, size=330, opacity=1),
        point.mark_text(text=signed(gap.value), color=INK, dy=-26, fontSize=22, fontWeight=700),
    ]
    if len(seeds) > 1:
        layers += [at(alt.XDatum(each), down(0.76)).mark_point(color=INK, size=45) for each in seeds]
        layers += [
            at(alt.XDatum(max(seeds)), down(0.76)).mark_text(text="each seed", color=INK, align="left", dx=9)
        ]
    return legible(layers, 230)


def leaderboard(decision: Decision) -> alt.LayerChart:
    ladder, title = decision.ladder, score_title(decision.study, decision.score)
    rungs, tints = (
        sorted(ladder.rungs.values(), key=lambda rung: -rung.levelled_score),
        ladder_colours(ladder),
    )
    frame = pd.DataFrame(
        {"Model": rung.name, "value": rung.score, "low": rung.low, "high": rung.high} for rung in rungs
    )
    across = (
        f"{title} {tested_on(ladder.view)}, with {ladder.view.n_train(decision.fraction):,} training rows"
    )
    domain = [min(0, frame["low"].min()), 1.13 * max(1, frame["high"].max())]
    x = alt.X("value:Q", title=across).scale(domain=domain).axis(tickCount=5, labelExpr=UP_TO_100)
    y = alt.Y("Model:N", sort=[*frame["Model"]], title=None).axis(labelLimit=200, labelFontSize=14)
    base = alt.Chart(frame).encode(y, tooltip=tips("Model", value=title))
    figures = base.mark_text(align="left", dx=6, fontSize=14, fontWeight=600, color=INK)
    layers = [
        base.mark_bar(cornerRadiusEnd=3, size=20).encode(
            x, by_model({r.name: tints[r.embedding] for r in rungs})
        ),
        base.mark_rule(color=NEUTRAL, strokeWidth=2).encode(alt.X("low:Q"), alt.X2("high:Q")),
        figures.encode(alt.X("high:Q"), alt.Text("value:Q", format=".1f")),
    ]
    return legible(layers, max(180, 70 + 30 * len(rungs)))


def forecast_curves(decision: Decision) -> alt.LayerChart:
    """The largest sizes, solid, and each forecast, dashed."""
    keys, target, tints = decision.forecast_keys, decision.target_score, ladder_colours(decision.ladder)
    names = {key: decision.study.contender(key).name for key in keys}
    sizes = sorted({point.n_train for point in decision.points if point.embedding == keys[0]})[-4:]
    measured = [
        Point(names[each.embedding], each.n_train, each.score, each.low, each.high)
        for each in decision.points
        if each.embedding in names and each.n_train >= 0.8 * sizes[0]
    ]
    ahead = [
        Point(names[own.embedding], each.n_train, each.score, each.low, each.high, dashed=True, is_run=False)
        for own in decision.forecasts
        for each in own.ahead
        if own.embedding in names
    ]
    ticks = {n: f"{n:,}" for n in ([*sizes, 2 * sizes[-1], 4 * sizes[-1]] if ahead else sizes)}
    title, colour = (
        score_title(decision.study, decision.score),
        by_model({names[key]: tints[key] for key in keys}),
    )
    layers = [
        *curves([*measured, *ahead], ticks, "Labelled training rows (log scale)", title, colour),
        at(alt.YDatum(target)).mark_rule(color=NEUTRAL, strokeWidth=2),
        at(alt.YDatum(target), alt.XValue(4)).mark_text(
            text=f"target {target:g}", color=NEUTRAL, align="left", dy=-9
        ),
    ]
    return legible(layers, 340)
