"""Batches without padding: frozen vectors from a word table or an encoder, or wordpieces for fine-tuning."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Protocol

import numpy as np
import torch

from ...scoring import Array
from ..nn.batch import Batch, by_token_budget
from ..nn.memory import InParts, before_batch
from .cache import FeatureCache
from .circulant import CirculantRows
from .contextual import Encoder
from .pieces import Pieces

RESIDENT_BYTES = 768 << 20  # encoder features past this are read from the cache for every batch
_MOST_BATCH_PIECES = 32_768  # past this, a head's batch of long texts is taken in parts

EncodeBatches = Callable[[Iterable[list[Pieces]]], Iterator[list[Array]]]


class Embedder(Protocol):
    """A frozen model that gives each piece or word a vector in its context."""

    dimension: int

    @property
    def cache_name(self) -> str: ...

    def batches(self, examples: Sequence[Pieces]) -> list[Array]: ...

    def encode(self, batch: Sequence[Pieces]) -> list[Array]: ...


def encoded_batches(
    embedder: Embedder, examples: Sequence[Pieces], encode: EncodeBatches, advance: Callable[[float], None]
) -> Iterator[list[tuple[Pieces, Array]]]:
    """Each example with its vectors, a batch at a time."""
    batches = [[examples[at] for at in members] for members in embedder.batches(examples)]
    done, total = 0, sum(len(each.ids) for each in examples)
    for batch, vectors in zip(batches, encode(batches), strict=True):
        yield list(zip(batch, vectors, strict=True))
        done += sum(len(each.ids) for each in batch)
        advance(done / total)


def in_this_process(encode: Callable[[list[Pieces]], list[Array]]) -> EncodeBatches:
    in_parts = InParts()

    def encode_batch(batch: list[Pieces]) -> list[Array]:
        def work(parts: list[Array]) -> list[Array]:
            return [vectors for part in parts for vectors in encode([batch[at] for at in part])]

        return in_parts(np.arange(len(batch)), work)

    return partial(map, encode_batch)


class Features(ABC):
    dimension: int
    lengths: Array  # [examples, texts per example]

    def prepare(self, rows: Sequence[int], advance: Callable[[float], None]) -> None:
        """Does the slow work for these examples ahead of `batch`, reporting the share done."""
        return

    @abstractmethod
    def batch(self, rows: Array, device: torch.device) -> Batch: ...

    def portions(self, rows: Array) -> list[Array]:
        """A training batch, in parts that each fit in memory."""
        return [rows]


class FrozenFeatures(Features):
    @abstractmethod
    def vectors_of(self, rows: Array) -> tuple[Array, Array]:
        """Vectors at their stored precision, and each token's row among them."""

    def batch(self, rows: Array, device: torch.device) -> Batch:
        before_batch(device)
        vectors, tokens = self.vectors_of(rows)
        return Batch(torch.from_numpy(vectors).to(device).float(), tokens, self.lengths[rows].ravel())


class WordFeatures(FrozenFeatures):
    """One fixed vector per word."""

    def __init__(self, table: Array | CirculantRows, word_ids: Sequence[Array], lengths: Array) -> None:
        self._table = table
        self._word_ids = word_ids
        self.lengths = lengths
        self.dimension = table[np.zeros(1, np.int64)].shape[1]

    def vectors_of(self, rows: Array) -> tuple[Array, Array]:
        words = np.concatenate([self._word_ids[row] for row in rows])
        distinct, tokens = np.unique(words, return_inverse=True)
        return self._table[distinct], tokens


class ReadyFeatures(FrozenFeatures):
    """An encoder's vectors for some of the examples, with no encoder or cache behind them."""

    def __init__(self, by_row: Mapping[int, Array], lengths: Array) -> None:
        self._by_row, self.lengths = by_row, lengths
        self.dimension = next(iter(by_row.values())).shape[1]

    def vectors_of(self, rows: Array) -> tuple[Array, Array]:
        vectors = np.concatenate([self._by_row[row] for row in rows])
        return vectors, np.arange(len(vectors))


