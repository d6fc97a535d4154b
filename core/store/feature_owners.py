"""Which datasets' texts the feature cache's vectors come from, so that they can go with the last study of them."""

import sqlite3
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from typing import Any

from ..errors import StudyError
from ..paths import features_dir

TABLE = "CREATE TABLE IF NOT EXISTS owners (key BLOB, owner TEXT, PRIMARY KEY (key, owner)) WITHOUT ROWID"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_FORGET = """
    DELETE FROM {table} WHERE key NOT IN (SELECT key FROM owners WHERE owner IN (SELECT owner FROM kept))
    AND (
        :owner IS NULL
        OR key IN (SELECT key FROM owners WHERE owner || '+' GLOB :owner || '+*')
        OR key NOT IN (SELECT key FROM owners)
    )"""


def owner_of(manifest: Mapping[str, Any]) -> str:
    """The fingerprints of a study's dataset and of its added rows, which outlast its name and place."""
    files = filter(None, map(manifest.get, ("dataset", "extra", "unlabelled")))
    return "+".join(file["fingerprint"] for file in files)


def claim(db: sqlite3.Connection, owner: str, keys: Iterable[bytes]) -> None:
    db.executemany("INSERT OR IGNORE INTO owners VALUES (?, ?)", ((key, owner) for key in keys))


def forget_features(owner: str | None, kept: Collection[str]) -> None:
    """Erases a dataset's vectors, its added rows', and those that name no owner, unless one in `kept` has them too.

    With None, for a study that is too damaged to say, only those of `kept` stay.
    """
    for file in features_dir().glob("*.sqlite"):
        try:
            with closing(sqlite3.connect(file, timeout=120)) as db, db:
                db.execute("PRAGMA secure_delete = ON")
                db.execute(TABLE)
                db.execute("CREATE TEMP TABLE kept (owner TEXT)")
                db.executemany("INSERT INTO kept VALUES (?)", ((each,) for each in kept))
                for table in ("features", "used", "owners"):
                    db.execute(_FORGET.format(table=table), {"owner": owner})
        except sqlite3.Error as error:
            if is_damage(error):
                file.unlink(missing_ok=True)
            else:
                fix = "Run `worthit cache --clear`."
                raise StudyError(
                    f"The study is gone, but its vectors are still cached: {error}.", fix
                ) from error


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED  # the low byte is the main code
