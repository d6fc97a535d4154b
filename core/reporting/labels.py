"""Where to put the names in a scatter plot, so that none covers a point or another name. All in pixels."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Side = Literal["above", "right", "left", "below", "below right", "above right", "above left", "below left"]
GAP = 8  # from a point's centre to its name
_LETTER, _LINE, _RADIUS = 7.5, 14, 5


class Box(NamedTuple):
    x: float
    y: float  # upward
    half_width: float
    half_height: float

    def meets(self, other: "Box") -> bool:
        return (
            abs(self.x - other.x) < self.half_width + other.half_width
            and abs(self.y - other.y) < self.half_height + other.half_height
        )


def free_sides(
    points: Sequence[tuple[str, float, float]],
    obstacles: Sequence[Box],
    gap: int = GAP,
    corners: bool = False,
) -> list[Side | None]:
    """Earlier points choose first. None where there is no room."""
    taken = [*obstacles, *(Box(x, y, _RADIUS, _RADIUS) for _, x, y in points)]
    sides: list[Side | None] = []
    for name, x, y in points:
        wide, high = len(name) * _LETTER / 2, _LINE / 2
        places: dict[Side, Box] = {
            "right": Box(x + gap + wide, y, wide, high),
            "left": Box(x - gap - wide, y, wide, high),
            "above": Box(x, y + gap + high, wide, high),
            "below": Box(x, y - gap - high, wide, high),
        }
        if corners:
            places["below right"] = Box(x - _RADIUS + wide, y - gap - high, wide, high)
            places["above right"] = Box(x - _RADIUS + wide, y + gap + high, wide, high)
            places["above left"] = Box(x + _RADIUS - wide, y + gap + high, wide, high)
            places["below left"] = Box(x + _RADIUS - wide, y - gap - high, wide, high)
        side = next((side for side, box in places.items() if not any(map(box.meets, taken))), None)
        if side is not None:
            taken.append(places[side])
        sides.append(side)
    return sides
