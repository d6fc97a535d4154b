from pathlib import Path
from typing import Any

import numpy as np

from .base import Array


class Labels:
    """Every label whose score is above 0. The confidence is that of the least certain one, given or not."""

    def __init__(self, folder: Path, labels: list[str], allows_none: bool) -> None:
        self._labels, self._allows_none = labels, allows_none

    def __call__(self, scores: Array, row: list[str]) -> dict[str, Any]:
        chosen = chosen_labels(scores, self._allows_none)[0]
        closest = np.where(chosen, scores[0], -scores[0]).min()
        labels = [self._labels[at] for at in np.flatnonzero(chosen)]
        return {"labels": labels, "confidence": float(np.exp(-np.logaddexp(0, -closest)))}


def chosen_labels(scores: Array, allows_none: bool) -> Array:
    """Where every training row had a label, each row gets at least its likeliest."""
    chosen = scores > 0
    if not allows_none:
        chosen[np.arange(len(scores)), scores.argmax(1)] = True
    return chosen
