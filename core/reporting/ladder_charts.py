"""The first screen's charts: score against cost, and score against depth."""

import math
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..analysis.decision import Decision
from ..analysis.ladder import Ladder, Rung
from .charts import RANGE, legible
from .labels import Box, Side, free_sides
from .palette import INK, NEUTRAL, colours, for_text, ladder_colours, on_phone
from .wording import score_title

COST_AXES = {
    "latency": "Time for a row (ms)",
    "disk": "Size on disk (MB)",
    "memory": "Memory (MB)",
}
_HEIGHT, _TALL = 440, 310  # pixels of the chart, and of its plot
_NARROW, _WIDE = 330, 780  # the plot on a phone, scaled to its smaller type, and on a laptop
_SHAPES = {"frozen": ("circle", "●"), "fine-tuned": ("square", "■"), "taught": ("diamond", "◆")}
_METHODS = {"finetuned": "fine-tuned", "taught": "taught"}
_RADIUS = 11
_OFFSETS: dict[str, tuple[int, int, Any]] = {
    "right": (15, 0, "left"),
    "left": (-15, 0, "right"),
    "above": (0, -21, "center"),
    "below": (0, 21, "center"),
    "below right": (-5, 21, "left"),
    "above right": (-5, -21, "left"),
    "above left": (5, -21, "right"),
    "below left": (5, 21, "right"),
}


def _drawn(ladder: Ladder) -> list[str]:
    """A cascade that hands on nothing, or everything, would only cover one of its parts."""
    return [
        key for key, rung in ladder.rungs.items() if key in ladder.choices or 0 < (rung.handed_on or 0) < 1
    ]


