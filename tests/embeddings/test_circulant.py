"""The random embedding against scipy.linalg.circulant."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg

from core.models.embeddings.circulant import CirculantRows, scale_for
from core.shipping.runtime.random_table import random_block
from core.store.migrations import listed_rows, word_list


def row_numbers(vocabulary, words):
    """As a model with a list of words has them."""
    _, row_of = listed_rows(word_list(SimpleNamespace(revision="circulant-seed0"), vocabulary))
    return np.array([*map(row_of, words)])


def vectors(vocabulary, words, seed=0):
    return CirculantRows(seed, row_numbers(vocabulary, words), 1.0)[np.arange(len(words))]


@pytest.mark.parametrize("dimension", [1, 7, 800])
def test_rows_are_those_of_stacked_circulant_blocks(dimension):
    blocks = [random_block(5, number, dimension) for number in range(3)]
    matrix = np.vstack([linalg.circulant(c) @ np.diag(r) for c, r in blocks])
    rows = np.random.default_rng(0).permutation(len(matrix))
    table = CirculantRows(5, rows, 0.25, dimension)
    positions = np.array([0, 0, *range(len(rows))])
    for _ in range(2):  # reading rows must not change them
        assert_array_equal(table[positions], 0.25 * matrix[rows[positions]])
    assert table[positions].dtype == np.float32


def test_c_is_gaussian_and_r_is_a_fair_sign():
    c, r = random_block(0, 0, 20_000)
    assert (c.mean(), c.std(), (np.abs(c) < 1).mean()) == pytest.approx((0, 1, 0.683), abs=0.02)
    assert set(r) == {-1, 1}
    assert r.mean() == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("words", [1, 800, 1700])
def test_the_rows_get_the_wanted_rms_norm(words):
    rows = np.arange(words)
    table = CirculantRows(3, rows, scale_for(3, words, rms_norm=6.5))[rows]
    assert_allclose(np.linalg.norm(table.astype(float)) / np.sqrt(words), 6.5, rtol=1e-6)


def test_a_new_word_has_a_stable_row_of_its_own():
    vocabulary = ["the", "phone"]
    words = [*vocabulary, *(f"nouveauté{n}" for n in range(200))]
    table = vectors(vocabulary, words)
    unit = table / np.linalg.norm(table, axis=1, keepdims=True)
    assert np.abs(unit @ unit.T - np.eye(len(words))).max() < 0.25
    assert_array_equal(vectors(vocabulary, [words[9], "phone"]), table[[9, 1]])
    assert_array_equal(vectors(["another", "study"], [words[9]]), table[[9]])
    assert not np.array_equal(vectors(vocabulary, [words[9]], seed=1), table[[9]])


def test_rows_are_the_same_in_every_process_and_release():
    # A saved model keeps only the seed, so other numbers here would silently ruin it.
    assert row_numbers(["a", "b"], ["b", "unseen"]).tolist() == [1, 4623226130676201331]
    expected = [[-1.38712, 1.11762], [-0.09662, 0.09696]]
    assert_allclose(vectors(["a", "b"], ["b", "unseen"])[:, :2], expected, atol=1e-5)


def test_memory_is_a_few_numbers_per_word():
    rows = np.arange(80_000)
    tracemalloc.start()
    try:
        CirculantRows(0, rows, 1.0)[rows[:32]]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 100 * len(rows)  # a full table takes 3,200 bytes per word
