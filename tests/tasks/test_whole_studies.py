"""Token tags, several labels and answers each go from a file to a shipped model. A rule decides each toy dataset."""

import json
import random
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.metrics import f1_score

import core
from core.analysis.browse import default_view
from core.analysis.cards import build_cards
from core.analysis.report import decision_of
from core.dashboard.jobs.reviewing import corrected_arguments
from core.data.load import load_corpus
from core.data.options import ReadOptions
from core.shipping.serving.folders import run_folder
from core.shipping.serving.saved import open_model
from core.store.read import Study
from core.study import FULL
from core.training.request import build_request
from tests.pages import open_page, press, text

NOUNS = ["dog", "river", "teacher", "garden", "window", "doctor", "letter", "market", "horse", "island"]
VERBS = ["sees", "finds", "follows", "likes", "paints"]


def tagged_row(draw):
    nouns = draw.sample(NOUNS, draw.choice([2, 3]))
    return {
        "tokens": ["the", *nouns[1:], draw.choice(VERBS), "a", nouns[0]],
        "upos": ["DET", *["NOUN"] * len(nouns[1:]), "VERB", "DET", "NOUN"],
    }


def labelled_row(draw):
    topics = {"animal": ["dog", "horse"], "place": ["river", "market"], "person": ["teacher", "doctor"]}
    labels = draw.sample(sorted(topics), draw.choice([1, 1, 2]))
    words = [
        *(draw.choice(topics[label]) for label in labels),
        *draw.sample([*VERBS, "a", "the", "old", "new"], 3),
    ]
    return {"text": " ".join(draw.sample(words, len(words))), "labels": labels}


def asked_row(draw):
    nouns, name, year = (
        draw.sample(NOUNS, 4),
        draw.choice(["Ada Byron", "Ben", "Cleo"]),
        draw.randrange(1990, 2000),
    )
    facts = [
        f"{name} owns the {nouns[0]}.",
        f"The {nouns[1]} came in {year}.",
        "A {} sees a {}.".format(*nouns[2:]),
    ]
    question, answer = draw.choice(
        [(f"Who owns the {nouns[0]}?", name), (f"When did the {nouns[1]} come?", year)]
    )
    return {"question": question, "context": " ".join(draw.sample(facts, 3)), "answer": str(answer)}


@dataclass
class Toy:
    row: object
    task: str
    embeddings: list
    asked: tuple
    worded: str
    shipped: dict  # part of what each shipped model must print


TOYS = {
    "token tags": Toy(
        tagged_row,
        "tagging",
        ["tokens:bert", "random"],
        ("a horse finds the dog",),
        "a (DET); horse (NOUN); finds (VERB); the (DET); dog (NOUN)",
        {"tags": ["DET", "NOUN", "VERB", "DET", "NOUN"]},
    ),
    "several labels": Toy(
        labelled_row,
        "multilabel",
        ["probe:tfidf", "probe:majority", "tokens:bert", "majority"],
        ("the old doctor sees dog",),
        "animal; person",
        {"labels": ["animal", "person"]},
    ),
    "answers": Toy(
        asked_row,
        "qa",
        ["random", "finetuned", "overlap"],
        ("Who owns the dog?", "The horse came in 1994. Ada Byron owns the dog."),
        "Ada Byron",
        {"answer": "Ada Byron", "start": 24, "end": 33},
    ),
}


@pytest.fixture(scope="module", params=TOYS)
def trained(request, new_home, tiny_bert, brief_training):
    toy, home, draw = TOYS[request.param], new_home(), random.Random(0)
    file = home / "toy.jsonl"
    file.write_text("".join(json.dumps(toy.row(draw)) + "\n" for _ in range(150)))
    with brief_training(steps=80, checks=2, tuning_steps=80) as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        report = core.run(
            file, embeddings=[*toy.embeddings, "bert"], encoder=tiny_bert, fractions=[1], device="cpu"
        )
    return toy, file, report


def learners(report):
    return [
        rung.embedding for rung in report.ladder if rung.embedding not in ("majority", "overlap", "cascade")
    ]


