"""Data that would make a verdict mislead. The rungs are TF-IDF and BERT-tiny's, which are quick."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import core
from core.data.load import load_corpus
from core.shipping.serving.footprints import Footprints
from core.store.costs import Footprint

REVIEWS = pd.DataFrame((each.text, each.label) for each in load_corpus("sample").train).set_axis(
    ["text", "label"], axis=1
)
GERMAN = {
    "gut": [
        "Das Essen war wirklich hervorragend",
        "Wir haben uns sehr wohl gefühlt",
        "Ich komme gerne wieder",
    ],
    "schlecht": [
        "Die Bedienung war leider unfreundlich",
        "Wir mussten viel zu lange warten",
        "Nie wieder dorthin",
    ],
}
PLACES = [
    "Berlin",
    "Hamburg",
    "München",
    "Köln",
    "Dresden",
    "Bremen",
    "Leipzig",
    "Stuttgart",
    "Nürnberg",
    "Kiel",
]
DAYS = ["am Montag", "gestern Abend", "letzte Woche", "mit der Familie", "zum Geburtstag"]

pytestmark = pytest.mark.slow


@pytest.fixture
def look_at(tmp_path, tiny_bert, monkeypatch):
    def time_it(footprints, rung):
        """Without a process for each."""
        cost = Footprint(median_ms=1 + (rung.depth or 0), disk_bytes=1)
        footprints._store(rung, SimpleNamespace(result=lambda: SimpleNamespace(footprint=cost)))

    monkeypatch.setattr(Footprints, "start", time_it)

    def look(rows, test=None, **more):
        for name, table in (("rows", rows), ("test", test)):
            if table is not None:
                table.to_csv(tmp_path / f"{name}.csv", index=False)
        report = core.run(
            tmp_path / "rows.csv",
            test=None if test is None else tmp_path / "test.csv",
            preset="look",
            embeddings=["tfidf", "bert"],
            encoder=tiny_bert,
            fractions=[1],
            device="cpu",
            **more,
        )
        return report, {finding.kind: finding for finding in report.verdict.findings}

    return look


def shuffled(rows):
    return rows.assign(label=np.random.default_rng(0).permutation(rows["label"]))


def assert_void(report):
    verdict = report.verdict
    assert (verdict.outcome, verdict.more_test_rows, report.break_even) == ("inconclusive", None, None)
    assert not report.recommendation.firm


def with_references(rows, first):
    return rows.assign(text=[f"{text} (ref {first + n})" for n, text in enumerate(rows["text"])])


def test_ordinary_data_has_no_finding(look_at):
    report, found = look_at(REVIEWS[:400])
    assert not found
    assert report.recommendation.embedding is not None


def test_near_copies_are_tested_together(look_at):
    report, found = look_at(with_references(pd.concat([shuffled(REVIEWS[:100])] * 4), 1000))
    assert max(rung.score for rung in report.ladder) < 70
    assert "400 rows hold only 100 distinct" in found["near_duplicates"].message


def test_near_copies_across_a_given_split_void_the_answer(look_at):
    rows = shuffled(REVIEWS[:260])
    report, found = look_at(with_references(rows[:200], 1000), with_references(rows[100:], 5000))
    assert "62% of the tested rows" in found["near_duplicates"].message
    assert_void(report)


@pytest.mark.parametrize("score", ["accuracy", "macro_f1", "f1"])
def test_random_labels_get_no_model_and_no_advice_to_label_more(look_at, score):
    report, found = look_at(shuffled(REVIEWS[:300]), score=score)
    assert "nothing_learned" in found
    assert (report.recommendation.embedding, report.recommendation.action) == (None, "Ship nothing")
    assert_void(report)
    shutil.rmtree(report.path / "look" / "runs" / "bert-2")  # as if it were still to come
    assert core.report(report.path).recommendation.action == "No recommendation yet"


def test_skewed_classes_are_scored_by_macro_f1_and_a_rare_one_voids_the_answer(look_at):
    by_label = REVIEWS.groupby("label")
    report, found = look_at(
        pd.concat([by_label.get_group("positive")[:490], by_label.get_group("negative")[:10]])
    )
    assert report.dataset.score == "macro_f1"
    assert "label_in_text" not in found
    assert "'negative' (10 rows)" in found["rare_class"].message
    assert_void(report)


@pytest.mark.parametrize("form", ["{text} {label}", "[{label}] {text}", "{text} code {number}"])
def test_a_label_in_the_text_is_named_and_does_not_void_the_answer(look_at, form):
    rows = REVIEWS[:200]
    texts = [
        form.format(text=text, label=label, number=int(label == "positive"))
        for text, label in rows.to_numpy()
    ]
    report, found = look_at(rows.assign(text=texts))
    assert ("'0'" if "number" in form else "'negative'") in found["label_in_text"].message
    assert not found["label_in_text"].voids
    assert report.recommendation.embedding is not None


def test_english_models_give_no_verdict_on_german(look_at):
    rows = [
        (f"{text}, als wir {day} in {place} waren.", label)
        for label, texts in GERMAN.items()
        for text in texts
        for day in DAYS
        for place in PLACES[:6]
    ]
    report, found = look_at(pd.DataFrame(rows, columns=["text", "label"]))
    assert "'de'" in found["language"].message
    assert "multilingual-minilm" in found["language"].message
    assert_void(report)


def test_giving_the_usual_answer_is_no_win_with_less_data():
    ratios = {row.embedding: row.sample_complexity_ratio for row in core.report("mrpc-untokenised").standings}
    assert set(ratios.values()) == {1}
