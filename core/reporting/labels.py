"""The names in a scatter plot, put where none covers a point or another name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from .palette import PAPER

# Pixels of a plot: on a phone, scaled to its smaller type, and on a laptop.
NARROW, WIDE, TALL = 330, 780, 310
RADIUS = 11
_LETTER, _LINE = 7.5, 14
# From a point to the anchor of its name, across and down, in the order of preference.
_SIDES = {
    "right": (15, 0, "left"),
    "left": (-15, 0, "right"),
    "above": (0, -21, "center"),
    "below": (0, 21, "center"),
    "below right": (-5, 21, "left"),
    "above right": (-5, -21, "left"),
    "above left": (5, -21, "right"),
    "below left": (5, 21, "right"),
}
_LAYOUT = ["dx", "dy", "align", "fontSize"]
_FROM_ANCHOR = {"left": 1, "center": 0, "right": -1}


class Box(NamedTuple):
    x: float
    y: float  # upward
    half_width: float = RADIUS
    half_height: float = _LINE / 2

    def meets(self, other: "Box") -> bool:
        across, up = self.half_width + other.half_width, self.half_height + other.half_height
        return abs(self.x - other.x) < across and abs(self.y - other.y) < up


def free_sides(
    points: Sequence[tuple[str, float, float]], obstacles: Sequence[Box], level: float = -TALL
) -> list[str | None]:
    """Earlier points choose first. A side off the line at `level` is preferred. None where there is no room."""
    taken, sides = [*obstacles, *(Box(x, y) for _, x, y in points)], []
    for name, x, y in points:
        half = len(name) * _LETTER / 2
        places = {
            side: Box(x + dx + half * _FROM_ANCHOR[align], y - dy, half)
            for side, (dx, dy, align) in _SIDES.items()
        }
        free = (side for side, box in places.items() if not any(map(box.meets, taken)))
        sides.append(min(free, key=lambda side: abs(places[side].y - level) < _LINE / 2, default=None))
        taken += [places[sides[-1]]] if sides[-1] else []
    return sides


def names(named: pd.DataFrame, dots: pd.DataFrame, *place: Any, level: float = -1) -> list[Any]:
    """Each has `across` and `up`, from 0 to 1, and whether it is `ringed`. `named` also has a `name` and its `ink`.

    A name with no room is left to the tooltip, unless it is ringed. A halo keeps lines from striking one through.
    """
    for screen, width, size in (("narrow", NARROW, 11), ("wide", WIDE, 14)):
        walls = [Box(edge, TALL / 2, 100, TALL) for edge in (-100, width + 110)]
        places = zip(dots["across"] * width, dots["up"] * TALL, dots["ringed"], strict=True)
        taken = [Box(x, y, 14, 14) if ringed else Box(x, y) for x, y, ringed in places]
        points = zip(named["name"], named["across"] * width, named["up"] * TALL, strict=True)
        sides, rows = free_sides(list(points), [*walls, *taken], level * TALL), []
        for side, ringed in zip(sides, named["ringed"], strict=True):
            (dx, dy, align), reach = _SIDES[side or "above"], 1.4 if ringed else 1
            rows.append((reach * dx, reach * dy, align, size if side or ringed else 0))
        named = named.join(pd.DataFrame(rows, named.index, _LAYOUT).add_prefix(screen))
    layout: Any = {key: alt.expr(f"width < 560 ? datum.narrow{key} : datum.wide{key}") for key in _LAYOUT}
    text = alt.Chart(named).encode(*place, alt.Text("name:N"))
    halo = text.mark_text(
        stroke=PAPER, strokeWidth=5, strokeJoin="round", fontWeight=600, aria=False, **layout
    )
    return [halo, text.mark_text(color=alt.expr("datum.ink"), fontWeight=600, **layout)]
