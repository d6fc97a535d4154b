"""Your own model on the ladder: which rows count, what an unusable answer earns, and when it is recommended."""

import csv
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import core
from core import paths
from core.analysis.decision import Decision, Terms
from core.corpus import Example
from core.goal import Goal
from core.scoring import SCORES
from core.store.read import Study
from core.study import Dataset
from core.tasks import task_of
from core.training.given_answers import spelling_for


@pytest.fixture(scope="module")
def rows():
    with (paths.BUNDLED / "data" / "reviews.csv").open(encoding="utf-8", newline="") as file:
        return pd.DataFrame(csv.DictReader(file))[["text", "label"]][:400]


@pytest.fixture(scope="module")
def look(new_home, rows):
    home = new_home()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        core.run(rows, home / "study", preset="look", embeddings=["tfidf"], fractions=[1], device="cpu")
    return home / "study"


@pytest.fixture
def study(look, tmp_path):
    return shutil.copytree(look, tmp_path / "study")


def answering(rows, wrong):
    """Right, but for these rows."""
    flipped = rows["label"].map({"positive": "negative", "negative": "positive"})
    return pd.DataFrame({"text": rows["text"], "prediction": flipped.where(wrong, rows["label"])})


def own(report):
    return next(rung for rung in report.ladder if rung.method == "given")


def point(study, **goal):
    return Decision(Study(study), Terms(goal=Goal(**goal))).ladder.rungs["own-your-model"].point


def test_every_row_counts_and_an_unusable_answer_is_wrong(study, rows, tmp_path):
    answers = answering(rows, rows.index % 10 == 0)
    answers.loc[rows.index % 25 == 1, "prediction"] = ["unknown", "", "N/A", "I cannot tell, sorry"] * 4
    report = core.compare(study, answers)
    assert (own(report).rows_tested, own(report).score) == (400, pytest.approx(86))
    assert "16 rows are blank or not among the labels" in report.notes["own-your-model"][-1]
    assert (report.recommendation.embedding, report.ladder[-1].method) == ("tfidf", "given")
    assert (report.to_pandas("examples")["own-your-model"] == "").sum() == 16
    assert point(study, min_precision=80).answered == pytest.approx(96)
    caught = point(study, positive="positive", min_precision=70)
    truth, said = rows["label"] == "positive", answers["prediction"] == "positive"
    assert caught.recall == pytest.approx(100 * said[truth].mean())
    core.export_study(study, tmp_path / "study.zip", with_text=False)
    assert own(core.report(core.import_study(tmp_path / "study.zip"))) == own(report)


def test_a_sample_is_scored_on_its_own_rows(study, rows):
    report = core.compare(study, answering(rows, rows.index % 10 == 0)[:200], allow_missing=True)
    assert (own(report).rows_tested, own(report).score) == (200, pytest.approx(90))


def test_a_model_that_learned_the_training_rows_is_scored_on_the_test_rows(study, rows):
    tested = Study(study).texts("test")["text"].to_pylist()
    report = core.compare(study, answering(rows, rows["text"].isin(tested[::4])))
    assert (own(report).rows_tested, own(report).score) == (len(tested), pytest.approx(75, abs=1))


def test_with_a_time_it_is_recommended_or_beaten_and_never_shipped(study, rows, tmp_path):
    good = answering(rows, rows.index % 20 == 0)
    report = core.compare(study, good, name="Prompted", ms=800, price=0.5)
    advice = report.recommendation
    assert (advice.embedding, advice.shippable) == ("own-prompted", "tfidf")
    assert "cannot ship it" in advice.reason and "use TF-IDF" in advice.reason
    assert report.monthly_costs["own-prompted"] == 5000
    core.export_report(report, tmp_path / "report.html")
    assert "5,000 with Prompted" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert core.report(study, max_ms=100).recommendation.embedding == "tfidf"
    with pytest.raises(core.WorthitError, match=r"your own model.*tfidf"):
        core.ship(study, tmp_path / "model", model="own-prompted")
    beaten = core.compare(study, answering(rows, rows.index % 2 == 0), name="Prompted", ms=800).recommendation
    assert beaten.embedding == "tfidf" and "ahead of Prompted" in beaten.trade
    with pytest.raises(core.WorthitError, match="--price needs"):
        core.compare(study, good, price=1)


