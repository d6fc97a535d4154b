"""What the charts share. Their data has a `Model`, and a `value` with its interval from `low` to `high`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import altair as alt  # channels are given as its classes, since a bare string takes it 10 ms to look up
import pandas as pd

from .palette import NEUTRAL

PICK = "pick"  # the name of a chart's click selection
INTERVAL = (alt.Y("low:Q"), alt.Y2("high:Q"))
OWN_COLOUR = alt.Color("colour:N", scale=None)
UP_TO_100 = "datum.value > 100 ? '' : datum.label"  # for an axis that has room above a perfect score
_SHORT_NAME = 16  # characters; two such fit side by side on a phone


class Point(NamedTuple):
    """Of a learning curve."""

    Model: str
    Rows: int
    value: float
    low: float
    high: float
    dashed: bool = False
    is_run: bool = True  # a forecast, or a compared model's level, has no dot
    Flags: str = "none"


def legible(layers: Iterable[Any], height: int, **properties: Any) -> alt.LayerChart:
    """With type sizes for a projector."""
    chart: Any = alt.layer(*layers, height=height, **properties)
    chart.config = {  # in place, since each of Altair's methods copies every layer
        "axis": {"labelFontSize": 13, "titleFontSize": 14},
        "axisY": {"tickCount": 5},
        "axisX": {"grid": False},
        "axisBand": {"labelFlush": False},  # or the first label sits off its row
        "legend": {"labelFontSize": 15, "labelLimit": 260},
        "text": {"fontSize": 13},
        "title": {"fontSize": 15},
    }
    return chart  # type: ignore[no-any-return]


def on_phone(narrow: object, wide: object) -> Any:
    """A chart's setting that the browser chooses, as only it knows the width of its window."""
    return alt.expr(f"windowSize()[0] < 640 ? {narrow!r} : {wide!r}")


def by_model(colour_of: Mapping[str, str], columns: int | None = None) -> alt.Color:
    """From colours by name. There is a legend only where it is given its columns."""
    colour = alt.Color("Model:N").scale(domain=[*colour_of], range=[*colour_of.values()])
    if columns is None:
        return colour.legend(None)
    across = on_phone(1 if any(len(name) > _SHORT_NAME for name in colour_of) else 2, columns)
    return colour.legend(title=None, orient="top", symbolOpacity=1, symbolType="circle", columns=across)


def tips(*fields: str, value: str = "", digits: int = 1) -> list[alt.Tooltip]:
    """Some fields as they are. Then the value with its interval, where it is given a title."""
    figures = {"value": value, "low": "95% from", "high": "95% to"} if value else {}
    return [
        *map(alt.Tooltip, fields),
        *(alt.Tooltip(f"{field}:Q", title=title, format=f".{digits}f") for field, title in figures.items()),
    ]


def between(least: float, most: float, **scale: Any) -> alt.Scale:
    """Exactly so. A layer that has no data would otherwise round the ends, and bring in zero."""
    zero: dict[str, Any] = {} if scale.get("type") == "log" else {"zero": False}
    return alt.Scale(domain=[least, most], nice=False, **zero, **scale)


def at(*place: Any) -> Any:
    """For one mark that needs no data."""
    return alt.Chart(alt.InlineData([{"one": 1}])).encode(*place)


def dashed(*place: Any, colour: str = NEUTRAL) -> Any:
    return at(*place).mark_rule(color=colour, strokeDash=[5, 4], strokeWidth=1.5)


def curves(
    points: Iterable[Point], ticks: Mapping[int, str], across: str, up: str, colour: alt.Color, dot: int = 120
) -> list[Any]:
    """Lines in their bands, over a log axis of rows whose `ticks` have their own labels."""
    x = (
        alt.X("Rows:Q", title=across)
        .scale(between(min(ticks) / 1.3, max(ticks) * 1.6, type="log"))
        .axis(values=[*ticks], labelExpr=f"{[*ticks.values()]}[indexof({[*ticks]}, datum.value)]")
    )
    y = alt.Y("value:Q", title=up).scale(zero=False, nice=False, padding=8)
    dash = alt.StrokeDash("dashed:N", legend=None).scale(domain=[False, True], range=[[1, 0], [6, 4]])
    base = alt.Chart(pd.DataFrame(points)).encode(x, colour, tooltip=tips("Model", "Rows", "Flags", value=up))
    runs, shape = base.transform_filter("datum.is_run"), "datum.Flags == 'none' ? 'circle' : 'triangle-up'"
    return [
        base.mark_area(opacity=0.1).encode(*INTERVAL, alt.Detail("dashed:N"), alt.TooltipValue(None)),
        runs.mark_rule(opacity=0.35, strokeWidth=1.5).encode(*INTERVAL),
        base.mark_line(strokeWidth=2.75).encode(y, dash, alt.TooltipValue(None)),
        runs.mark_point(filled=True, size=dot, opacity=1, shape=alt.expr(shape)).encode(y),
    ]
