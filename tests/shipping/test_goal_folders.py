"""An operating point, and the cascade, from the request to the folder."""

import json
import runpy
import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import core
from core import paths
from core.analysis.decision import Decision, Terms
from core.analysis.switching import switch
from core.api import predict_file
from core.corpus import Example
from core.scoring import SCORES
from core.shipping.delivery import folder, parts
from core.shipping.serving import live
from core.store.costs import Footprint
from core.store.read import Study
from tests.pages import open_page, press, text

pytestmark = pytest.mark.slow

_TOPICS = {
    "books": "book novel author chapter",
    "hotels": "room bed lobby suite",
    "apps": "phone login screen sync",
}


def messages(count, seed):
    """Most words are noise. Out-of-scope rows have only those."""
    rng, noise = np.random.default_rng(seed), ["".join(each) for each in product("bdfgkm", "aeiou", "lnrst")]
    every = " ".join(_TOPICS.values()).split()
    for label in rng.choice([*_TOPICS, "other"], count, p=[0.4, 0.3, 0.2, 0.1]).tolist():
        own = (
            [*rng.choice(_TOPICS[label].split(), 2), *rng.choice(every, rng.integers(4))]
            if label in _TOPICS
            else []
        )
        yield " ".join([*own, *rng.choice(noise, 5)]), label


@pytest.fixture(scope="module")
def router(new_home, write_csv):
    home = new_home()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        data = write_csv(home / "rows.csv", ("text", "label"), *messages(600, 0))
        options = {"preset": "look", "embeddings": ["tfidf"], "fractions": [1], "device": "cpu"}
        core.run(data, home / "study", min_precision=93, out_of_scope="other", **options)
    return home / "study"


def shipped(study, folder, texts, **options):
    core.ship(study, folder, **options)
    answers = runpy.run_path(str(folder / "predict.py"))["Model"]().predict_batch(texts)
    return (
        answers,
        json.loads((folder / "model.json").read_bytes()),
        (folder / "README.md").read_text("utf-8"),
    )


def test_a_router_abstains_and_refuses_as_its_study_says(router, write_csv, tmp_path):
    report, (texts, labels) = core.report(router), zip(*messages(1500, 1), strict=True)
    (rung,) = report.ladder
    assert (report.verdict.score, rung.score) == ("answered", pytest.approx(rung.point.answered))
    answers, _, card = shipped(router, tmp_path / "model", texts)
    given, labels = np.array([each["label"] or "" for each in answers]), np.array(labels)
    assert "other" not in given and all(each["guess"] for each in answers if each["label"] is None)
    assert 100 * (given != "").mean() == pytest.approx(rung.score, abs=7)
    assert (given == labels)[given != ""].mean() >= 0.93 and (given == "")[labels == "other"].mean() > 0.8
    assert "`label` is null" in card and "are out of scope, and like your examples" in card

    fresh = write_csv(tmp_path / "fresh.csv", ("text", "label"), *zip(texts, labels, strict=True))
    found = core.evaluate(tmp_path / "model", fresh)
    assert found.passed and found.score.value == pytest.approx(100 * (given != "").mean())
    asked = predict_file(router, fresh, None, ["tfidf"], core.ReadOptions(), "cpu").fresh
    assert asked.scores["tfidf"].value == pytest.approx(found.score.value)
    assert asked.targets["tfidf"][0].found.value == pytest.approx(found.targets[0].found.value)


def test_the_playground_says_where_the_recommended_model_abstains(router):
    shutil.copytree(router, paths.studies_dir() / "router")
    answers = {"room bed lobby suite": "says hotels.", "bal dem fin gor kus": "abstains."}
    for typed, said in answers.items():
        page = press(open_page(f"playground?study=router&text={typed}"), "Ask the models")
        assert f"At your operating point, the recommended TF-IDF {said}" in text(page)


def test_a_tested_row_gets_the_ruling_that_was_scored(router):
    decision = Decision(Study(router), Terms())
    own, view = decision.ladder.operations("tfidf")[0], decision.ladder.views["tfidf"]
    found = [live.as_recommended(decision, {"tfidf": None}, None, row)[0] for row in view.rows("test")]
    assert 100 * np.mean([each.label is not None for each in found]) == pytest.approx(own.point.answered)


