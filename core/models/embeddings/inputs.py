"""Annotated texts, in the forms that the embeddings read."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa

from ...scoring import Array
from .pieces import Pieces, PieceSplitter

MAX_WORDS = 2048  # per text, for word tables outside tagging; it bounds a batch's memory


@dataclass(frozen=True)
class Words:
    vocabulary: list[str]  # by first appearance, so training rows number their words whatever the test set is
    ids: list[Array]
    lengths: Array
    truncated_rows: int


class Inputs:
    def __init__(self, texts: pa.Table, per_word: bool) -> None:
        self._texts = texts
        self.per_word = per_word
        self.is_pair = texts["text_b"].null_count == 0

    @cached_property
    def columns(self) -> list[list[str]]:
        """The raw texts: one list, or a pair's two."""
        return [self._texts[name].to_pylist() for name in ("text", "text_b")[: 1 + self.is_pair]]

    def pieces(self, encoder: PieceSplitter) -> list[Pieces]:
        split: list[Pieces] = []
        for chunk in self._texts.to_batches(4096):
            if self.per_word:
                split += encoder.split_words(chunk["words"].to_pylist())
            else:
                second = chunk["text_b"].to_pylist() if self.is_pair else None
                split += encoder.split_texts(chunk["text"].to_pylist(), second)
        return split

    @cached_property
    def words(self) -> Words:
        """As written."""
        numbers: dict[str, int] = {}
        ids, lengths, truncated = [], [], 0
        limit = None if self.per_word else MAX_WORDS
        for chunk in self._texts.to_batches(4096):
            for words, first in zip(
                chunk["words"].to_pylist(), chunk["first_text_words"].to_pylist(), strict=True
            ):
                texts = [words[:first][:limit], words[first:][:limit]] if self.is_pair else [words[:limit]]
                ids.append(np.array([numbers.setdefault(w, len(numbers)) for w in chain(*texts)], np.int32))
                lengths.append([len(text) for text in texts])
                truncated += len(ids[-1]) < len(words)
        return Words(list(numbers), ids, np.array(lengths), truncated)

    @cached_property
    def random_keys(self) -> list[str]:
        """The vocabulary as the random embedding sees it: cased only where BERT is."""
        return self.words.vocabulary if self.per_word else [word.lower() for word in self.words.vocabulary]
