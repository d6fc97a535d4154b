import json
from contextlib import closing

import numpy as np

from core.models.embeddings.cache import (
    DEFAULT_CAP,
    FeatureCache,
    cache_cap,
    cache_file,
    cache_size,
    clear_cache,
    features_dir,
    open_cache,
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
    with closing(FeatureCache(cache_file(revision), 100)) as cache:
        return sum(cache.get(key) is not None for key in keys(dataset))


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


def test_all_that_a_study_holds_stays_held_after_its_file_is_damaged():
    with open_cache("r", 100) as running:
        fill(running, "first")
        fill(running, "second")
        cache_file("r").write_bytes(b"junk" * MB)
        running.put((key, ENTRY) for key in keys("first") | keys("second"))
        clear_cache()
        assert (kept("first"), kept("second")) == (10, 10)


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
