"""Splits by a group column or a time column."""

from datetime import date, timedelta

import pytest

from core.corpus import Corpus, Example
from core.data.dates import moments
from core.data.splits.making import make_splits
from core.errors import DataError

DAYS = [date(2024, 1, 1) + timedelta(n * 37 % 100) for n in range(100)]


def corpus_with(cells, labels="ab", **given):
    train = [
        Example(f"text {n}", labels[n % len(labels)], extra={"Key": str(cell)})
        for n, cell in enumerate(cells)
    ]
    return Corpus("reviews", "sentence", train, **given)


def keys(splits):
    return {split: {row.extra.get("Key") for row in rows} for split, rows in splits.examples.items()}


@pytest.mark.parametrize("seed", range(3))
def test_a_group_stays_on_one_side(seed):
    splits = make_splits(corpus_with(f"user {n // 5}" for n in range(200)), seed, group_by="key")
    counts = [len(found) for found in keys(splits).values()]
    assert [5 * count for count in counts] == list(splits.dataset.rows.values())
    assert len(set(zip(splits.groups, splits.folds, strict=True))) == sum(counts) == 40
    note = "Split by 'Key', with each group on one side: {} in train, {} in dev, {} in test."
    assert splits.dataset.note == note.format(*counts)


def test_three_large_groups_give_one_split_each():
    splits = make_splits(corpus_with(n // 50 for n in range(150)), 0, group_by="Key")
    assert splits.dataset.rows == {"train": 50, "dev": 50, "test": 50}


def test_groups_that_are_the_labels_are_refused():
    with pytest.raises(DataError, match="'Key' has 4 values, and no further group can be held out"):
        make_splits(corpus_with((n % 4 for n in range(100)), "abcd"), 0, group_by="Key")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y 09:30",
        "%d.%m.%Y",
        "%b %d, %Y",
        "%B %dth, %Y",
        "%a %b %d 22:19:45 PDT %Y",
        "%d. %m. %Y",
        "%Y%m%d",
    ],
)
def test_the_latest_rows_are_test_and_those_before_them_dev(form):
    splits = make_splits(corpus_with(day.strftime(form) for day in DAYS), 0, time_by="Key")
    cells = [day.strftime(form) for day in sorted(DAYS)]
    assert keys(splits) == {"train": {*cells[:70]}, "dev": {*cells[70:80]}, "test": {*cells[80:]}}
    assert splits.dataset.note.endswith(f"dev from {cells[70]}, test from {cells[80]}.")


def test_a_moment_is_not_cut_in_two_and_undated_rows_stay_in_train():
    splits = make_splits(corpus_with([""] * 4 + [2020 + n // 24 for n in range(96)]), 0, time_by="Key")
    assert keys(splits) == {"train": {"", "2020", "2021"}, "dev": {"2022"}, "test": {"2023"}}
    assert splits.dataset.note.endswith("4 rows without a date stayed in train.")


def test_a_given_test_set_is_kept_and_a_late_label_is_reported():
    test = [Example("kept", "a")]
    splits = make_splits(corpus_with(range(100), "ab" * 48 + "cccc", test=test), 0, time_by="Key")
    assert splits.examples["test"] == test
    assert keys(splits)["dev"] == {str(n) for n in range(90, 100)}
    assert splits.dataset.warnings == (
        "The dev set has 1 label absent from train, which no model can predict: 'c'.",
    )


def test_zones_and_clocks_count():
    cells = [
        "2024-03-01T12:00:00+09:00",
        "1 Mar 2024 4:30 AM",
        "2024/03/01 05:00",
        "2024-03-01 06:00:00 UTC",
        "Fri Mar 01 2024 08:00:00 GMT+0100",
    ]
    found = moments(cells)
    assert [(found[cell] - found[cells[0]]) / 3600 for cell in cells] == [0, 1.5, 2, 3, 4]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "02/01/2024"], "'01/02/2024' could be day first or month first"),
        (["24/01/13", "13/01/24"], "could be day first or year first"),
        (["13/01/2024", "01/13/2024"], "is not a date, or is written unlike the others"),
        (["2024-01-01", "soon"], "--time-by 'Key' has no sure order: 'soon' is not a date"),
        (["March 3rd", "April 1st"], "is not a date"),
        (["2024-01-01"], "has 1 distinct time"),
        ([""], "is an empty column"),
    ],
)
def test_dates_that_give_no_sure_order_are_refused(cells, message):
    with pytest.raises(DataError, match=message):
        make_splits(corpus_with(cells * 50), 0, time_by="Key")


def test_options_that_cannot_apply_are_refused():
    corpus, held_out = corpus_with(range(50)), [Example("x", "a")]
    with pytest.raises(DataError, match=r"--group-by 'user' is not a column .* Use one of: 'Key'"):
        make_splits(corpus, 0, group_by="user")
    with pytest.raises(DataError, match="Drop --group-by or --time-by"):
        make_splits(corpus, 0, group_by="Key", time_by="Key")
    with pytest.raises(DataError, match="--time-by has nothing to split"):
        make_splits(corpus_with(range(50), dev=held_out, test=held_out), 0, time_by="Key")


def test_tagged_sentences_follow_their_document(read):
    lines = [f"d{n // 4},{n},Ada{n},B-PER\nd{n // 4},{n},ran,O" for n in range(40)]
    splits = make_splits(read("\n".join(["doc,sentence_id,word,tag", *lines])), 0, group_by="doc")
    assert sum(len({row.extra["doc"] for row in rows}) for rows in splits.examples.values()) == 10
