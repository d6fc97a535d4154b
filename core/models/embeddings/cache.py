"""Encoder outputs on disk as fp16, keyed by content: one SQLite file per model revision, all under one cap.

A study takes a lease when it starts, then stamps its keys with that time. The cap drops the oldest stamps first,
and never one since the oldest live lease. diskcache has no such leases, and no checksums.
"""

import sqlite3
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np
from filelock import FileLock, Timeout

from ...errors import WorthitError
from ...paths import data_dir, features_dir, require_writable
from ...scoring import Array
from ...store import feature_owners
from ...store.atomic import staged

T = TypeVar("T")
DEFAULT_CAP = 20 * 10**9
_VERSION = 2  # raise it when the same key would be encoded differently
_SELECT = "SELECT crc, CAST(vectors AS BLOB) FROM features WHERE key = ?"  # damage can change a value's type
_HOLD = "INSERT INTO used VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET at = max(at, excluded.at)"
_STAMP = "coalesce((SELECT at FROM used WHERE used.key = features.key), 0)"
_TRIM_EVERY_BYTES = 32 << 20
_BYTES_PER_DELETE = 32 << 20  # bounds the journal, and how long other processes wait


def cache_file(revision: str) -> Path:
    return features_dir() / f"{revision}-v{_VERSION}.sqlite"


@contextmanager
def open_cache(revision: str, dimension: int, owner: str = "") -> Iterator["FeatureCache"]:
    """The cap never drops the keys that it holds while it is open. `owner` is their dataset's fingerprint."""
    with _lease() as stamp, closing(FeatureCache(cache_file(revision), dimension, stamp, owner)) as cache:
        yield cache
    _trim(cache_cap())  # not after a failure, since the study is then likely to be resumed


class FeatureCache:
    def __init__(self, path: Path, dimension: int, stamp: int = 0, owner: str = "") -> None:
        self._path, self._dimension, self._stamp, self._owner = path, dimension, stamp, owner
        self._held: set[bytes] = set()
        self._bytes_since_trim = 0
        self._db: sqlite3.Connection | None = None
        self._transact(lambda db: None)

    def hold(self, keys: Collection[bytes]) -> None:
        """Marks these entries as in use, whether or not they are stored yet."""
        self._held.update(keys)
        self._transact(lambda db: self._stamp_as_used(db, keys))
        _trim(cache_cap())

    def get(self, key: bytes) -> Array | None:
        """[vectors, dimension], or None for an entry that is absent or damaged."""
        row = self._transact(lambda db: db.execute(_SELECT, (key,)).fetchone())
        if row is None or not isinstance(row[1], bytes) or zlib.crc32(row[1]) != row[0]:
            return None
        return np.frombuffer(row[1], np.float16).reshape(-1, self._dimension)

    def put(self, entries: Iterable[tuple[bytes, Array]]) -> None:
        """Stores all of the entries or none."""
        rows = [(key, zlib.crc32(blob := vectors.tobytes()), blob) for key, vectors in entries]
        self._transact(lambda db: db.executemany("INSERT OR REPLACE INTO features VALUES (?, ?, ?)", rows))
        self._bytes_since_trim += sum(len(blob) for _, _, blob in rows)
        if self._bytes_since_trim > _TRIM_EVERY_BYTES:
            self._bytes_since_trim = 0
            _trim(cache_cap())

    def close(self) -> None:
        if self._db is not None:
            self._db.close()

    def _stamp_as_used(self, db: sqlite3.Connection, keys: Collection[bytes]) -> None:
        db.executemany(_HOLD, ((key, self._stamp) for key in sorted(keys)))
        if self._owner:
            feature_owners.claim(db, self._owner, sorted(keys))

    def _transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """A damaged file is started afresh."""
        with _explained():
            try:
                self._db = self._db or _connect(self._path)
                with self._db:
                    return work(self._db)
            except sqlite3.DatabaseError as error:
                if not feature_owners.is_damage(error):
                    raise
            self.close()
            self._path.unlink(missing_ok=True)
            self._db = _connect(self._path)
            with self._db:
                self._stamp_as_used(self._db, self._held)
                return work(self._db)


def cache_size() -> int:
    return sum(map(_size, _files()))


