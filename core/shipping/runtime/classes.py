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

    def relabelled(
        self, scores: Array, positive: str | None, positive_from: float, ignored: str | None
    ) -> dict[str, Any]:
        """`positive` is given from that probability on, and never under it. `ignored` is never given."""
        own = np.where([label == ignored for label in self._labels], -np.inf, scores[0])
        odds = np.exp(own - own.max())
        shares = dict(zip(self._labels, (odds / odds.sum()).tolist(), strict=True))
        given = max((label for label in shares if label != positive), key=shares.__getitem__)
        if positive is not None and shares[positive] >= positive_from:
            given = positive
        return {"label": given, "confidence": shares[given]}

    def likeliest(self, scores: Array, answer: dict[str, Any], count: int) -> dict[str, float]:
        """The given class first, at its calibrated confidence. The others share the rest."""
        given, confidence = self._labels.index(answer["label"]), answer["confidence"]
        others = [at for at in np.argsort(-scores[0], kind="stable") if at != given]
        odds = np.exp(scores[0, others] - scores[0, others[0]])
        shares = [confidence, *((1 - confidence) * odds / odds.sum()).tolist()]
        return {self._labels[at]: share for at, share in zip([given, *others][:count], shares, strict=False)}
