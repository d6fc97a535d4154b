"""The size of the feature cache, and keeping it under its cap. embeddings/cache.py reads and writes the entries.

A study takes a lease when it starts, then stamps its keys with that time. Whatever was stamped since the
oldest live lease is never dropped.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import WorthitError
from ..paths import cache_dir, data_dir, require_writable
from .atomic import staged

DEFAULT_CAP = 20 * 10**9
_STAMP = "coalesce((SELECT at FROM used WHERE used.key = features.key), 0)"
_BYTES_PER_DELETE = 32 << 20  # bounds the journal, and how long other processes wait


def features_dir() -> Path:
    return cache_dir() / "features"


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
    trim(size)


def clear_cache() -> None:
    """Drops every feature, but for those of studies that are training now."""
    require_writable("clear the cache")
    trim(0)


def connect(file: Path) -> sqlite3.Connection:
    file.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(file, timeout=120)
    try:
        db.execute("PRAGMA page_size = 16384")
        db.execute("PRAGMA auto_vacuum = FULL")  # so that deleting entries shrinks the file
        db.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, crc INTEGER, vectors BLOB)")
        db.execute("CREATE TABLE IF NOT EXISTS used (key BLOB PRIMARY KEY, at INTEGER) WITHOUT ROWID")
    except sqlite3.Error:
        db.close()
        raise
    return db


@contextmanager
def lease() -> Iterator[int]:
    """Yields the stamp for the holder's keys. The system ends the lease of a process that dies."""
    with _guard():
        stamp = time.time_ns()
        held = FileLock(features_dir() / f"{stamp}.lease")
        held.acquire()
    try:
        yield stamp
    finally:
        held.release()


def trim(cap: int) -> None:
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
        with closing(connect(file)) as db:
            return [stamp for (stamp,) in db.execute(f"SELECT DISTINCT {_STAMP} FROM features")]
    except sqlite3.Error:
        return [0]


def _drop(file: Path, stamp: int, cap: int, may_unlink: bool) -> None:
    with closing(connect(file)) as db:
        entries = db.execute(
            f"SELECT key, length(vectors) FROM features WHERE {_STAMP} = ?", (stamp,)
        ).fetchall()
        while entries and (excess := cache_size() - _free_bytes(db) - cap) > 0:
            keys, freed = [], 0
            while entries and freed < min(excess, _BYTES_PER_DELETE):
                key, size = entries.pop()
                keys.append((key,))
                freed += size or 0
            with db:
                db.executemany("DELETE FROM features WHERE key = ?", keys)
                db.executemany("DELETE FROM used WHERE key = ?", keys)
        if _free_bytes(db):  # a file that was made without auto_vacuum
            db.execute("VACUUM")
        empty = db.execute("SELECT 1 FROM features LIMIT 1").fetchone() is None
    if empty and may_unlink:
        file.unlink()


def _free_bytes(db: sqlite3.Connection) -> int:
    return int(
        db.execute(
            "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        ).fetchone()[0]
    )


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
    try:
        with FileLock(features_dir() / ".lock"):
            yield
    except OSError as error:
        raise WorthitError(
            f"Cannot use the feature cache {features_dir()}: {error.strerror}. "
            "Free some space, or set WORTHIT_HOME to another disk."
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