def test_every_model_learns_the_rule_and_is_sliced(trained):
    toy, file, report = trained
    assert core.check(file).task == report.dataset.task == toy.task
    assert min(rung.score for rung in report.ladder if rung.embedding in (*learners(report), "cascade")) > 80
    assert report.recommendation.embedding in learners(report)
    assert {row.metric for row in report.slices} >= {"complexity", "ambiguity", "unseen"}


def test_a_stored_model_repeats_its_answers_and_reads_new_text(trained):
    toy, _, report = trained
    study = Study(report.path)
    for contender in study.manifest.trained:
        found = open_model(study, contender, "cpu").predict(study.examples(study.rows("test")))
        np.testing.assert_array_equal(found.values, study.predicted(study.runs_at(contender.key, FULL)[0]))
    (said,) = core.predict(report.path, [toy.asked], embeddings=learners(report), device="cpu")
    assert {answer.worded({}) for answer in said.answers.values()} == {toy.worded}


def test_shipped_folders_answer_alone(trained, tmp_path):
    toy, _, report = trained
    for key in learners(report):
        core.ship(report.path, tmp_path / key, model=key)
        asked = core.corpus.Example(toy.asked[0], text_b=(*toy.asked, None)[1])
        assert run_folder(tmp_path / key, [asked]).answers[0].items() >= toy.shipped.items()


def test_a_labelled_file_is_scored_and_can_stand_as_predictions(trained, tmp_path):
    _, file, report = trained
    fresh = core.api.predict_file(
        report.path, file, tmp_path / "out.csv", ["bert"], ReadOptions(), "cpu"
    ).fresh
    assert (fresh.rows + fresh.own_rows, fresh.scores["bert"].value > 80) == (150, True)
    core.export_study(report.path, tmp_path / "bare.zip", with_text=False)
    bare = core.compare(core.import_study(tmp_path / "bare.zip"), file, name="Own")
    scores = {point.embedding: point.score for point in bare.curves}
    assert scores == {point.embedding: point.score for point in report.curves} | {"own-own": 100}


def test_pages_open(trained, monkeypatch):
    _, file, report = trained
    monkeypatch.setenv("WORTHIT_HOME", str(file.parent))
    for page in ("verdict", "curves", "slices", "examples"):
        assert text(open_page(f"{page}?study={report.path.name}"))


def test_a_row_is_reviewed_and_dropped_and_the_others_come_back_as_they_were(trained, monkeypatch):
    _, file, report = trained
    monkeypatch.setenv("WORTHIT_HOME", str(file.parent))
    press(open_page(f"review?study={report.path.name}"), "Drop")
    given = Counter((each.texts, each.tags, each.answers) for each in load_corpus(file).examples)
    again = build_request(corrected_arguments(Study(report.path), "again")).corpus
    left = Counter((each.texts, each.tags, each.answers) for each in again.examples)
    assert ((given - left).total(), (left - given).total()) == (1, 0)
    assert {change.total.value for change in core.diff(report, report).changes} == {0}


def test_each_of_several_labels_has_its_own_gap(trained):
    toy, _, report = trained
    assert len(report.label_gaps) == (3 if toy.task == "multilabel" else 0)
    view = decision_of(report).pair_view
    for gap in report.label_gaps:
        own = slice(view.dataset.labels.index(gap.label), None, 3)
        ahead, behind = (
            100 * f1_score(view.gold("test").values[own], view.predicted(view.runs_at(key, FULL)[0])[own])
            for key in (report.verdict.contextual, report.verdict.cheap)
        )
        assert (gap.contextual_f1, gap.lead.value) == pytest.approx((ahead, ahead - behind))


def test_a_card_marks_what_its_answers_say(trained):
    toy, _, report = trained
    view = default_view(Study(report.path))
    for card in build_cards(view, view.everything[:10]):
        boxed = " ".join(card.words[at].text for at in card.box)
        if toy.task == "qa":
            assert boxed == card.gold
            for answer in card.answers:
                underlined = "".join(word.text for word in card.words if answer.contender in word.chosen_by)
                assert underlined == answer.text.replace(" ", "")
        else:
            assert (boxed in (*NOUNS, *VERBS, "a", "the")) == (toy.task == "tagging")
