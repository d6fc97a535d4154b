from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from .base import Array
from .network import Network
from .windows import window_spans


class WindowEncoder:
    """The vector of each wordpiece in its context. A long text is read in overlapping windows."""

    def __init__(self, folder: Path, limit: int, unknown: int, most: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(most)
        self._network, self._limit, self._unknown = Network(folder, "encoder.onnx"), limit, unknown

    def __call__(self, texts: list[str]) -> list[Array]:
        pieces = self._tokenizer.encode(texts[0])
        ids = pieces.ids or [self._unknown]
        if len(ids) <= self._limit:
            return [self._vectors(ids)]
        text = [at for at, owner in enumerate(pieces.sequence_ids) if owner is not None]
        before, inner, after = ids[: text[0]], ids[text[0] : text[-1] + 1], ids[text[-1] + 1 :]
        room, kept = self._limit - len(before) - len(after), []
        for start, first, end in window_spans(len(inner), room):
            low = 0 if first == 0 else len(before) + first - start
            high = None if end == len(inner) else len(before) + end - start
            kept.append(self._vectors([*before, *inner[start : start + room], *after])[low:high])
        return [np.concatenate(kept)]

    def _vectors(self, ids: list[int]) -> Array:
        window = np.array([ids], np.int64)
        return np.asarray(self._network([window, 0 * window])[0])
