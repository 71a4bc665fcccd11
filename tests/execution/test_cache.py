import os

from sounds import run

from tongues.execution.cache import FeatureCache, cache_key


def test_a_value_is_computed_once_and_again_if_damaged(empty_cache):
    key = cache_key("a")
    assert FeatureCache().get(key, lambda: b"first") == b"first"
    assert FeatureCache().get(key, lambda: b"second") == b"first"
    (entry,) = empty_cache.rglob(key)
    entry.write_bytes(entry.read_bytes()[:-1])
    assert FeatureCache().get(key, lambda: b"third") == b"third"


def test_the_cap_drops_what_was_used_longest_ago(empty_cache, monkeypatch):
    monkeypatch.setenv("TONGUES_FEATURE_CACHE_GB", "0.0000105")
    cache = FeatureCache()
    for number in range(10):
        cache.get(cache_key(number), lambda: bytes(1000))
        os.utime(next(empty_cache.rglob(cache_key(number))), (number, number))
    cache.get(cache_key(0), bytes)
    cache.get(cache_key(10), lambda: bytes(1000))
    assert cache.size_bytes() <= 10_500
    assert [len(cache.get(cache_key(number), bytes)) for number in (0, 1, 10)] == [1000, 0, 1000]


def test_a_cache_that_cannot_be_written_only_warns(empty_cache, caplog):
    empty_cache.write_text("a file where the folder should be")
    assert FeatureCache().get(cache_key(1), lambda: b"value") == b"value"
    assert "without caching" in caplog.text


def test_the_command_clears_features_and_keeps_models(empty_cache):
    FeatureCache().get(cache_key(1), lambda: bytes(2_000_000))
    (empty_cache / "models").mkdir()
    assert run("cache")[1].startswith("2 MB of at most 5,000 MB")
    assert run("cache", "clear")[:2] == (0, "2 MB freed.\n")
    assert [path.name for path in empty_cache.iterdir()] == ["models"]
