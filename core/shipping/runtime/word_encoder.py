from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from .base import Array
from .network import Network
from .windows import window_spans


class WordEncoder:
    """The vector of each word in its context: the mean of its pieces. A long text is read in overlapping windows."""

    def __init__(self, folder: Path, limit: int, unknown: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._network, self._unknown = Network(folder, "encoder.onnx"), unknown
        framed = self._tokenizer.encode("a")
        text = [at for at, owner in enumerate(framed.sequence_ids) if owner is not None]
        self._before, self._after = framed.ids[: text[0]], framed.ids[text[-1] + 1 :]
        self._room = limit - len(self._before) - len(self._after)

    def __call__(self, texts: list[list[str]]) -> list[Array]:
        encoded = (self._tokenizer.encode(f" {word}", add_special_tokens=False) for word in texts[0])
        words = [each.ids or [self._unknown] for each in encoded]
        ids, sizes = [piece for word in words for piece in word], np.array([len(word) for word in words])
        kept = []
        for start, done, end in window_spans(len(ids), self._room):
            window = np.array([[*self._before, *ids[start : start + self._room], *self._after]], np.int64)
            kept.append(
                self._network([window, 0 * window])[0, len(self._before) :][done - start : end - start]
            )
        sums = np.add.reduceat(np.concatenate(kept), sizes.cumsum() - sizes)
        return [sums / sizes[:, None].astype(np.float32)]