def _frame(decision: Decision, keys: Sequence[str]) -> pd.DataFrame:
    ladder, colour, rows = decision.ladder, ladder_colours(decision.ladder), []
    for key in keys:
        rung, contender = ladder.rungs[key], ladder.contenders[key]
        in_line, shift = (
            contender.cross_validated and contender.depth is not None,
            rung.levelled_score - rung.score,
        )
        rows.append(
            {
                "key": key,
                "Model": rung.name,
                "line": f"{_METHODS.get(contender.method, '').capitalize()} {contender.base_name}".strip()
                if in_line
                else _short(rung.name),
                "depth": rung.depth if in_line else None,
                "numeral": str(rung.depth) if in_line else "",
                "value": rung.levelled_score,
                "low": rung.low + shift,
                "high": rung.high + shift,
                "Method": _METHODS.get(contender.method, "frozen"),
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
        )
    return pd.DataFrame(rows)


def _short(name: str) -> str:
    """For a crowded chart. The tooltip has the whole name."""
    name = "Cascade" if name.startswith("Cascade of ") else name
    return name.replace("GloVe 840B", "GloVe").replace(" under the ", " + ")


def _score_axis(decision: Decision) -> tuple[alt.Y, float, float]:
    """The two charts share it."""
    frame = _frame(decision, _drawn(decision.ladder))
    room = max(2.0, frame["high"].max() - frame["low"].min())
    least, most = frame["low"].min() - 0.04 * room, frame["high"].max() + 0.08 * room
    axis = alt.Axis(tickCount=5, labelExpr="datum.value > 100 ? '' : datum.label")
    scale = alt.Scale(domain=[least, most], nice=False, zero=False)
    return (
        alt.Y("value:Q", title=score_title(decision.study, decision.score), scale=scale, axis=axis),
        least,
        most,
    )


def _points(frame: pd.DataFrame, x: alt.X, y: alt.Y, chosen: str | None) -> list[Any]:
    base, colour = alt.Chart(frame).encode(x=x), alt.Color("colour:N", scale=None)
    tooltip = [
        alt.Tooltip("Model"),
        alt.Tooltip("value:Q", title="Score", format=".1f"),
        *RANGE,
        alt.Tooltip("latency:Q", title="ms", format=".2~r"),
        alt.Tooltip("disk:Q", title="MB", format=".2~r"),
        alt.Tooltip("Rows tested:Q", format=","),
        alt.Tooltip("Converged"),
    ]
    shapes = alt.Scale(domain=[*_SHAPES], range=[shape for shape, _ in _SHAPES.values()])
    shape = alt.Shape("Method:N", scale=shapes, legend=None)
    size = alt.SizeValue(alt.expr(f"(datum.Method == 'taught' ? 6 : 3.4) * {_RADIUS**2}"))
    tint = alt.expr("datum.colour")
    opacity = alt.Opacity("strength:Q", scale=None)
    return [
        base.mark_line(color=NEUTRAL, opacity=0.5, strokeWidth=2).encode(
            y=y, detail=alt.Detail("line:N"), order=alt.Order("depth:Q")
        ),
        base.mark_rule(opacity=0.35, strokeWidth=2).encode(
            y=alt.Y("low:Q"), y2=alt.Y2("high:Q"), color=colour
        ),
        base.mark_point(
            fill=tint, stroke=tint, strokeWidth=2, fillOpacity=alt.expr("datum.is_sure ? 1 : 0.15")
        ).encode(y=y, shape=shape, size=size, opacity=opacity, tooltip=tooltip),
        base.mark_text(
            color=alt.expr(f"datum.is_sure ? 'white' : '{INK}'"), fontSize=12, fontWeight=700
        ).encode(y=y, text=alt.Text("numeral:N"), tooltip=tooltip),
        base.transform_filter(alt.datum.key == chosen)
        .mark_point(size=1150, color=INK, strokeWidth=2.5, opacity=1)
        .encode(y=y, tooltip=tooltip),
    ]


def _chart(layers: Sequence[Any], frame: pd.DataFrame) -> alt.LayerChart:
    """With a key to the shapes that it has."""
    signs = [f"{sign} {method}" for method, (_, sign) in _SHAPES.items() if method in set(frame["Method"])]
    key = [" · ".join(signs)] * (len(signs) > 1)
    if not frame["is_sure"].all():
        key.append(
            "Hollow: tested on fewer rows" + ", or did not converge" * ("no" in set(frame["Converged"]))
        )
    title = alt.Title(key, anchor="start", frame="group", color=NEUTRAL, fontSize=13, fontWeight=400)
    return legible(alt.layer(*layers, **({"title": title} if key else {})), _HEIGHT)


def _names(frame: pd.DataFrame, x: alt.X, y: alt.Y, chosen: str | None) -> list[Any]:
    """One for each line, and one for the recommended model, wherever a phone or a laptop has room."""
    others = frame[frame["key"] != chosen].sort_values("depth").drop_duplicates("line", keep="last")
    named = pd.concat(
        [frame[frame["key"] == chosen].assign(line="Use this"), others.sort_values("value")[::-1]]
    )

    def sides(width: int) -> list[Side | None]:
        walls = [Box(edge, _TALL / 2, 100, _TALL) for edge in (-100, width + 110)]
        dots = [
            Box(px, py, _RADIUS, _RADIUS - 4)
            for px, py in frame[["across", "up"]].to_numpy() * (width, _TALL)
        ]
        places = zip(named["line"], named["across"] * width, named["up"] * _TALL, strict=True)
        return free_sides(list(places), [*walls, *dots], gap=15, corners=True)

    layers = []
    for (_, row), narrow, wide in zip(named.iterrows(), sides(_NARROW), sides(_WIDE), strict=True):
        strong, reach = row["key"] == chosen, 1.4 if row["ringed"] else 1
        (dx, dy, align), (wide_dx, wide_dy, wide_align) = (
            _OFFSETS[side or "above"] for side in (narrow, wide)
        )
        text = alt.Chart(row.to_frame().T[["line", "value", x.shorthand.partition(":")[0]]].infer_objects())
        mark = text.mark_text(
            dx=on_phone(dx * reach, wide_dx * reach),
            dy=on_phone(dy * reach, wide_dy * reach),
            align=on_phone(f"'{align}'", f"'{wide_align}'"),
            fontSize=on_phone(11 * bool(narrow or strong), 14 * bool(wide or strong)),
            color=INK if strong else for_text(row["colour"]),
            fontWeight=700 if strong else 600,
        )
        layers.append(mark.encode(x=x, y=y, text=alt.Text("line:N")))
    return layers


def _level(y: alt.Y, value: float, text: str, colour: str) -> list[Any]:
    """Its key stands above the highest interval, where no model's name is."""
    line = alt.Chart(alt.InlineData([{"value": value, "text": f"– – {text}"}]))
    words = line.mark_text(color=colour, align="left", baseline="top", dx=4, fontSize=13)
    return [
        line.mark_rule(color=colour, strokeDash=[5, 4]).encode(y=y),
        words.encode(x=alt.XValue(0), y=alt.YValue(0), text=alt.Text("text:N")),
    ]


def _unplaced(y: alt.Y, chosen: Rung) -> list[Any]:
    """The recommended model, as a level where its cost was not measured."""
    text = f"Use this: {_short(chosen.name)}, untimed"
    line = alt.Chart(alt.InlineData([{"value": chosen.levelled_score, "text": text}])).encode(y=y)
    words = line.mark_text(color=INK, align="right", dy=-9, fontSize=on_phone(11, 14), fontWeight=700)
    return [
        line.mark_rule(color=INK, strokeWidth=2),
        words.encode(x=alt.XValue(alt.expr("width")), text=alt.Text("text:N")),
    ]


def has_costs(ladder: Ladder) -> bool:
    return any(key in ladder.costs for key in ladder.real)


def score_against_cost(decision: Decision, axis: str) -> alt.LayerChart:
    ladder, advice = decision.ladder, decision.recommendation
    frame = _frame(decision, [key for key in _drawn(ladder) if key in ladder.costs]).dropna(subset=axis)
    limit = {"latency": advice.budget.max_ms, "disk": advice.budget.max_mb}.get(axis)
    reach = [*frame[axis], *([limit] if limit else [])]
    (y, least, most), left, right = _score_axis(decision), min(reach) / 1.7, max(reach) * 1.9
    steps = (1, 3) if right / left > 30 else (1, 2, 5)
    ticks = [
        step * 10.0**power for power in range(-3, 6) for step in steps if left <= step * 10.0**power <= right
    ]
    x = alt.X(
        f"{axis}:Q",
        title=COST_AXES[axis] + (". Numbers are layers" if by_depth(ladder) else ", log scale"),
        scale=alt.Scale(type="log", domain=[left, right], nice=False),
        axis=alt.Axis(grid=False, format="~r", values=ticks),
    )
    layers = []
    if limit:
        over = alt.Chart(alt.InlineData([{axis: limit, "to": right, "text": "over your budget"}])).encode(x=x)
        layers += [
            over.mark_rect(color=NEUTRAL, opacity=0.14).encode(x2=alt.X2("to:Q")),
            over.mark_text(color=NEUTRAL, align="left", dx=6, dy=-10, fontSize=13).encode(
                y=alt.YValue(alt.expr("height")), text=alt.Text("text:N")
            ),
        ]
    if advice.best and (enough := ladder.rungs[advice.best].levelled_score - decision.margin) > least:
        layers += _level(y, enough, "above this line: within your margin of the best", NEUTRAL)
    if advice.embedding and advice.embedding not in set(frame["key"]):
        layers += _unplaced(y, ladder.rungs[advice.embedding])
    frame = _uncovered(
        frame.assign(
            across=np.log(frame[axis] / left) / np.log(right / left),
            up=(frame["value"] - least) / (most - least),
        )
    )
    layers += [
        *_points(frame, x, y, advice.embedding),
        *_names(frame, x, y, advice.embedding),
    ]
    return _chart(layers, frame)


def _uncovered(frame: pd.DataFrame) -> pd.DataFrame:
    """Without a cut whose number a better cut of its encoder would cover. The chart by depth has them all."""
    kept: dict[Any, tuple[str, tuple[float, float]]] = {}
    for at, row in frame.sort_values(["ringed", "value"], ascending=False, kind="stable").iterrows():
        place = (row["across"] * _WIDE, row["up"] * _TALL)
        if all(
            line != row["line"] or math.dist(place, other) > 1.6 * _RADIUS for line, other in kept.values()
        ):
            kept[at] = (row["line"], place)
    return frame[frame.index.isin(kept)]


def by_depth(ladder: Ladder) -> list[str]:
    """Empty where no encoder was tried at two depths."""
    keys = [
        key
        for key in ladder.real
        if ladder.contenders[key].cross_validated and ladder.rungs[key].depth is not None
    ]
    return keys if len({ladder.rungs[key].depth for key in keys}) > 1 else []


def score_against_depth(decision: Decision) -> alt.LayerChart:
    ladder, (y, least, most) = decision.ladder, _score_axis(decision)
    frame = _frame(decision, by_depth(ladder)).assign(strength=1)
    deepest = int(frame["depth"].max())
    x = alt.X(
        "depth:Q",
        title="Layers of context",
        scale=alt.Scale(domain=[-0.08 * deepest, 1.08 * deepest], nice=False),
        axis=alt.Axis(grid=False, values=sorted(set(frame["depth"].astype(int))), format="d"),
    )
    layers = []
    if (cheap := decision.verdict.cheap) and cheap not in set(frame["key"]):
        layers += _level(
            y, ladder.rungs[cheap].levelled_score, ladder.rungs[cheap].name, colours(decision.study)[cheap]
        )
    frame = frame.assign(
        across=(frame["depth"] / deepest + 0.08) / 1.16, up=(frame["value"] - least) / (most - least)
    )
    layers += [
        *_points(frame, x, y, decision.recommendation.embedding),
        *_names(frame, x, y, None),
    ]
    return _chart(layers, frame)
