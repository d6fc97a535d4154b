"""Random circulant embeddings (Appendix A.1 of the paper), held in O(n) memory."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...scoring import Array
from ...shipping.runtime.random_table import random_block

DIMENSION = 800
NOMINAL_RMS_NORM = 6.0  # about GloVe's, for a study that has no GloVe to measure


def scale_for(seed: int, rows: int, rms_norm: float, dimension: int = DIMENSION) -> float:
    """The factor that gives the first `rows` rows this RMS norm. A block's rows have the norm of its c."""
    rows_in_block = np.bincount(np.arange(rows) // dimension)
    squares = [
        np.square(random_block(seed, n, dimension)[0], dtype=float).sum() for n in range(len(rows_in_block))
    ]
    return rms_norm / float(np.sqrt(np.average(squares, weights=rows_in_block)))


class CirculantRows:
    """Some rows of the matrix, indexed like an array. Only c and r are kept; rows are built on demand."""

    def __init__(self, seed: int, rows: Array, scale: float, dimension: int = DIMENSION) -> None:
        numbers, self._block = np.unique(rows // dimension, return_inverse=True)
        blocks = [random_block(seed, int(number), dimension) for number in numbers]
        backwards = np.stack([c[::-1] for c, _ in blocks]) * np.float32(scale)
        # Row i of circ(c) is c[i], c[i-1], ...: a window on c written backwards twice.
        self._twice = np.tile(backwards, 2)
        self._start = dimension - 1 - rows % dimension
        self._signs = np.stack([r for _, r in blocks]).astype(np.float32)

    def __getitem__(self, positions: Array) -> Array:
        windows, blocks = (
            sliding_window_view(self._twice, self._signs.shape[1], axis=1),
            self._block[positions],
        )
        rows: Array = windows[blocks, self._start[positions]]
        rows *= self._signs[blocks]
        return rows
