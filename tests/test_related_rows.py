"""Rows that belong together: hidden groups, drift, pairs in either order, and large families of copies."""

import csv
import random
import string
from dataclasses import replace
from datetime import date, timedelta

import pytest

import core
from core.analysis.findings import related_rows
from core.corpus import Corpus, Example
from core.dashboard.jobs.reviewing import corrected_arguments
from core.data.splits.making import make_splits
from core.errors import StudyError
from core.store.read import Study

QUICK = {"embeddings": ["probe:tfidf"], "fractions": ["1"]}
_LETTERS = random.Random(0)
WORDS = ["".join(_LETTERS.choices(string.ascii_lowercase, k=6)) for _ in range(3000)]


def filler(rng, words=6):
    return " ".join(rng.choices(WORDS[1000:], k=words))


def signed(column="author", spelt="writer {}".format, rows=300):
    """Each of 30 authors signs with a word of their own and keeps to one label. Nothing else tells the label."""
    rng = random.Random(1)
    return [
        Example(f"{filler(rng)} {WORDS[n % 30]}", "ab"[n % 2], extra={column: spelt(n % 30)})
        for n in range(rows)
    ]


def dated(drifts, spelt=lambda n: str(date(2024, 1, 1) + timedelta(n // 4)), column="sent"):
    """Two words tell the label, and two others take their place in the last fifth where it drifts."""
    rng = random.Random(2)
    return [
        Example(
            f"{filler(rng)} {WORDS[n % 2 + 2 * (drifts and n >= 240)]}", "ab"[n % 2], extra={column: spelt(n)}
        )
        for n in range(300)
    ]


def splits_of(rows, kind="sentence", seed=0, auto_split=True, **given):
    return make_splits(Corpus("rows", kind, rows, **given), seed, auto_split=auto_split)


def with_column(rows, column, cell):
    return [replace(row, extra={column: str(cell(n)), **row.extra}) for n, row in enumerate(rows)]


def folds_by(splits, key):
    found, stored = {}, (row for rows in splits.examples.values() for row in rows)
    for row, fold in zip(stored, splits.folds, strict=True):
        found.setdefault(key(row), set()).add(fold)
    return found


def saved(folder, rows):
    with (file := folder / "rows.csv").open("w", newline="") as target:
        header = ["text", "label", *rows[0].extra]
        csv.writer(target).writerows([header, *([row.text, row.label, *row.extra.values()] for row in rows)])
    return file


@pytest.mark.parametrize("spelt", ["writer {}".format, WORDS.__getitem__, str, lambda n: f"w{n}" * (n > 5)])
def test_a_hidden_group_is_held_out(spelt):
    rows = with_column(with_column(signed(spelt=spelt), "shop", lambda n: n // 15), "id", str)
    splits = splits_of(rows)
    related = splits.dataset.related
    assert (related.column, related.drifts) == ("author", False)
    assert related.mixed > 80 and related.apart < 60
    assert all(
        len(folds) == 1 for name, folds in folds_by(splits, lambda row: row.extra["author"]).items() if name
    )


def test_no_seed_or_order_of_rows_changes_what_is_found():
    assert splits_of(signed()).dataset.related == splits_of(signed()[::-1], seed=5).dataset.related


@pytest.mark.parametrize(
    ("kind", "target", "changed"),
    [
        ("pair", "class", lambda row: replace(row, text_b=row.text[:13])),
        ("sentence", "number", lambda row: replace(row, label=str(WORDS.index(row.text.split()[-1])))),
        ("sentence", "labels", lambda row: replace(row, label="", tags=(row.label, "c"))),
        (
            "tagging",
            "tags",
            lambda row: replace(row, label="", tokens=tuple(row.text.split()), tags=("O",) * 6 + ("B-PER",)),
        ),
    ],
)
def test_every_task_finds_its_group(kind, target, changed):
    assert splits_of(list(map(changed, signed())), kind, target=target).dataset.related.column == "author"


def test_a_big_file_is_sampled_by_whole_groups(monkeypatch):
    monkeypatch.setattr("core.data.splits.related._MOST_ROWS", 200)
    rng = random.Random(3)
    rows = [
        Example(f"{filler(rng, 2)} {WORDS[n // 4]}", "ab"[n // 4 % 2], extra={"doc": str(n // 4)})
        for n in range(4000)
    ]
    assert splits_of(rows).dataset.related.column == "doc"


@pytest.mark.parametrize(
    "rows",
    [
        signed("sub_category"),
        signed("fineLabel"),
        [
            replace(row, text=f"{row.text} about {WORDS[n % 29 + 30]}")
            for n, row in enumerate(signed("Column 3", lambda n: f"about_{WORDS[n + 30]}"))
        ],
        with_column(
            [replace(row, label=row.extra["author"], extra={}) for row in signed()], "desk", lambda n: n % 15
        ),
        signed("genre", lambda n: str(n % 5)),
        with_column(dated(False), "shop", lambda n: n * 7 % 25),
        dated(False, str, "id"),
        dated(True, str, "reply_time"),
        sorted(dated(False), key=lambda row: row.text),
        with_column(sorted(dated(False), key=lambda row: row.label), "year", lambda n: 2000 + n // 50),
    ],
    ids=[
        "finer",
        "fine",
        "unnamed",
        "coarser",
        "few",
        "random",
        "ids",
        "durations",
        "steady",
        "gathered by class",
    ],
)
def test_other_columns_leave_the_splits_as_they_are(rows):
    assert splits_of(rows).dataset == splits_of(rows, auto_split=False).dataset


@pytest.mark.parametrize(
    "rows",
    [
        dated(True),
        dated(True, lambda n: str(1_700_000_000 + n), "created_at"),
        dated(True, lambda n: f"{date(2024, 1, 1) + timedelta(n):%d/%m/%Y}" if n % 50 else "N/A"),
    ],
)
def test_the_latest_rows_are_the_test_where_they_drift(rows):
    splits = splits_of(rows)
    assert splits.dataset.related.drifts and splits.dataset.related.apart < 70
    assert set(map(id, splits.examples["test"])) <= set(map(id, rows[235:]))


def test_given_test_rows_are_kept_and_their_share_of_known_groups_is_said():
    rows = signed(rows=340)
    splits = splits_of(rows[:300], test=rows[300:])
    assert splits.examples["test"] == rows[300:]
    assert "100% share theirs with train" in related_rows(splits.dataset)


def test_a_pair_and_its_reverse_share_a_fold():
    rng = random.Random(4)
    pairs = [Example(filler(rng), "ab"[n % 2], filler(rng)) for n in range(60)]
    splits = splits_of([*pairs, *(Example(f"{row.text_b}!", row.label, row.text) for row in pairs)], "pair")
    folds = folds_by(splits, lambda row: frozenset(text.rstrip("!") for text in row.texts))
    assert [len(each) for each in folds.values()] == [1] * 60


def variants(messages, labels):
    rng = random.Random(5)
    texts = [filler(rng, 12) for _ in range(messages)]
    return [
        Example(f"{text} ref {n}", labels[at % len(labels)])
        for at, text in enumerate(texts)
        for n in range(20)
    ]


def test_a_large_family_shares_a_fold():
    folds = folds_by(splits_of(variants(8, "ab")), lambda row: row.text[:20])
    assert [len(each) for each in folds.values()] == [1] * 8


def test_a_template_whose_rows_differ_in_label_is_no_family():
    rows = [replace(row, label="ab"[n % 2]) for n, row in enumerate(variants(8, "a"))]
    assert len(set(splits_of(rows).copies)) == len(rows)


@pytest.mark.slow
@pytest.mark.parametrize(("messages", "labels"), [(8, "ab"), (8, "abcdefgh"), (2, "ab")])
def test_too_few_families_void_the_answer(tmp_path, no_arcs, messages, labels):
    report = core.run(saved(tmp_path, variants(messages, labels)), tmp_path / "study", **QUICK)
    first = report.verdict.findings[0]
    assert (first.kind, first.voids) == ("few_families", True)
    assert f"near copies of {messages} texts" in first.message


@pytest.mark.slow
def test_a_study_says_what_it_found_and_its_next_version_keeps_to_it(tmp_path, no_arcs, cli):
    file, out = saved(tmp_path, signed()), tmp_path / "study"
    report = core.run(file, out, **QUICK)
    related = Study(out).dataset.related
    assert report.ladder[0].score < 70
    said = " ".join(cli("report", out).stdout.split())
    assert (
        f"scored {related.mixed:.1f} with the rows mixed, and {related.apart:.1f} with each 'author'" in said
    )
    assert corrected_arguments(Study(out), "next").group_by == "author"
    assert core.run(file, out, **QUICK).ladder == report.ladder
    with pytest.raises(StudyError, match="other splits"):
        core.run(file, out, auto_split=False, **QUICK)

    off = tmp_path / "off"
    cli("run", file, "--out", off, "--no-auto-split", "--embeddings", "probe:tfidf", "--fractions", "1")
    assert core.report(off).ladder[0].score > 90
    assert not corrected_arguments(Study(off), "next").auto_split


@pytest.mark.slow
def test_a_study_from_before_groups_were_found_resumes_with_its_splits(
    tmp_path, no_arcs, monkeypatch, caplog
):
    file, out = saved(tmp_path, signed()), tmp_path / "study"
    with monkeypatch.context() as patch:
        patch.setattr("core.data.splits.making.find_related", lambda *given: [])
        before = core.run(file, out, **QUICK)
    texts = Study(out).all_texts
    assert core.run(file, out, **QUICK).ladder == before.ladder
    assert Study(out).all_texts == texts
    assert "keeps its splits, which ignore 'author'" in caplog.text
