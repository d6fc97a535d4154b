"""Encoder outputs on disk as fp16, keyed by content: one SQLite file per model revision."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..errors import WorthitError
from ..paths import cache_dir
from ..scoring import Array

_VERSION = 1  # raise it when the same key would be encoded differently
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SELECT = "SELECT crc, CAST(vectors AS BLOB) FROM features WHERE key = ?"  # damage can change a value's type


def cache_file(revision: str) -> Path:
    return cache_dir() / "features" / f"{revision}-v{_VERSION}.sqlite"


class FeatureCache:
    def __init__(self, path: Path, dimension: int) -> None:
        self._path = path
        self._dimension = dimension
        with self._explained():
            try:
                self._connect()
            except sqlite3.DatabaseError as error:
                self._start_afresh_after(error)

    def _connect(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(self._path, timeout=120)
        self._db.execute("PRAGMA page_size = 16384")
        self._db.execute(
            "CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, crc INTEGER, vectors BLOB)"
        )

    def _start_afresh_after(self, error: sqlite3.DatabaseError) -> None:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:  # the low byte is the main code
            raise error
        self.close()
        self._path.unlink(missing_ok=True)
        self._connect()

    def get(self, key: bytes) -> Array | None:
        """[vectors, dimension], or None for an entry that is absent or damaged."""
        with self._explained():
            try:
                row = self._db.execute(_SELECT, (key,)).fetchone()
            except sqlite3.DatabaseError as error:
                self._start_afresh_after(error)
                return None
        if row is None or not isinstance(row[1], bytes) or zlib.crc32(row[1]) != row[0]:
            return None
        return np.frombuffer(row[1], np.float16).reshape(-1, self._dimension)

    def put(self, entries: Iterable[tuple[bytes, Array]]) -> None:
        """Stores all of the entries or none."""
        blobs = [(key, vectors.tobytes()) for key, vectors in entries]
        with self._explained():
            try:
                self._insert(blobs)
            except sqlite3.DatabaseError as error:
                self._start_afresh_after(error)
                self._insert(blobs)

    def _insert(self, blobs: Iterable[tuple[bytes, bytes]]) -> None:
        with self._db:
            self._db.executemany(
                "INSERT OR REPLACE INTO features VALUES (?, ?, ?)", [(k, zlib.crc32(b), b) for k, b in blobs]
            )

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise WorthitError(
                f"Cannot use the feature cache {self._path}: {error}. Free some space, delete that file, or "
                "set WORTHIT_HOME to another disk, then repeat the command; finished work is kept."
            ) from error
