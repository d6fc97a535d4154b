from pathlib import Path
from typing import Any

from .base import Array


class Number:
    def __init__(self, folder: Path) -> None:
        pass

    def __call__(self, scores: Array, row: list[str]) -> dict[str, Any]:
        return {"value": float(scores[0, 0])}
