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
        self.dimension = table[np.zeros(1, np.int64)].shape[1]
        self.lengths = lengths

    def vectors_of(self, rows: Array) -> tuple[Array, Array]:
        distinct, tokens = np.unique(
            np.concatenate([self._word_ids[row] for row in rows]), return_inverse=True
        )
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
        self._keys = [example.key for example in pieces]
        self._cache = cache
        if cache is not None:
            cache.hold(self._keys)
        self._in_parts = InParts()
        self._resident: dict[bytes, Array] = {}
        self._resident_bytes = 0
        self._prepared: set[bytes] = set()
        self.encode_batches: EncodeBatches | None = None  # set to have other machines do the encoding
        self.dimension = encoder.dimension
        self.lengths = np.array(
            [
                [p.vectors] if p.second_text is None else [p.second_text, p.vectors - p.second_text]
                for p in pieces
            ]
        )

    def prepare(self, rows: Sequence[int], advance: Callable[[float], None]) -> None:
        new = {self._keys[row]: row for row in rows if self._keys[row] not in self._prepared}
        missing = [row for row in new.values() if self._stored(row) is None]
        batches = [
            [missing[member] for member in members]
            for members in self.encoder.batches([self.pieces[row] for row in missing])
        ]
        encode = self.encode_batches or partial(map, self.encode_in_parts)
        done, total = 0, sum(len(self.pieces[row].ids) for row in missing)
        for batch, encoded in zip(
            batches, encode([self.pieces[row] for row in each] for each in batches), strict=True
        ):
            self._store(batch, encoded)
            done += sum(len(self.pieces[row].ids) for row in batch)
            advance(done / total)
        self._prepared.update(new)

    def vectors_of(self, rows: Array) -> tuple[Array, Array]:
        vectors = np.concatenate(
            [self._encode(row) if (v := self._stored(row)) is None else v for row in rows]
        )
        return vectors, np.arange(len(vectors))

    def portions(self, rows: Array) -> list[Array]:
        sizes = self.lengths[rows].sum(1)
        if sizes.sum() <= _MOST_BATCH_PIECES:
            return [rows]
        return [rows[part] for part in by_token_budget(sizes, _MOST_BATCH_PIECES)]

    def encode_in_parts(self, batch: Sequence[Pieces]) -> list[Array]:
        def encode(parts: list[Array]) -> list[Array]:
            return [vectors for part in parts for vectors in self.encoder.encode([batch[i] for i in part])]

        return self._in_parts(np.arange(len(batch)), encode)

    def _stored(self, row: int) -> Array | None:
        key = self._keys[row]
        vectors = self._resident.get(key)
        if vectors is None and self._cache is not None and (vectors := self._cache.get(key)) is not None:
            self._keep(key, vectors)
        return vectors

    def _encode(self, row: int) -> Array:
        batch = [self.pieces[row]]
        encoded = next(self.encode_batches([batch])) if self.encode_batches else self.encode_in_parts(batch)
        self._store([row], encoded)
        return encoded[0]

    def _store(self, rows: Sequence[int], encoded: Sequence[Array]) -> None:
        entries = [(self._keys[row], vectors) for row, vectors in zip(rows, encoded, strict=True)]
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
