from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from .base import Array
from .network import Network
from .passage import PASSAGE_WORD, pair_frame, passage_windows, within_limits


class PassageEncoder:
    """The vector of each word of a question and of its passage, which is read in overlapping windows."""

    def __init__(self, folder: Path, limit: int, unknown: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._network, self._limit, self._unknown = Network(folder, "encoder.onnx"), limit, unknown
        probe = self._tokenizer.encode("a", "a")
        self._frame, self._second_segment = pair_frame(probe), probe.type_ids[probe.sequence_ids.index(1)]

    def __call__(self, texts: list[str]) -> list[Array]:
        pieces = [[self._pieces(word) for word in PASSAGE_WORD.findall(text)] for text in texts]
        ids, sizes, asked = within_limits(pieces, self._limit)
        starts, kept = sizes.cumsum() - sizes, []
        for window, second, wanted in passage_windows(ids, starts[asked], self._frame, self._limit):
            segments = self._second_segment * (np.arange(len(window), dtype=np.int64) >= second)
            kept.append(self._network([window[None], segments[None]])[0, wanted])
        means = np.add.reduceat(np.concatenate(kept), starts) / sizes[:, None].astype(np.float32)
        return [means[:asked], means[asked:]]

    def _pieces(self, word: str) -> list[int]:
        return self._tokenizer.encode(f" {word}", add_special_tokens=False).ids or [self._unknown]
