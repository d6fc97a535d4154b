from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from .base import Array
from .network import Network
from .windows import special_tokens, windows_of


class Encoder:
    """A transformer that takes `limit` wordpieces at once."""

    def __init__(self, folder: Path, limit: int, unknown: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._network, self._limit, self._unknown = Network(folder, "encoder.onnx"), limit, unknown
        self._frame = special_tokens(self._tokenizer.encode("a"))

    def _pieces(self, word: str) -> list[int]:
        return self._tokenizer.encode(f" {word}", add_special_tokens=False).ids or [self._unknown]

    def _vectors(self, ids: Array, segments: Array) -> Array:
        return np.asarray(self._network([ids[None], segments[None]])[0])

    def _in_windows(self, ids: Array, framed: bool) -> Array:
        windows = windows_of(ids, self._frame, self._limit, framed)
        return np.concatenate([self._vectors(window, 0 * window)[kept] for window, kept in windows])


class TextEncoder(Encoder):
    """The vector of each wordpiece in its context. A pair is read as one, and `gives_two` splits the result."""

    def __init__(self, folder: Path, limit: int, unknown: int, most: int | None, gives_two: bool) -> None:
        super().__init__(folder, limit, unknown)
        self._tokenizer.enable_truncation(most or limit)
        self._gives_two = gives_two

    def __call__(self, texts: list[str]) -> list[Array]:
        pieces = self._tokenizer.encode(texts[0], texts[1] if texts[1:] else None)
        ids = np.array(pieces.ids or [self._unknown], np.int64)
        if len(ids) > self._limit:
            return [self._in_windows(ids, framed=True)]
        vectors = self._vectors(ids, np.array(pieces.type_ids, np.int64) if texts[1:] else 0 * ids)
        if not self._gives_two:
            return [vectors]
        return np.split(vectors, [pieces.sequence_ids.index(1) if 1 in pieces.sequence_ids else -1])


class EachTextEncoder(TextEncoder):
    """The same, of each text of a pair alone."""

    def __call__(self, texts: list[str]) -> list[Array]:
        return [TextEncoder.__call__(self, [text])[0] for text in texts]


class WordEncoder(Encoder):
    """The vector of each word in its context: the mean of its pieces."""

    def __call__(self, texts: list[list[str]]) -> list[Array]:
        words = [self._pieces(word) for word in texts[0]]
        vectors = self._in_windows(np.concatenate(words, dtype=np.int64), framed=False)
        return [word_means(vectors, np.array([len(word) for word in words]))]


def word_means(vectors: Array, sizes: Array) -> Array:
    return np.asarray(np.add.reduceat(vectors, sizes.cumsum() - sizes) / sizes[:, None].astype(np.float32))
