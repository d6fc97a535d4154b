"""The ladder's charts: each model's score, alone, against its cost, and against its depth."""

import math
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..analysis.decision import Decision
from ..analysis.ladder import Ladder
from . import labels
from .chart_parts import INTERVAL, OWN_COLOUR, UP_TO_100, at, between, dashed, legible, on_phone, tips
from .labels import RADIUS, TALL, WIDE
from .palette import INK, NEUTRAL, for_text, ladder_colours
from .wording import score_title, shown_rungs, tested_on

COST_AXES = {"latency": "Time for a row (ms)", "disk": "Size on disk (MB)", "memory": "Memory (MB)"}
_SIGNS = {"frozen": "●", "fine-tuned": "■", "taught": "◆"}
_METHODS = {"finetuned": "fine-tuned", "taught": "taught"}


def has_costs(ladder: Ladder) -> bool:
    """Enough of them for a chart."""
    return sum(key in ladder.costs for key in ladder.real) > 1


def by_depth(ladder: Ladder) -> list[str]:
    """Empty where no encoder was tried at two depths."""
    keys = [key for key in ladder.real if _depth(ladder, key) is not None]
    return keys if len({_depth(ladder, key) for key in keys}) > 1 else []


def _depth(ladder: Ladder, key: str) -> int | None:
    return ladder.contenders[key].depth if ladder.contenders[key].cross_validated else None


def _frame(decision: Decision, with_floor: bool = False) -> pd.DataFrame:
    ladder, colour, rows = decision.ladder, ladder_colours(decision.ladder), []
    for key, rung in shown_rungs(ladder).items():
        depth, method = _depth(ladder, key), _METHODS.get(rung.method, "")
        line = f"{method.capitalize()} {ladder.contenders[key].base_name}".strip()
        row = {
            "key": key,
            "Model": rung.name,
            "line": _short(rung.name) if depth is None else line,
            "depth": depth,
            "numeral": "" if depth is None else str(depth),
            **vars(rung.levelled),
            "Method": method or "frozen",
            "Rows tested": rung.rows_tested,
            "Converged": "yes" if rung.converged else "no",
            "is_sure": rung.converged and rung.rows_tested >= len(ladder.view.rows("test")),
            "latency": rung.median_ms,
            "disk": rung.disk_bytes and rung.disk_bytes / 1e6,
            "memory": rung.memory_bytes and rung.memory_bytes / 1e6,
            "colour": colour[key],
            "ringed": key == decision.recommendation.embedding,
            "strength": 1 if rung.fits(decision.recommendation.budget) else 0.4,
        }
        rows += [row] if with_floor or ladder.contenders[key].role != "floor" else []
    return pd.DataFrame(rows)


def leaderboard(decision: Decision) -> alt.LayerChart:
    frame = _frame(decision, with_floor=True).sort_values("value", ascending=False, kind="stable")
    view, title = decision.ladder.view, score_title(decision.study, decision.score)
    across = f"{title} {tested_on(view)}, with {view.n_train(decision.fraction):,} training rows"
    domain = [min(0, frame["low"].min()), 1.13 * max(1, frame["high"].max())]
    x = alt.X("value:Q", title=across).scale(domain=domain).axis(tickCount=5, labelExpr=UP_TO_100)
    y = alt.Y("Model:N", sort=[*frame["Model"]], title=None).axis(labelLimit=200, labelFontSize=14)
    base = alt.Chart(frame).encode(y, tooltip=tips("Model", value=title))
    figures = base.mark_text(align="left", dx=6, fontSize=14, fontWeight=600, color=INK)
    layers = [
        base.mark_bar(cornerRadiusEnd=3, size=20).encode(x, OWN_COLOUR),
        base.mark_rule(color=NEUTRAL, strokeWidth=2).encode(alt.X("low:Q"), alt.X2("high:Q")),
        figures.encode(alt.X("high:Q"), alt.Text("value:Q", format=".1f")),
    ]
    return legible(layers, max(180, 70 + 30 * len(frame)))


def _short(name: str) -> str:
    """For a crowded chart. The tooltip has the whole name."""
    name = "Cascade" if name.startswith("Cascade of ") else name
    return name.replace("GloVe 840B", "GloVe").replace(" under the ", " + ")


def _scatter(
    decision: Decision, frame: pd.DataFrame, x: alt.X, level: tuple[float, str], behind: Sequence[Any] = ()
) -> alt.LayerChart:
    """`frame` has each model's place `across`, from 0 to 1. `level` is a dashed line's score and meaning."""
    every = _frame(decision)  # so that the charts by cost and by depth have one scale
    room = max(2.0, every["high"].max() - every["low"].min())
    least, most = every["low"].min() - 0.04 * room, every["high"].max() + 0.08 * room
    frame = _uncovered(frame.assign(up=(frame["value"] - least) / (most - least)))
    height = float((level[0] - least) / (most - least))
    title = score_title(decision.study, decision.score)
    y = alt.Y("value:Q", title=title).scale(between(least, most)).axis(labelExpr=UP_TO_100, grid=True)
    costs = [alt.Tooltip(f"{name}:Q", title=COST_AXES[name], format=".2~r") for name in ("latency", "disk")]
    base = alt.Chart(frame.sort_values("ringed", kind="stable")).encode(x, y)  # so that it is drawn on top
    dots = base.encode(tooltip=[*tips("Model", "Rows tested", "Converged", value=title), *costs])
    tint, filled = alt.expr("datum.colour"), alt.expr("datum.is_sure ? 1 : 0.15")
    shape = alt.Shape("Method:N", legend=None).scale(domain=[*_SIGNS], range=["circle", "square", "diamond"])
    area = alt.SizeValue(alt.expr(f"(datum.Method == 'taught' ? 6 : 3.4) * {RADIUS**2}"))
    style = (shape, area, alt.Opacity("strength:Q", scale=None))
    lines = base.mark_line(color=NEUTRAL, opacity=0.5, strokeWidth=2)
    numeral = alt.expr(f"datum.is_sure ? 'white' : '{INK}'")
    layers = [
        *behind,
        *[dashed(alt.YDatum(level[0]))] * (height > 0),
        lines.encode(alt.Detail("line:N"), alt.Order("depth:Q")),
        base.mark_rule(opacity=0.35, strokeWidth=2).encode(*INTERVAL, OWN_COLOUR),
        dots.mark_point(fill=tint, stroke=tint, strokeWidth=2, fillOpacity=filled).encode(*style),
        dots.mark_text(color=numeral, fontSize=12, fontWeight=700).encode(alt.Text("numeral:N")),
        dots.transform_filter("datum.ringed").mark_point(size=1150, color=INK, strokeWidth=2.5, opacity=1),
        *labels.names(_named(frame), frame, x, y, level=height),
    ]
    notes = _key(frame) + [f"– – {level[1]}"] * (height > 0)
    key = alt.Title(notes, anchor="start", frame="group", color=NEUTRAL, fontSize=13, fontWeight=400)
    return legible(layers, 450, **{"title": key} if notes else {})