def cache_cap() -> int:
    try:
        return max(0, int(_cap_file().read_text()))
    except (OSError, ValueError):
        return DEFAULT_CAP


def set_cache_cap(size: int) -> None:
    """In bytes. It takes effect at once."""
    require_writable("change the cache's cap")
    if size < 0:
        raise WorthitError(f"A cache cap of {size:,} bytes is below zero. Give 0 or more.")
    with staged(_cap_file()) as file:
        file.write_text(str(int(size)))
    _trim(size)


def clear_cache() -> None:
    """Drops every feature, but for those of studies that are training now."""
    require_writable("clear the cache")
    _trim(0)


def _connect(file: Path) -> sqlite3.Connection:
    file.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(file, timeout=120)
    try:
        db.execute("PRAGMA page_size = 16384")
        db.execute("PRAGMA auto_vacuum = FULL")  # so that deleting entries shrinks the file
        db.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, crc INTEGER, vectors BLOB)")
        db.execute("CREATE TABLE IF NOT EXISTS used (key BLOB PRIMARY KEY, at INTEGER) WITHOUT ROWID")
        db.execute(feature_owners.TABLE)
    except sqlite3.Error:
        db.close()
        raise
    return db


@contextmanager
def _lease() -> Iterator[int]:
    """Yields the stamp for the holder's keys. The system ends the lease of a process that dies."""
    with _guard():
        stamp = time.time_ns()
        held = FileLock(features_dir() / f"{stamp}.lease")
        held.acquire()
    try:
        yield stamp
    finally:
        held.release()


def _trim(cap: int) -> None:
    """Drops the least recently used entries until the cache fits, or only leased ones are left."""
    if cache_size() <= cap:
        return
    with _guard():
        leased_from = _oldest_lease()
        if cap == 0 and leased_from is None:
            for file in features_dir().glob("*.sqlite*"):
                file.unlink()
            return
        ages = sorted((stamp, file) for file in _files() for stamp in _stamps(file))
        for stamp, file in ages:
            if cache_size() <= cap or (leased_from is not None and stamp >= leased_from):
                break
            try:
                _drop(file, stamp, cap, may_unlink=leased_from is None)
            except sqlite3.Error:
                # It is damaged, or the disk has no room for a journal. Only removing all of it helps.
                if leased_from is None:
                    file.unlink(missing_ok=True)


def _stamps(file: Path) -> list[int]:
    try:
        with closing(_connect(file)) as db:
            return [stamp for (stamp,) in db.execute(f"SELECT DISTINCT {_STAMP} FROM features")]
    except sqlite3.Error:
        return [0]


def _drop(file: Path, stamp: int, cap: int, may_unlink: bool) -> None:
    with closing(_connect(file)) as db:
        entries = db.execute(
            f"SELECT key, length(vectors) FROM features WHERE {_STAMP} = ?", (stamp,)
        ).fetchall()
        while entries and (excess := cache_size() - cap) > 0:
            keys, freed = [], 0
            while entries and freed < min(excess, _BYTES_PER_DELETE):
                key, size = entries.pop()
                keys.append((key,))
                freed += size or 0
            with db:
                for table in ("features", "used", "owners"):
                    db.executemany(f"DELETE FROM {table} WHERE key = ?", keys)
        empty = db.execute("SELECT 1 FROM features LIMIT 1").fetchone() is None
    if empty and may_unlink:
        file.unlink()


def _oldest_lease() -> int | None:
    live = []
    for file in features_dir().glob("[0-9]*.lease"):
        try:
            FileLock(file, timeout=0).acquire().lock.release()
            file.unlink(missing_ok=True)
        except Timeout:
            live.append(int(file.stem))
    return min(live, default=None)


@contextmanager
def _guard() -> Iterator[None]:
    with _explained(), FileLock(features_dir() / ".lock"):
        yield


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise WorthitError(
            f"Cannot use the feature cache {features_dir()}: {error}.",
            "Free some space, delete that folder, or set WORTHIT_HOME to another disk. Finished work is kept.",
        ) from error


def _files() -> list[Path]:
    return list(features_dir().glob("*.sqlite"))


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0


def _cap_file() -> Path:
    return data_dir() / "cache-cap"
