from pathlib import Path
from typing import Any

import numpy as np

from .base import Array


class Classes:
    def __init__(self, folder: Path, labels: list[str]) -> None:
        self._labels = labels

    def __call__(self, scores: Array, row: list[str]) -> dict[str, Any]:
        odds = np.exp(scores[0] - scores.max())
        return {"label": self._labels[odds.argmax()], "confidence": float(1 / odds.sum())}
