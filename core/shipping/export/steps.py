"""What a model says of itself when it is exported: the steps of `runtime` that compute it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...scoring import Array


class Step:
    """A class of `runtime`, and what it is built with beside its folder."""

    def __init__(self, kind: type, **settings: Any) -> None:
        self.module, self.settings = kind.__module__, settings
        self.as_json = {"name": kind.__name__, "settings": settings}


@dataclass(frozen=True)
class Exported:
    steps: list[Step]  # from raw text to scores
    int8: bool = False


def under(prefix: str, weights: Mapping[str, Array]) -> dict[str, Array]:
    """The weights of one part of a network, by their names within it."""
    return {name.removeprefix(prefix): array for name, array in weights.items() if name.startswith(prefix)}
