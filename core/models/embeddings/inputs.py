"""Annotated texts, in the forms that the embeddings read. There is a class for each level of task."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import ClassVar

import numpy as np
import pyarrow as pa

from ...scoring import Array
from ...shipping.runtime.passage import PASSAGE_WORD, within_limits
from ...tasks.base import Level, Task
from ...tasks.words import WordRule
from .pieces import Pieces, PieceSplitter

MAX_WORDS = 2048  # per text, for word tables outside tagging; it bounds a batch's memory
WINDOW = 2  # words to each side, which are all the context that static vectors get in tagging
_CHUNK = 4096

PieceIds = Callable[[list[str]], Sequence[Sequence[int]]]  # each text's rows of a table


@dataclass(frozen=True)
class Words:
    vocabulary: list[str]  # by first appearance, so training rows number their words whatever the test set is
    ids: list[Array]
    lengths: Array
    truncated_rows: int


class Inputs:
    """Rows that get one answer each."""

    needs_parser: ClassVar[bool] = True
    most_words: ClassVar[int | None] = MAX_WORDS

    def __init__(self, texts: pa.Table) -> None:
        self._texts = texts
        self.is_pair = texts["text_b"].null_count == 0

    @cached_property
    def columns(self) -> list[list[str]]:
        """The raw texts: one list, or a pair's two."""
        return [self._texts[name].to_pylist() for name in ("text", "text_b")[: 1 + self.is_pair]]

    @property
    def each_text(self) -> list[str]:
        """A pair's two in a row."""
        return [text for row in zip(*self.columns, strict=True) for text in row]

    def pieces(self, encoder: PieceSplitter) -> list[Pieces]:
        split: list[Pieces] = []
        for chunk in self._texts.to_batches(_CHUNK):
            second = chunk["text_b"].to_pylist() if self.is_pair else None
            split += encoder.split_texts(chunk["text"].to_pylist(), second)
        return split

    @cached_property
    def words(self) -> Words:
        """As written."""
        numbers: dict[str, int] = {}
        ids, lengths, truncated = [], [], 0
        for whole in self._split_rows():
            texts = [text[: self.most_words] for text in whole]
            ids.append(np.array([numbers.setdefault(w, len(numbers)) for w in chain(*texts)], np.int32))
            lengths.append([len(text) for text in texts])
            truncated += texts != whole
        return Words(list(numbers), ids, np.array(lengths), truncated)

    def _split_rows(self) -> Iterator[list[list[str]]]:
        for chunk in self._texts.to_batches(_CHUNK):
            for words, first in zip(
                chunk["words"].to_pylist(), chunk["first_text_words"].to_pylist(), strict=True
            ):
                yield [words[:first], words[first:]] if self.is_pair else [words]

    @property
    def random_keys(self) -> list[str]:
        """The vocabulary as the random embedding sees it: cased only where BERT is."""
        return [word.lower() for word in self.words.vocabulary]

    @property
    def word_rule(self) -> WordRule | None:
        """How a model must split typed text, where no parser does."""
        return None

    def piece_vectors(self, table: Array, ids: PieceIds) -> Iterator[Array]:
        """Of each text, from a table of wordpieces."""
        return (table[list(own[:MAX_WORDS])] for own in ids(self.each_text))

    def pooled(self, texts: Iterable[Array], has_context: bool = False) -> Array:
        """From each text's vectors, a pair's two in a row: a vector for each item."""
        pooled = np.array([_mean_and_max(vectors) for vectors in texts])
        return compared(pooled) if self.is_pair else pooled

    def pooling_name(self, has_context: bool = False) -> str:
        return "pooled"


class TokenInputs(Inputs):
    """Sentences whose words are those of their file, and get an answer each."""

    needs_parser = False
    most_words = None

    def pieces(self, encoder: PieceSplitter) -> list[Pieces]:
        chunks = self._texts.to_batches(_CHUNK)
        return [each for chunk in chunks for each in encoder.split_words(chunk["words"].to_pylist())]

    @property
    def random_keys(self) -> list[str]:
        return self.words.vocabulary

    @property
    def word_rule(self) -> WordRule:
        return WordRule.learn(self.words.vocabulary)

    def piece_vectors(self, table: Array, ids: PieceIds) -> Iterator[Array]:
        # The space marks a word's start for byte-level tokenizers, and is nothing to the others.
        pieces = ids([f" {word}" for word in self.words.vocabulary])
        of_word = np.array([table[list(own)].sum(0) / max(1, len(own)) for own in pieces])
        return (of_word[own] for own in self.words.ids)

    def pooled(self, texts: Iterable[Array], has_context: bool = False) -> Array:
        return np.concatenate([vectors if has_context else _in_windows(vectors) for vectors in texts])

    def pooling_name(self, has_context: bool = False) -> str:
        return "word by word" if has_context else "in a window"


class PassageInputs(Inputs):
    """An answer is a run of words, so they are split by a rule that needs no model, and no passage is cut."""

    most_words = None

    def _split_rows(self) -> Iterator[list[list[str]]]:
        return ([*map(PASSAGE_WORD.findall, texts)] for texts in zip(*self.columns, strict=True))

    def pieces(self, encoder: PieceSplitter) -> list[Pieces]:
        every = encoder.split_words([self.words.vocabulary])[0]
        assert every.word_starts is not None
        of_word, split = [each.tolist() for each in np.split(every.ids, every.word_starts[1:])], []
        for words, (asked, _) in zip(self.words.ids, self.words.lengths, strict=True):
            own = [of_word[word] for word in words]
            ids, sizes, kept = within_limits([own[:asked], own[asked:]], encoder.limit)
            split.append(Pieces(ids.astype(np.int32), kept, (sizes.cumsum() - sizes).astype(np.int32)))
        return split


INPUTS: dict[Level, type[Inputs]] = {"row": Inputs, "word": TokenInputs, "span": PassageInputs}


def inputs_for(task: Task, texts: pa.Table) -> Inputs:
    return INPUTS[task.level](texts)


def compared(vectors: Array) -> Array:
    """From each text's vector, a pair's two in a row: one for each pair."""
    u, v = vectors[0::2], vectors[1::2]
    return np.hstack([u, v, np.abs(u - v), u * v])


def _mean_and_max(vectors: Array) -> Array:
    if not len(vectors):
        return np.zeros(2 * vectors.shape[1], np.float32)
    return np.concatenate([vectors.mean(0), vectors.max(0)])


def _in_windows(vectors: Array) -> Array:
    padded = np.pad(vectors, ((WINDOW, WINDOW), (0, 0)))
    return np.hstack([padded[shift : shift + len(vectors)] for shift in range(2 * WINDOW + 1)])
