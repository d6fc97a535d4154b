"""Laying sequences of any length side by side in a few rows of equal width, so that an encoder reads no padding."""

import heapq
from dataclasses import dataclass

import numpy as np

from ...scoring import Array

LEAST_WIDTH = 64  # wider rows fill more evenly, and narrower ones spend less on attention


@dataclass(frozen=True)
class Packing:
    shape: tuple[int, int]
    starts: Array  # of each sequence, in the flattened rows
    lengths: Array

    @classmethod
    def side_by_side(cls, lengths: Array) -> "Packing":
        places, width = _places(lengths, max(1, int(lengths.sum()) // max(LEAST_WIDTH, int(lengths.max()))))
        return cls((int(places[:, 0].max()) + 1, width), places @ [width, 1], lengths)

    @classmethod
    def within(cls, lengths: Array, shape: tuple[int, int]) -> "Packing | None":
        """None if they do not fit."""
        places, width = _places(lengths, shape[0])
        return cls(shape, places @ [shape[1], 1], lengths) if width <= shape[1] else None

    @classmethod
    def padded(cls, lengths: Array, width: int = 0) -> "Packing":
        """A row for each."""
        width = width or int(lengths.max())
        return cls((len(lengths), width), width * np.arange(len(lengths)), lengths)

    @property
    def positions(self) -> Array:
        """Of every token, within its own sequence."""
        firsts = np.repeat(self.lengths.cumsum() - self.lengths, self.lengths)
        return np.asarray(np.arange(len(firsts)) - firsts)

    def laid_out(self, values: Array | int, filler: int = 0) -> Array:
        """From a value for every token, sequences end to end."""
        rows = np.full(self.shape, filler, np.int64)
        rows.flat[np.repeat(self.starts, self.lengths) + self.positions] = values
        return rows


def _places(lengths: Array, rows: int) -> tuple[Array, int]:
    """Each sequence's row and start, and the widest row. The longest go first, each into the emptiest row."""
    loads, places = [(0, row) for row in range(rows)], np.zeros((len(lengths), 2), np.int64)
    for at in np.argsort(-lengths, kind="stable"):
        load, row = loads[0]
        places[at] = row, load
        heapq.heapreplace(loads, (load + int(lengths[at]), row))
    return places, max(loads)[0]
