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

    def likeliest(self, scores: Array, confidence: float, count: int) -> dict[str, float]:
        """The given class first, at its calibrated `confidence`. The others share the rest."""
        given, *others = np.argsort(-scores[0], kind="stable")
        odds = np.exp(scores[0, others] - scores[0, others[0]])
        shares = [confidence, *((1 - confidence) * odds / odds.sum()).tolist()]
        return {self._labels[at]: share for at, share in zip([given, *others][:count], shares, strict=False)}