def _uncovered(frame: pd.DataFrame) -> pd.DataFrame:
    """Without a cut whose number a better cut of its encoder would cover. By depth, they lie far enough apart."""
    kept: list[Any] = []
    for own in frame.sort_values(["ringed", "value"], ascending=False, kind="stable").itertuples():
        others = (each for each in kept if each.line == own.line)
        gaps = (math.hypot((each.across - own.across) * WIDE, (each.up - own.up) * TALL) for each in others)
        kept += [own] if all(gap > 1.6 * RADIUS for gap in gaps) else []
    return frame[frame.index.isin([each.Index for each in kept])]


def _named(frame: pd.DataFrame) -> pd.DataFrame:
    """The recommended model, and the deepest of each other line. The best chooses its side first."""
    others = frame[~frame["ringed"]].sort_values("depth").drop_duplicates("line", keep="last")
    others = others.assign(name=others["line"], ink=others["colour"].map(for_text)).sort_values("value")[::-1]
    return pd.concat([others[:1], frame[frame["ringed"]].assign(name="Use this", ink=INK), others[1:]])


def _key(frame: pd.DataFrame) -> list[str]:
    """The lines that explain the shapes that a chart has."""
    signs = [f"{sign} {method}" for method, sign in _SIGNS.items() if method in set(frame["Method"])]
    hollow = "Hollow: tested on fewer rows" + ", or did not converge" * ("no" in set(frame["Converged"]))
    return [" · ".join(signs)] * (len(signs) > 1) + [hollow] * (not frame["is_sure"].all())


def score_against_cost(decision: Decision, axis: str) -> alt.LayerChart:
    ladder, advice, frame = decision.ladder, decision.recommendation, _frame(decision)
    frame = frame[frame["key"].isin(ladder.costs)].dropna(subset=axis)
    limit = {"latency": advice.budget.max_ms, "disk": advice.budget.max_mb}.get(axis)
    reach = [*frame[axis], *([limit] if limit else [])]
    left, right = min(reach) / 1.7, max(reach) * 1.9
    steps = (1, 3) if right / left > 30 else (1, 2, 5)
    ticks = [step * 10.0**power for power in range(-3, 6) for step in steps]
    title = COST_AXES[axis] + (". Numbers are layers" if by_depth(ladder) else ", log scale")
    marked = alt.Axis(format="~r", values=[tick for tick in ticks if left <= tick <= right])
    x = alt.X(f"{axis}:Q", title=title, scale=between(left, right, type="log"), axis=marked)
    behind = []
    if limit:
        words = at(alt.XDatum(limit), alt.YValue(alt.expr("height - 10")))
        behind += [
            at(alt.XDatum(limit), alt.X2Datum(right)).mark_rect(color=NEUTRAL, opacity=0.14),
            words.mark_text(text="over your budget", color=NEUTRAL, align="left", dx=6),
        ]
    if advice.embedding and not frame["ringed"].any():
        chosen = ladder.rungs[advice.embedding]
        text, level = f"Use this: {_short(chosen.name)}, untimed", at(alt.YDatum(chosen.levelled_score))
        font = {"fontSize": on_phone(11, 14), "fontWeight": 700}
        words = level.mark_text(text=text, color=INK, align="right", dy=-9, **font)
        behind += [level.mark_rule(color=INK, strokeWidth=2), words.encode(alt.XValue(alt.expr("width")))]
    enough = ladder.rungs[advice.best].levelled_score - decision.margin if advice.best else -math.inf
    frame = frame.assign(across=np.log(frame[axis] / left) / np.log(right / left))
    return _scatter(decision, frame, x, (enough, "Above this line: within your margin of the best"), behind)


def score_against_depth(decision: Decision) -> alt.LayerChart:
    ladder, frame, cheap = decision.ladder, _frame(decision), decision.verdict.cheap
    frame = frame[frame["key"].isin(keys := by_depth(ladder))]
    depths = sorted(set(frame["depth"].astype(int)))
    left, right = -0.08 * depths[-1], 1.08 * depths[-1]
    marked = alt.Axis(values=depths, format="d")
    x = alt.X("depth:Q", title="Layers of context", scale=between(left, right), axis=marked)
    level = (-math.inf, "")
    if cheap and cheap not in keys:
        level = ladder.rungs[cheap].levelled_score, ladder.rungs[cheap].name
    frame = frame.assign(strength=1, across=(frame["depth"] - left) / (right - left))
    return _scatter(decision, frame, x, level)
