import json
import sqlite3
from contextlib import closing

import numpy as np

from core.embeddings.cache import cache_file, cached_keys, open_cache
from core.store.feature_cache import (
    DEFAULT_CAP,
    cache_cap,
    cache_size,
    clear_cache,
    features_dir,
    set_cache_cap,
)

MB = 10**6
ENTRY = np.ones((500, 100), np.float16)  # 100 kB


def keys(dataset):
    return {f"{dataset}{number}".encode() for number in range(10)}


def fill(cache, dataset):
    cache.hold(keys(dataset))
    cache.put((key, ENTRY) for key in keys(dataset) if cache.get(key) is None)


def use(dataset, revision="r"):
    with open_cache(revision, 100) as cache:
        fill(cache, dataset)


def kept(dataset, revision="r"):
    return len(cached_keys(revision, keys(dataset)))


def test_the_cap_drops_the_least_recently_used_across_models():
    assert (cache_size(), cache_cap()) == (0, DEFAULT_CAP)
    use("a")
    use("b", "other")
    use("c")
    use("a")
    assert 3 * MB < cache_size() < 3.5 * MB
    set_cache_cap(int(1.7 * MB))
    assert 1.4 * MB < cache_size() <= cache_cap() == 1.7 * MB
    assert (kept("a"), kept("b", "other")) == (10, 0)
    assert 3 <= kept("c") <= 6


def test_a_running_study_keeps_its_features_whatever_the_cap():
    use("old")
    use("shared")
    with open_cache("r", 100) as running:
        fill(running, "shared")
        fill(running, "new")
        set_cache_cap(MB // 2)
        clear_cache()
        assert (kept("old"), kept("shared"), kept("new")) == (0, 10, 10)
        assert np.array_equal(running.get(b"new3"), ENTRY)
    assert cache_size() <= MB // 2


def test_a_file_without_stamps_shrinks_too():
    features_dir().mkdir()
    with closing(sqlite3.connect(cache_file("r"))) as db, db:
        db.execute("CREATE TABLE features (key BLOB PRIMARY KEY, crc INTEGER, vectors BLOB)")
        db.executemany(
            "INSERT INTO features VALUES (?, 0, ?)", [(key, ENTRY.tobytes()) for key in keys("old")]
        )
    use("new")
    set_cache_cap(int(1.5 * MB))
    assert cache_size() <= 1.5 * MB
    assert (kept("new"), kept("old")) == (10, 4)


def test_a_damaged_file_is_dropped_before_sound_entries():
    use("a")
    cache_file("broken").write_bytes(b"junk" * MB)
    set_cache_cap(2 * MB)
    assert (kept("a"), cache_file("broken").exists()) == (10, False)


def test_the_command_shows_caps_and_clears(cli):
    use("a")
    shown = json.loads(cli("cache", "--cap", "1.5GB", "--json").stdout)
    assert shown == {"path": str(features_dir()), "size": cache_file("r").stat().st_size, "cap": 1500 * MB}
    assert "not a size with a unit" in cli("cache", "--cap", "5").stderr
    assert cli("cache", "--clear").stdout.startswith("0 bytes of features, capped at 1.5 GB")
