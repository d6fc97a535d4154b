from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from .base import Array


class PieceTable:
    """A fixed vector for each wordpiece of a text. Given words, the mean of each one's pieces."""

    def __init__(
        self, folder: Path, most_pieces: int, most_characters: int | None, dropped: int | None
    ) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._table = np.load(folder / "vectors.npy", mmap_mode="r")
        self._scales = np.load(folder / "scales.npy") if self._table.dtype == np.int8 else None
        self._most_pieces, self._most_characters, self._dropped = most_pieces, most_characters, dropped

    def __call__(self, texts: list[str] | list[list[str]]) -> list[Array]:
        return [
            self._vectors(text)
            if isinstance(text, str)
            else np.array([self._vectors(f" {w}").mean(0) for w in text])
            for text in texts
        ]

    def _vectors(self, text: str) -> Array:
        pieces = self._tokenizer.encode(text[: self._most_characters], add_special_tokens=False)
        ids = [piece for piece in pieces.ids if piece != self._dropped][: self._most_pieces]
        if not ids:
            return np.zeros((1, self._table.shape[1]), np.float32)
        vectors = np.asarray(self._table[ids], np.float32)
        return vectors if self._scales is None else vectors * self._scales[ids]
