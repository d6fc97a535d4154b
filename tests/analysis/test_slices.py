import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.slices import compare_halves, histogram, median_split

metric_values = st.lists(
    st.sampled_from([0, 0.25, 1, 2, 3, np.inf]) | st.floats(0, 50).map(lambda x: round(x, 6)), min_size=1
).map(lambda values: np.array(values, float))


@pytest.mark.parametrize(
    ("values", "high", "conditions"),
    [
        ([1, 2, 3, 4], [3, 4], ("≤ 2.5", "> 2.5")),
        ([0, 0, 0, 1], [1], ("≤ 0", "> 0")),
        ([0, 1, 1, 1], [1, 1, 1], ("< 1", "≥ 1")),
        ([1, 2, 3], [3], ("≤ 2", "> 2")),
        ([0.5, np.inf, np.inf], [np.inf, np.inf], ("< ∞", "= ∞")),
    ],
)
def test_median_split(values, high, conditions):
    values = np.array(values, float)
    split = median_split(values)
    assert values[split.is_high].tolist() == high
    assert (split.condition(False), split.condition(True)) == conditions


@settings(derandomize=True, deadline=None)
@given(metric_values)
def test_equal_values_never_straddle_and_only_a_constant_cannot_be_split(values):
    split = median_split(values)
    assert split.possible == (len(set(values)) > 1)
    if split.possible:
        assert values[~split.is_high].max() < values[split.is_high].min()


@settings(derandomize=True, deadline=None)
@given(metric_values.filter(lambda values: len(set(values)) > 1))
def test_the_histogram_puts_each_half_on_its_side_of_the_cut(values):
    split = median_split(values)
    bars, cut = histogram(values, split)
    assert sum(bar.count for bar in bars if bar.high) == split.n_high
    assert sum(bar.count for bar in bars if not bar.high) == split.n_low
    assert all(bar.start >= cut - 1e-9 if bar.high else bar.end <= cut + 1e-9 for bar in bars)


def halves(reference, other, size=200):
    """Each argument gives the misses on the low half and on the high half."""
    errors = {
        key: 100.0 * np.concatenate([np.arange(size) < count for count in misses])
        for key, misses in (("bert", reference), ("other", other))
    }
    return compare_halves(errors, "bert", np.arange(2 * size) >= size, np.arange(2 * size))


def test_abs_and_rel():
    errors, contrasts = halves((10, 20), (30, 80))
    found = contrasts["other"]
    assert [half.value for half in errors["other"]] == [15, 40]
    assert (found.gap_low.value, found.gap_high.value, found.abs.value, found.rel) == (10, 30, 20, 3)
    assert 10 < found.abs.low < 20 < found.abs.high < 30
    assert not found.rel_unstable


def test_rel_is_unstable_or_undefined_near_a_zero_gap():
    assert halves((10, 20), (11, 80))[1]["other"].rel_unstable
    assert halves((10, 20), (10, 80))[1]["other"].rel is None


def test_no_errors_at_all_still_give_an_interval():
    found = halves((0, 0), (0, 0), size=20)[1]["other"].abs
    assert found.low < -5 < 5 < found.high


def test_units_of_one_sentence_are_resampled_together():
    sentence = np.arange(1000) // 20
    errors = {"bert": np.zeros(1000), "other": 100.0 * (sentence % 3 == 0)}
    together, apart = (
        compare_halves(errors, "bert", sentence >= 25, bucket)[1]["other"].abs
        for bucket in (sentence, np.arange(1000))
    )
    assert together.high - together.low > 3 * (apart.high - apart.low)