def test_a_class_is_caught_at_its_precision(router, tmp_path):
    goal, (texts, labels) = {"positive": "apps", "min_precision": 88}, zip(*messages(1500, 1), strict=True)
    report = core.report(router, **goal)
    answers, settings, card = shipped(router, tmp_path, texts, **goal)
    given, wanted = np.array([each["label"] == "apps" for each in answers]), np.array(labels) == "apps"
    assert settings["rule"]["positive_from"] == report.ladder[0].point.threshold
    assert wanted[given].mean() >= 0.88 and None not in [each["label"] for each in answers]
    assert 100 * given[wanted].mean() == pytest.approx(report.ladder[0].score, abs=10)
    assert "The interval is for the threshold that ships" in card
    assert "Recall at 88% precision" in card and report.precision_curves[0].average_precision > 80


def test_a_target_out_of_reach_ships_nothing_and_names_the_best(router, tmp_path):
    advice = core.report(router, positive="apps", min_precision=99.5).recommendation
    assert advice.embedding is None and advice.action == "No model is shown to reach 99.5% precision"
    for model in (None, "tfidf"):
        with pytest.raises(core.WorthitError, match=r"At best, .* catches .* precision \(at least"):
            core.ship(router, tmp_path / "model", model=model, positive="apps", min_precision=99.5)
    assert not (tmp_path / "model").exists()


def test_a_plain_score_lifts_the_target(router):
    report = core.report(router, score="accuracy")
    assert report.goal.min_precision is None and report.ladder[0].point.refused > 80
    assert core.report(router).goal.min_precision == 93


def test_the_cascade_hands_on_what_the_cheap_model_is_unsure_of(look, reviews, monkeypatch, tmp_path):
    monkeypatch.setattr(parts, "try_int8", lambda *_: None)
    for module in ("core.analysis.cascade", "core.shipping.delivery.parts"):
        monkeypatch.setattr(f"{module}.handing_on", halfway)
    texts, keys = (
        [each for each, _ in reviews[300:360]],
        Decision(Study(look), Terms()).ladder.parts("cascade"),
    )
    answers, settings, card = shipped(look, tmp_path, texts, model="middle-way")
    assert settings["card"]["embeddings"] == [*keys]
    program, alone = runpy.run_path(str(tmp_path / "predict.py"))["Model"], []
    for threshold in (0, 2):
        settings["stages"][0]["hands_on_below"] = threshold
        (tmp_path / "model.json").write_text(json.dumps(settings))
        alone.append(program().predict_batch(texts))
    kept = [own == first for own, first in zip(answers, alone[0], strict=True)]
    assert 10 < sum(kept) < 50 and answers == [alone[not own][row] for row, own in enumerate(kept)]
    asked = core.predict(look, texts, embeddings=["cascade"], device="cpu")
    asked = [each.answers["cascade"] for each in asked]
    assert [each.label for each in asked] == [each["label"] for each in answers]
    assert [each.confidence for each in asked] == pytest.approx(
        [each["confidence"] for each in answers], abs=0.02
    )
    decision = Decision(Study(look), Terms())
    decision.recommendation = replace(decision.recommendation, embedding="cascade")
    models = {key: live.LiveModel(Study(look), key, "cpu") for key in keys}
    ruled = [live.as_recommended(decision, models, Example(each), None) for each in texts]
    assert [(answer.label, not handed_on) for answer, handed_on in ruled] == [
        (each["label"], own) for each, own in zip(answers, kept, strict=True)
    ]
    monkeypatch.setattr(live, "Decision", lambda *_: decision)
    assert "cascade" in core.predict(look, texts[:1], device="cpu")[0].answers
    assert "on average" in card and "at p95" in card
    assert "had not seen them.\n- The second model answered" in card  # "of those rows"


def test_a_cascade_over_the_budget_teaches_the_ladder_its_second_models_time(look, monkeypatch, tmp_path):
    study = shutil.copytree(look, tmp_path / "study")
    monkeypatch.setattr(parts, "try_int8", lambda *_: None)
    monkeypatch.setattr(folder, "_cost", lambda *_: Footprint(median_ms=900, disk_bytes=1))
    for module in ("core.analysis.cascade", "core.shipping.delivery.parts"):
        monkeypatch.setattr(f"{module}.handing_on", halfway)
    own = Decision(Study(study), Terms()).ladder.rungs["cascade"]
    with pytest.raises(core.WorthitError, match=r"takes 900 ms, over your 500 ms.* fits"):
        core.ship(study, tmp_path / "model", model="cascade", max_ms=500)
    second = Decision(Study(study), Terms()).ladder.rungs[own.parts[1]]
    assert second.median_ms * own.handed_on == pytest.approx(900, rel=0.01)


def halfway(tested, first, second, most_share):
    answers = first.values, second.values
    return switch(SCORES["accuracy"], tested.gold, tested.folds, first.confidence, answers, lambda _: 10)
