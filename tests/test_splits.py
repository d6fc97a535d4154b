"""Carving dev and test, and ordering the training rows into nested subsets."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.corpus import Corpus, Example, digest
from core.data.splits.copies import near_copies
from core.data.splits.making import make_splits, stratified_order
from core.errors import DataError
from core.study import DEFAULT_FRACTIONS, NO_FOLD, parse_fractions, subset_size


def rows(prefix="row", **counts):
    """With texts that are nothing like each other."""
    names = [(f"{prefix} {label} {n}", label) for label, count in counts.items() for n in range(count)]
    return [
        Example(
            digest(name).translate(str.maketrans("0123456789", "ghijklmno ")) + digest(name * 2)[:9], label
        )
        for name, label in names
    ]


def labels(examples):
    return Counter(example.label for example in examples)


def sentences(train, **given):
    return Corpus("reviews", "sentence", train, **given)


SKEWED = sentences(rows(a=700, b=250, c=50))


def test_carved_splits_partition_the_rows():
    splits = make_splits(SKEWED, seed=0)
    assert splits.dataset.rows == pytest.approx({"train": 700, "dev": 100, "test": 200}, abs=30)
    assert set(splits.dataset.carved) == {"dev", "test"}
    assert list(splits.examples) == ["train", "dev", "test"]
    texts = [example.text for part in splits.examples.values() for example in part]
    assert sorted(texts) == sorted(example.text for example in SKEWED.train)


def test_the_seed_decides_the_splits():
    first, again, other = (make_splits(SKEWED, seed) for seed in (3, 3, 4))
    assert first.examples == again.examples
    assert first.dataset.fingerprint != other.dataset.fingerprint
    shared = {e.text for e in first.examples["test"]} & {e.text for e in other.examples["test"]}
    assert len(shared) < 80  # independent draws share about 40 of 200


@pytest.mark.parametrize("seed", range(3))
def test_labels_order_and_new_rows_leave_every_other_row_in_its_fold(seed):
    def places(examples):
        splits = make_splits(sentences(examples), seed)
        stored = [(example.text, split) for split, own in splits.examples.items() for example in own]
        return {text: (split, fold) for (text, split), fold in zip(stored, splits.folds, strict=True)}

    before = places(SKEWED.train)
    relabelled = [replace(e, label="b") if n % 9 == 0 else e for n, e in enumerate(SKEWED.train)]
    assert before.items() <= places([*rows("new", a=40), *reversed(relabelled)]).items()
    assert all((split == "test") == (fold == 0) for split, fold in before.values())


def test_near_copies_share_a_fold_and_other_texts_do_not():
    originals = [e.text for e in SKEWED.train[:200]]
    changes = ("{} (ref {})", "RT {} ", "{}!!", "{} thx")
    copies = near_copies(
        [Example(change.format(t, n)) for n, t in enumerate(originals) for change in changes]
    ).reshape(-1, 4)
    assert (copies == copies[:, :1]).all(1).mean() > 0.97
    assert len(set(copies[:, 0])) == 200


def test_a_template_is_not_one_group():
    assert (
        len(set(near_copies([Example(f"this is the text with the number {n}") for n in range(100)]))) == 100
    )


@pytest.mark.parametrize("seed", range(3))
def test_identical_texts_stay_on_one_side(seed):
    originals = rows(a=40, b=40)
    shouted = [replace(e, text=e.text.upper().replace(" ", "  ")) for e in originals[::2]]
    relabelled = [replace(e, label="b") for e in originals[::3]]
    splits = make_splits(sentences(originals + shouted + relabelled), seed)
    sides = {(" ".join(e.text.lower().split()), side) for side, part in splits.examples.items() for e in part}
    assert len(sides) == len(originals)
    assert splits.dataset.rows["test"] == pytest.approx(0.2 * 147, abs=15)


def test_pairs_that_share_only_one_text_are_not_identical():
    pairs = [Example("the same premise", e.label, text_b=e.text) for e in rows(a=50, b=50)]
    assert make_splits(Corpus("nli", "pair", pairs), 0).groups.max() == 99


def test_given_splits_are_kept_as_they_are():
    dev, test = rows("dev", a=3, b=4), rows("test", a=5, b=1, z=1)
    splits = make_splits(sentences(rows(a=30, b=30), dev=dev, test=test), 0)
    assert (splits.examples["dev"], splits.examples["test"]) == (dev, test)
    assert (splits.dataset.rows["train"], splits.dataset.carved) == (60, ())
    assert splits.dataset.labels == ("a", "b", "z")


def test_only_the_missing_split_is_carved():
    test = rows("test", a=5, b=5)
    splits = make_splits(sentences(rows(a=50, b=50), test=test), 0)
    assert splits.examples["test"] == test
    assert (splits.dataset.carved, set(splits.folds[-10:])) == (("dev",), {NO_FOLD})


def test_each_subset_holds_every_class_in_proportion():
    train = make_splits(SKEWED, 0).examples["train"]
    sizes = [subset_size(len(train), fraction) for fraction in parse_fractions(DEFAULT_FRACTIONS)]
    for size in sizes:
        due = {label: count * size / len(train) for label, count in labels(train).items()}
        assert labels(train[:size]) == pytest.approx(due, abs=2)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=5), st.integers(0, 99))
def test_every_prefix_of_the_order_is_stratified(sizes, seed):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    order = stratified_order(strata, np.random.default_rng(seed))
    assert sorted(order) == list(range(len(strata)))
    assert sorted(strata[order[: len(sizes)]]) == list(range(len(sizes)))
    counts = np.eye(len(sizes))[strata[order]].cumsum(0)
    expected = np.outer(np.arange(1, len(strata) + 1), sizes) / len(strata)
    assert np.abs(counts - expected).max() <= len(sizes)


def test_max_train_keeps_a_prefix_and_the_same_held_out_rows():
    whole, capped = make_splits(SKEWED, 0), make_splits(SKEWED, 0, max_train=50)
    assert capped.examples == {**whole.examples, "train": whole.examples["train"][:50]}
    assert (capped.dataset.rows["train"], capped.dataset.capped_from) == (50, whole.dataset.rows["train"])
    assert capped.dataset.fingerprint != whole.dataset.fingerprint
    assert make_splits(SKEWED, 0, max_train=1000).dataset == whole.dataset


def test_regression_splits_cover_the_range_of_values():
    corpus = sentences([Example(f"row {n}", str(n)) for n in range(500)], target="number")
    splits = make_splits(corpus, 0)
    assert (splits.dataset.target, splits.dataset.score) == ("number", "pearson")
    per_fifth = np.bincount([int(example.label) // 100 for example in splits.examples["test"]])
    assert per_fifth == pytest.approx([20] * 5, abs=12)


def test_a_rare_entity_type_reaches_the_smallest_subset():
    tags = [("B-PER", "O")] * 80 + [("O", "O")] * 100 + [("B-PER", "B-LAW")] * 20
    examples = [Example(f"w {n}", tokens=("w", str(n)), tags=pair) for n, pair in enumerate(tags)]
    splits = make_splits(Corpus("ner", "tagging", examples, target="tags"), 0).examples
    assert {example.tags for example in splits["train"][:3]} == set(tags)


def test_the_fingerprint_sees_a_changed_label():
    train, test = rows(a=20, b=20), rows("test", a=2, b=2)
    changed = [replace(test[0], label="b"), *test[1:]]
    before, after = (make_splits(sentences(train, test=part), 0).dataset for part in (test, changed))
    assert before.fingerprint != after.fingerprint


@pytest.mark.parametrize(
    ("train", "score", "message"),
    [
        (rows(a=10, b=9), None, "19 training rows, too few"),
        (rows(a=30), None, "only one label, 'a'"),
        (rows(a=1, b=1) * 15, None, "too few distinct texts"),
        ([Example(f"text {n}", f"id{n}") for n in range(30)], None, "too few distinct texts"),
        (rows(a=10, b=10, c=10), "f1", "'f1' does not apply"),
    ],
)
def test_data_that_cannot_be_split_or_scored_is_refused(train, score, message):
    with pytest.raises(DataError, match=message):
        make_splits(sentences(train), 0, score=score)


def test_the_smallest_allowed_dataset_gets_all_three_splits():
    for seed in range(30):
        splits = make_splits(sentences(rows(a=10, b=10)), seed)
        assert min(splits.dataset.rows.values()) > 0 and len(set(splits.folds)) == 5