class EncoderFeatures(FrozenFeatures):
    """One vector per wordpiece or word in its context, encoded once."""

    def __init__(self, encoder: Embedder, pieces: Sequence[Pieces], cache: FeatureCache | None) -> None:
        self.encoder = encoder
        self.pieces = pieces
        self.dimension = encoder.dimension
        self._cache = cache
        self.encode_batches = in_this_process(encoder.encode)  # a cluster puts its own in its place
        self.lengths = np.array([each.lengths for each in pieces])
        self._keys = [each.key for each in pieces]
        self._prepared: set[bytes] = set()
        self._resident: dict[bytes, Array] = {}
        self._resident_bytes = 0
        if cache is not None:
            cache.hold(self._keys)

    def prepare(self, rows: Sequence[int], advance: Callable[[float], None]) -> None:
        new = {self._keys[row]: row for row in rows if self._keys[row] not in self._prepared}
        missing = [self.pieces[row] for row in new.values() if self._stored(row) is None]
        for batch in encoded_batches(self.encoder, missing, self.encode_batches, advance):
            self._store([(pieces.key, vectors) for pieces, vectors in batch])
        self._prepared.update(new)

    def vectors_of(self, rows: Array) -> tuple[Array, Array]:
        vectors = np.concatenate([*map(self._stored_or_encoded, rows)])
        return vectors, np.arange(len(vectors))

    def portions(self, rows: Array) -> list[Array]:
        sizes = self.lengths[rows].sum(1)
        if sizes.sum() <= _MOST_BATCH_PIECES:
            return [rows]
        return [rows[part] for part in by_token_budget(sizes, _MOST_BATCH_PIECES)]

    def _stored(self, row: int) -> Array | None:
        key = self._keys[row]
        vectors = self._resident.get(key)
        if vectors is None and self._cache is not None and (vectors := self._cache.get(key)) is not None:
            self._keep(key, vectors)
        return vectors

    def _stored_or_encoded(self, row: int) -> Array:
        if (vectors := self._stored(row)) is None:
            ((vectors,),) = self.encode_batches([[self.pieces[row]]])
            self._store([(self._keys[row], vectors)])
        return vectors

    def _store(self, entries: Sequence[tuple[bytes, Array]]) -> None:
        if self._cache is not None:
            self._cache.put(entries)
        for key, vectors in entries:
            self._keep(key, vectors)

    def _keep(self, key: bytes, vectors: Array) -> None:
        # First come, first kept: dev rows and small subsets arrive first, and are read the most.
        if self._resident_bytes + vectors.nbytes <= RESIDENT_BYTES:
            self._resident[key] = vectors
            self._resident_bytes += vectors.nbytes


class PieceFeatures(Features):
    """The wordpieces themselves: the encoder is part of the model."""

    def __init__(self, encoder: Encoder, pieces: Sequence[Pieces]) -> None:
        self.encoder, self.pieces, self.dimension = encoder, pieces, encoder.dimension
        self.lengths = np.array([[example.vectors] for example in pieces])

    def batch(self, rows: Array, device: torch.device) -> Batch:
        pieces = [self.pieces[row] for row in rows]
        return Batch(torch.empty(0), np.empty(0, np.int64), self.lengths[rows, 0], pieces)

    def portions(self, rows: Array) -> list[Array]:
        sizes = np.array([len(self.pieces[row].ids) for row in rows])
        return np.array_split(rows, min(len(rows), -(-sizes.sum() // self.encoder.batch_tokens)))


class TableFeatures(Features):
    """Each text's rows of a token table, which is part of the model. Only the `learning` rows may change."""

    def __init__(self, table: Array, ids: Sequence[Sequence[Array]], learning: Array) -> None:
        self.table, self.ids, self.learning, self.dimension = table, ids, learning, table.shape[1]
        self.lengths = np.array([[*map(len, texts)] for texts in ids])

    def batch(self, rows: Array, device: torch.device) -> Batch:
        tokens = np.concatenate([text for row in rows for text in self.ids[row]])
        return Batch(torch.empty(0), tokens, self.lengths[rows].ravel())
