"""What a model says of itself when it is exported: the steps of `runtime` that compute it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...scoring import Array


class Step:
    """A class of `runtime`, the packages that it needs but does not import, and its settings."""

    def __init__(self, kind: type, *needs: str, **settings: Any) -> None:
        self.module, self.needs = kind.__module__.rpartition(".")[2], needs
        self.settings = settings
        self.as_json = {"name": kind.__name__, "settings": settings}


@dataclass(frozen=True)
class Exported:
    steps: list[Step]  # from raw text to scores
    int8: bool = False


def under(prefix: str, weights: Mapping[str, Array]) -> dict[str, Array]:
    """The weights of one part of a network, by their names within it."""
    return {name.removeprefix(prefix): array for name, array in weights.items() if name.startswith(prefix)}