def test_an_estimator_scores_as_scikit_learn_finds_on_the_same_folds(study):
    pipeline, opened = make_pipeline(CountVectorizer(), MultinomialNB()), Study(study)
    folds = opened.folds
    texts, labels = [each.text for each in opened.examples(folds.rows)], opened.gold_of(folds.rows).values
    scores = cross_val_score(pipeline, texts, labels, cv=PredefinedSplit(folds.of_row))
    rung = own(core.compare(study, pipeline))
    assert rung.score == pytest.approx(100 * np.average(scores, weights=np.bincount(folds.of_row)))
    assert (rung.name, rung.rows_tested) == ("MultinomialNB", 400) and rung.median_ms and rung.disk_bytes
    assert not hasattr(pipeline[-1], "classes_")
    assert "TF-IDF" in core.compare(study, LogisticRegression()).notes["own-logisticregression"][0]
    with pytest.raises(core.WorthitError, match="Give a pipeline"):
        core.compare(study, GaussianNB())


def test_an_estimator_of_one_class_is_fitted_for_each_of_several_labels(rows, tmp_path):
    labels = [[label, "long" if len(text) > 50 else "short"] for text, label in rows.to_numpy()]
    table = pd.DataFrame({"text": rows["text"], "labels": labels})
    study = core.run(table, tmp_path / "study", preset="look", embeddings=["tfidf"], fractions=[1])
    report = core.compare(study, LogisticRegression())
    assert own(report).score > 50 and "for each label" in report.notes["own-logisticregression"][0]


def score_of(kind, target, labels, score, truth, said):
    fixed = {"name": "d", "title": "d", "rows": {}, "fingerprint": ""}
    task = task_of(Dataset(kind=kind, target=target, labels=labels, score=score, **fixed))
    gold = task.gold_of([truth])
    return SCORES[score](gold, task.from_given(said, spelling_for(task, [said]), gold, 0, 0))


@pytest.mark.parametrize(
    ("answer", "f1", "exact"),
    [
        ("Ada King", 100, 100),
        ("The ada king!", 100, 100),
        ("It was Ada King", 200 / 3, 0),
        ("no", 0, 0),
        ("", 0, 0),
    ],
)
def test_an_answer_in_its_own_words_gets_squads_scores(answer, f1, exact):
    passage = "Ada King ran home, and Bo did not."
    rows = Example("Who ran?", "Ada King", passage, answers=((0, 8),)), Example("Who ran?", answer, passage)
    found = [score_of("pair", "span", (), score, *rows) for score in ("answer_f1", "exact_match")]
    assert found == pytest.approx([f1, exact], abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "target", "score", "truth", "said", "expected"),
    [
        ("sentence", "labels", "exact_match", ("x",), ("x", "new"), 0),
        ("tagging", "token_tags", "accuracy", ("x", "y"), ("new", "y"), 50),
        ("sentence", "labels", "exact_match", (), ("",), 0),
        ("sentence", "labels", "micro_f1", ("x",), ("x", "new"), 200 / 3),
        ("sentence", "labels", "micro_f1", ("x", "y"), ("y", "new"), 50),
        ("sentence", "labels", "macro_f1", ("y",), ("y", "new"), 100),
        ("tagging", "tags", "entity_f1", ("B-x", "B-y"), ("B-new", "B-y"), 50),
        ("tagging", "tags", "entity_f1", ("B-x", "I-x"), ("B-x", "B-new"), 0),
        ("tagging", "tags", "entity_f1", ("O", "B-y"), ("B-new", "B-y"), 200 / 3),
    ],
)
def test_an_unknown_label_is_wrong_in_every_task(kind, target, score, truth, said, expected):
    rows = (Example("a b", tokens=("a", "b") * (kind == "tagging"), tags=tags) for tags in (truth, said))
    assert score_of(kind, target, ("x", "y"), score, *rows) == pytest.approx(expected)
