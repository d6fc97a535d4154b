"""Encoder outputs on disk as fp16, keyed by content: one SQLite file per model revision."""

import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from ..errors import WorthitError
from ..scoring import Array
from ..store.feature_cache import cache_cap, connect, features_dir, lease, trim

_VERSION = 1  # raise it when the same key would be encoded differently
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SELECT = "SELECT crc, CAST(vectors AS BLOB) FROM features WHERE key = ?"  # damage can change a value's type
_HOLD = "INSERT INTO used VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET at = max(at, excluded.at)"
_TRIM_EVERY_BYTES = 32 << 20


def cache_file(revision: str) -> Path:
    return features_dir() / f"{revision}-v{_VERSION}.sqlite"


@contextmanager
def open_cache(revision: str, dimension: int) -> Iterator["FeatureCache"]:
    """The cap never drops the keys that it holds while it is open."""
    with lease() as stamp, closing(FeatureCache(cache_file(revision), dimension, stamp)) as cache:
        yield cache
    trim(cache_cap())  # not after a failure, since the study is then likely to be resumed


def cached_keys(revision: str, keys: Iterable[bytes]) -> set[bytes]:
    """Looks without making or changing anything."""
    address = f"{cache_file(revision).absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
        return {key for key in keys if db.execute("SELECT 1 FROM features WHERE key = ?", (key,)).fetchone()}
    return set()


class FeatureCache:
    def __init__(self, path: Path, dimension: int, stamp: int = 0) -> None:
        self._path, self._dimension, self._stamp = path, dimension, stamp
        self._held: Collection[bytes] = ()
        self._bytes_since_trim = 0
        with self._explained():
            try:
                self._db = connect(path)
            except sqlite3.DatabaseError as error:
                self._start_afresh_after(error)

    def hold(self, keys: Collection[bytes]) -> None:
        """Marks these entries as in use, whether or not they are stored yet."""
        self._held = sorted(set(keys))
        self._writing(self._stamp_held)
        trim(cache_cap())

    def _stamp_held(self) -> None:
        with self._db:
            self._db.executemany(_HOLD, ((key, self._stamp) for key in self._held))

    def _start_afresh_after(self, error: sqlite3.DatabaseError) -> None:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:  # the low byte is the main code
            raise error
        if hasattr(self, "_db"):
            self.close()
        self._path.unlink(missing_ok=True)
        self._db = connect(self._path)
        self._stamp_held()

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
        self._writing(lambda: self._insert(blobs))
        self._bytes_since_trim += sum(len(blob) for _, blob in blobs)
        if self._bytes_since_trim > _TRIM_EVERY_BYTES:
            self._bytes_since_trim = 0
            trim(cache_cap())

    def _writing(self, write: Callable[[], None]) -> None:
        with self._explained():
            try:
                write()
            except sqlite3.DatabaseError as error:
                self._start_afresh_after(error)
                write()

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
                "set WORTHIT_HOME to another disk, then resume; finished work is kept."
            ) from error
