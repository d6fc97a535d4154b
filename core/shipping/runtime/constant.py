from pathlib import Path

import numpy as np

from .base import Array


class Constant:
    def __init__(self, folder: Path, scores: list[float]) -> None:
        self._scores = np.array([scores])

    def __call__(self, texts: list[str]) -> Array:
        return self._scores
