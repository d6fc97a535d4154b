from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .base import Array
from .elmo_layout import FORGET_BIAS, ElmoShape, cell_name, spelt


class ElmoEncoder:
    """The vector of each word in its context: the mean of ELMo's layers. ONNX has no LSTM with a projection."""

    def __init__(self, folder: Path, shape: ElmoShape) -> None:
        with np.load(folder / "elmo.npz") as stored:
            self._shape, self._weights = shape, dict[str, Array](stored)

    def __call__(self, texts: list[list[str]]) -> list[Array]:
        return [self._encoded(words) for words in texts]

    def _encoded(self, words: list[str]) -> Array:
        spellings = spelt([word.encode() for word in words], self._shape["characters"])
        alone = self._words(self._weights["char_embed"][spellings])
        return np.hstack([self._one_way(alone, 0), self._one_way(alone[::-1], 1)[::-1]])[1:-1]

    def _words(self, characters: Array) -> Array:
        weights, pooled = self._weights, []
        for at in range(self._shape["filters"]):
            taps = weights[f"CNN/W_cnn_{at}"][0]
            windows = sliding_window_view(characters, len(taps), axis=1)
            pooled.append(np.tensordot(windows, taps, ((3, 2), (0, 1))).max(1) + weights[f"CNN/b_cnn_{at}"])
        words = np.tanh(np.hstack(pooled)) if self._shape["tanh"] else np.hstack(pooled).clip(0)
        for at in range(self._shape["highways"]):
            gate, changed = (self._dense(words, f"CNN_high_{at}", part) for part in ("carry", "transform"))
            words = words + _sigmoid(gate) * (changed.clip(0) - words)
        return self._dense(words, "CNN_proj", "proj")

    def _dense(self, rows: Array, group: str, name: str) -> Array:
        return np.asarray(rows @ self._weights[f"{group}/W_{name}"] + self._weights[f"{group}/b_{name}"])

    def _one_way(self, words: Array, direction: int) -> Array:
        layers = [np.ascontiguousarray(words)]
        for depth in range(self._shape["layers"]):
            states = self._lstm(layers[-1], cell_name(direction, depth))
            layers.append(states + layers[-1] if depth and self._shape["skips"] else states)
        return np.asarray(np.mean(layers, 0))

    def _lstm(self, inputs: Array, name: str) -> Array:
        gates, bias, projection = (self._weights[f"{name}/{part}"] for part in ("W_0", "B", "W_P_0"))
        cell_clip, state_clip = self._shape["cell_clip"], self._shape["state_clip"]
        reading, recurrent = np.split(gates, 2)
        state, cell, states = np.zeros_like(inputs[0]), np.zeros_like(projection[:, 0]), []
        for read in inputs @ reading + bias:
            admit, new, keep, show = np.split(read + state @ recurrent, 4)
            cell = _sigmoid(keep + FORGET_BIAS) * cell + _sigmoid(admit) * np.tanh(new)
            cell = cell.clip(-cell_clip, cell_clip)
            state = (_sigmoid(show) * np.tanh(cell) @ projection).clip(-state_clip, state_clip)
            states.append(state)
        return np.stack(states)


def _sigmoid(values: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))
