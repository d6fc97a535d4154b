from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from .base import Array
from .network import Network


class TextEncoder:
    """The vector of each wordpiece in its context. A pair is read as one, and with `apart` given back as two."""

    def __init__(self, folder: Path, limit: int, unknown: int, apart: bool) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(limit)
        self._network, self._unknown, self._apart = Network(folder, "encoder.onnx"), unknown, apart

    def __call__(self, texts: list[str]) -> list[Array]:
        pieces = self._tokenizer.encode(texts[0], texts[1] if len(texts) > 1 else None)
        feed = [
            np.array([each], np.int64) for each in (pieces.ids or [self._unknown], pieces.type_ids or [0])
        ]
        vectors = self._network(feed)[0]
        if not self._apart:
            return [vectors]
        return np.split(vectors, [pieces.sequence_ids.index(1) if 1 in pieces.sequence_ids else -1])
