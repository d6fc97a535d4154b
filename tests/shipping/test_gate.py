"""Scoring shipped folders on a labelled file."""

import json
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import core
from core.analysis.drift import drift, profile_of
from core.corpus import Example
from core.errors import WorthitError
from core.shipping.serving.shipped import open_shipped


@pytest.fixture(scope="module")
def place(new_home, reviews, write_csv):
    """`better` learned from true labels, and `worse` from labels of which 90% were drawn at random."""
    home, draw = new_home(), random.Random(0)
    labels = sorted({label for _, label in reviews})
    noisy = [(text, draw.choice(labels) if draw.random() < 0.9 else label) for text, label in reviews[:200]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        patch.setenv("WORTHIT_COSTS", "0")
        for name, rows in (("better", reviews[:600]), ("worse", noisy)):
            data, study = (
                write_csv(home / f"{name}.csv", ("remark", "verdict"), *rows),
                home / f"{name}-study",
            )
            core.run(data, study, preset="look", embeddings=["tfidf"], fractions=[1], device="cpu")
            core.ship(study, home / name, model="tfidf")
    write_csv(home / "fresh.csv", ("text", "label"), *reviews[1000:])
    return home


def test_the_better_model_passes_against_the_worse_and_not_the_other_way(place, cli):
    better, worse, fresh = place / "better", place / "worse", place / "fresh.csv"
    assert core.evaluate(better, fresh, against=worse).against.lead.low > 0
    failed = cli("evaluate", worse, fresh, "--against", better, "--json")
    found = json.loads(failed.stdout)
    assert (failed.returncode, found["passed"], found["rows"]) == (1, False, 600)
    assert all(each["lead"]["value"] < 0 for each in found["classes"])
    with pytest.raises(WorthitError, match="is a study"):
        core.evaluate(place / "better-study", fresh)


def test_the_score_is_that_of_the_folders_own_answers(place, reviews, ask):
    texts, labels = zip(*reviews[1000:], strict=True)
    given = [each["label"] for each in ask(place / "better", "\n".join(texts).encode())]
    found = core.evaluate(place / "better", place / "fresh.csv", score="macro_f1")
    assert found.score.value == pytest.approx(100 * f1_score(labels, given, average="macro"))
    assert [each.measure for each in found.drift if not each.differs] == [
        "length",
        "unseen_words",
        "confidence",
    ]
    under = core.evaluate(
        place / "better", place / "fresh.csv", score="macro_f1", min_score=found.score.value + 0.01
    )
    assert not under.passed


def test_the_rows_that_it_learned_from_get_a_warning_and_fresh_ones_none(place):
    learned, fresh = (core.evaluate(place / "better", place / name) for name in ("better.csv", "fresh.csv"))
    assert "far above its card" in learned.warnings[0] and not fresh.warnings
    (warning,) = core.evaluate(place / "worse", place / "better.csv", against=place / "better").warnings[:1]
    assert f"{place / 'better'} is far above its card" in warning


def test_predict_scores_only_rows_that_no_model_learned_from(place, cli, reviews, write_csv, tmp_path):
    mixed = write_csv(tmp_path / "mixed.csv", ("text", "label"), *reviews[500:700])
    printed = cli("predict", place / "better-study", mixed, "--out", tmp_path / "out.csv").stdout
    assert "on the 100 rows" in printed and "Did not score 100 rows" in printed
    assert "TF-IDF (recommended): " in printed


def test_it_needs_no_torch(place):
    code = "import sys, core; core.evaluate(*sys.argv[1:]); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, place / "better", place / "fresh.csv"], check=True)


def test_the_training_files_columns_are_read_and_a_share_is_no_score(place):
    table = pd.read_csv(place / "fresh.csv").set_axis(["remark", "verdict"], axis=1).assign(label="x")
    assert core.evaluate(place / "better", table).label_column == "'verdict'"
    with pytest.raises(WorthitError, match="For 90%, give 90"):
        core.evaluate(place / "better", table, min_score=0.9)


@pytest.fixture
def scripted(tmp_path):
    """Writes a folder, as the first release laid it out, that looks its answers up by the first text or word."""

    def write(name, step, answers, about=None, **settings):
        (folder := tmp_path / name).mkdir()
        stages = [{"steps": [{"name": step, "settings": settings}]}]
        shape = {"reads_pairs": step == "BestSpan", "splitter": step == "Tags", "stages": stages}
        (folder / "model.json").write_text(json.dumps(shape | (about or {})))
        (folder / "predict.py").write_text(
            "class Model:\n    def predict(self, row):\n"
            f"        return {{'confidence': 0.9}} | {answers!r}[row if isinstance(row, str) else row[0]]\n"
        )
        return folder

    return write


def classes(**given):
    return {text: {"label": label} for text, label in given.items()}


def test_unknown_labels_count_and_an_unreadable_row_shifts_nothing(scripted, tmp_path):
    model = scripted("m", "Classes", classes(one="a", two="b", three="a", four="b"), labels=["a", "b"])
    (file := tmp_path / "a.csv").write_text("text,label\none,A\n,b\ntwo,b\nfive,N/A\nthree,new\nfour,b\n")
    found = core.evaluate(model, file)
    assert (found.rows, found.score.value, found.unknown_labels) == (4, 75, {"new": 1})
    assert "line 3" in found.warnings[0] and "1 row" in found.warnings[1]
    assert [(each.label, each.recall.value) for each in found.classes] == [("a", 100), ("b", 100), ("new", 0)]
    assert all(each.recall.high - each.recall.low > 50 for each in found.classes)
    file.write_text("text,label\none,x\ntwo,y\n")
    with pytest.raises(WorthitError, match="None of the labels"):
        core.evaluate(model, file)


@pytest.mark.parametrize(("right", "warned"), [(88, []), (60, ["it is 90% sure on average, and 60% right."])])
def test_a_confidence_that_does_not_hold_is_said(scripted, write_csv, tmp_path, right, warned):
    model = scripted("m", "Classes", classes(**{f"row{n}": "a" for n in range(100)}), labels=["a", "b"])
    rows = [(f"row{n}", "ab"[n >= right]) for n in range(100)]
    found = core.evaluate(model, write_csv(tmp_path / "a.csv", ("text", "label"), *rows))
    assert [each.partition(": ")[2] for each in found.warnings] == warned


def test_an_abstention_is_a_miss_and_no_class(scripted, write_csv, tmp_path):
    model = scripted("m", "Classes", classes(one="a", two=None, three=None, four="b"), labels=["a", "b"])
    rows = [("one", "a"), ("two", "a"), ("three", "other"), ("four", "b")]
    found = core.evaluate(model, write_csv(tmp_path / "a.csv", ("text", "label"), *rows), score="macro_f1")
    assert found.score.value == pytest.approx(100 * (2 / 3 + 1 + 0) / 3)
    assert tuple(vars(found.abstentions).values()) == (50, 100, 100)


def test_a_refusal_is_right_for_what_is_out_of_scope(scripted, write_csv, tmp_path):
    card = {"score": dict.fromkeys(("value", "low", "high"), 0), "goal": {"out_of_scope": "oos"}}
    model = scripted(
        "m", "Classes", classes(one="a", two=None, three=None), {"card": card}, labels=["a", "b", "oos"]
    )
    file = write_csv(tmp_path / "a.csv", ("text", "label"), ("one", "a"), ("two", "b"), ("three", "oos"))
    found = core.evaluate(model, file)
    assert (found.score.value, found.abstentions.unknown_refused) == (pytest.approx(200 / 3), 100)


def test_recall_counts_only_at_the_precision_that_was_promised(scripted, write_csv, tmp_path):
    truth = {f"text {at}": "bad" if at < 50 else "fine" for at in range(200)}
    goal = {"positive": "bad", "min_precision": 80}
    card = {
        "card": {"score": dict.fromkeys(("value", "low", "high"), 0), "score_name": "recall", "goal": goal}
    }
    careful, eager = (
        scripted(
            f"m{count}",
            "Classes",
            classes(**{text: "bad" if at < count else "fine" for at, text in enumerate(truth)}),
            card,
            labels=["bad", "fine"],
        )
        for count in (25, 150)
    )
    file = write_csv(tmp_path / "a.csv", ("text", "label"), *truth.items())
    found = core.evaluate(careful, file, against=eager)
    assert (found.score.value, found.against.score.value, found.passed) == (50, 100, True)
    assert "Precision is under its target" in core.evaluate(eager, file, against=careful).failures[0]


def test_folders_that_number_their_classes_differently_are_paired_by_name(scripted, write_csv, tmp_path):
    new = scripted(
        "new", "Classes", classes(one="0", two="1"), {"label_names": {"0": "a", "1": "b"}}, labels=["0", "1"]
    )
    old = scripted(
        "old", "Classes", classes(one="1", two="0"), {"label_names": {"0": "b", "1": "a"}}, labels=["0", "1"]
    )
    file = write_csv(tmp_path / "a.csv", ("text", "label"), ("one", "a"), ("two", "b"))
    found = core.evaluate(new, file, against=old)
    assert (found.score.value, found.against.score.value) == (100, 100)
    with pytest.raises(WorthitError, match="another task"):
        core.evaluate(new, file, against=scripted("number", "Number", {}))


def tagged(words, tags):
    return {words.split()[0]: {"words": words.split(), "tags": tags.split()}}


@pytest.mark.parametrize(
    ("step", "settings", "answers", "name", "content", "score"),
    [
        (
            "Number",
            {},
            {text: {"value": value} for text, value in zip(("aa", "bb", "cc"), (1, 3, 2), strict=True)},
            "a.csv",
            "text;score\naa;1,0\nbb;2,0\ncc;3,0\n",
            50,
        ),
        (
            "Labels",
            {"labels": ["x", "y"]},
            {"aa": {"labels": ["x"]}, "bb": {"labels": ["y"]}},
            "a.jsonl",
            '{"text": "aa", "labels": ["x", "new"]}\n{"text": "bb", "labels": ["y"]}\n',
            80,
        ),
        (
            "Tags",
            {"tags": ["O", "B-PER", "I-PER"], "iob2": True},
            tagged("Ada ran", "B-PER O") | tagged("Lima", "O"),
            "a.conll",
            "Ada B-PER\nran O\n\nLima B-LOC\n",
            200 / 3,
        ),
        (
            "Tags",
            {"tags": ["NOUN", "VERB"], "iob2": False},
            {"北京": {"words": [*"北京是"], "tags": ["NOUN", "NOUN", "VERB"]}},
            "a.conll",
            "北京 NOUN\n是 VERB\n",
            100,
        ),
        (
            "BestSpan",
            {},
            {"Who ran?": {"words": [0, 1]}},
            "a.csv",
            "question,context,answer\nWho ran?,Ada King ran home.,Ada King\n",
            200 / 3,
        ),
    ],
)
def test_every_task_is_scored(scripted, tmp_path, step, settings, answers, name, content, score):
    (file := tmp_path / name).write_text(content, encoding="utf-8")
    assert core.evaluate(scripted("m", step, answers, **settings), file).score.value == pytest.approx(score)


def test_drift_is_said_of_other_text_and_not_of_more_of_the_same(reviews):
    rows = [Example(text) for text, _ in reviews]
    profile = profile_of(rows[:300], np.linspace(0.6, 1, 300))

    def differing(examples, confidence=0.8):
        found = drift(profile, examples, np.full(len(examples), confidence))
        return [each.measure for each in found if each.differs]

    assert differing(rows[300:]) == differing(rows[300:305]) == []
    assert differing([Example(f"{each.text} {each.text}") for each in rows[300:]]) == ["length"]
    assert differing([Example(each.text[::-1]) for each in rows[300:]]) == ["unseen_words"]
    assert differing(rows[300:], 0.6) == ["confidence"]


def test_a_profile_keeps_no_word_of_fewer_than_three_texts():
    texts = ["shared secret", "Shared  secret", "shared secret", "shared one", "shared two"]
    assert len(profile_of([*map(Example, texts)], None).common_words) == 1


def test_a_damaged_folder_is_a_clear_error(scripted):
    (scripted("m", "Number", {}) / "model.json").write_text("[]")
    with pytest.raises(WorthitError, match="damaged"):
        open_shipped(scripted("n", "Number", {}).with_name("m"))
