"""What a model says of itself when it is exported: the steps of `standalone` that compute it."""

from dataclasses import dataclass
from typing import Any


class Step:
    """A class of `standalone`, and what it is built with beside its folder."""

    def __init__(self, kind: type, **settings: Any) -> None:
        self.module, self.settings = kind.__module__, settings
        self.as_json = {"name": kind.__name__, "settings": settings}


@dataclass(frozen=True)
class Exported:
    steps: list[Step]  # from raw text to scores
    int8: bool = False
