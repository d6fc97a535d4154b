import json

import numpy as np
import pandas as pd
import pytest

import core
from core.corpus import Example
from core.dashboard.jobs import reviewing
from core.scoring import Predictions
from core.shipping.serving import live
from core.store.library import open_study
from core.tasks.answers import Answer


@pytest.fixture
def trained(task_studies, monkeypatch):
    monkeypatch.setenv("WORTHIT_HOME", str(task_studies))


@pytest.mark.parametrize(("name", "field"), [("nli", "label"), ("similarity", "value")])
def test_a_file_of_test_rows_gets_the_stored_answers(trained, tmp_path, name, field):
    core.export_examples(name, tmp_path / "rows.csv")
    rows, found = pd.read_csv(tmp_path / "rows.csv"), core.predict(name, tmp_path / "rows.csv", device="cpu")
    for key in ("bert", "random"):
        assert [getattr(each.answers[key], field) for each in found] == pytest.approx(
            rows[key].tolist(), abs=0.05
        )


def test_the_command_takes_texts_or_a_file_of_lines(cli, tmp_path):
    texts = ["A wonderful, friendly place.", "Awful food, and a rude waiter."]
    (tmp_path / "new.txt").write_text("\r\n\r\n".join(texts), encoding="utf-16")
    typed, read = (
        json.loads(cli("predict", "sample", *given, "--embeddings", "glove", "--json").stdout)
        for given in (texts, [tmp_path / "new.txt"])
    )
    assert typed == read[::2] and read[1]["answers"]["glove"]["label"] is None
    assert [each["answers"]["glove"]["label"] for each in typed] == ["positive", "negative"]


def test_a_row_without_text_gets_a_blank_answer(cli, tmp_path):
    file = tmp_path / "new.csv"
    file.write_text("id,text\n1,\n2,a wonderful place\n\n4,awful food\n")
    assert (
        cli("predict", "sample", file, "--embeddings", "tfidf", "--out", tmp_path / "out.csv").returncode == 0
    )
    written = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
    assert written[["id", "tfidf"]].values.tolist() == [
        ["1", ""],
        ["2", "positive"],
        ["", ""],
        ["4", "negative"],
    ]
    assert cli("predict", "sample", "nwe.csv").returncode == 2


def test_a_table_with_a_missing_text_keeps_its_length():
    found = core.predict("sample", pd.DataFrame({"text": [None, "awful food"]}), embeddings=["tfidf"])
    assert [each.answers["tfidf"].label for each in found] == [None, "negative"]


def test_an_upload_to_label_may_have_one_column_and_its_errors_name_only_the_upload(monkeypatch):
    monkeypatch.setattr(reviewing, "in_fresh_process", lambda function, *given: function(*given))
    study = open_study("sample")
    chosen = reviewing.rows_to_label(study, "new.csv", b"Remarks\n\nso so, I guess\n", 5)
    assert chosen["Remarks"] == ["so so, I guess"]
    with pytest.raises(core.WorthitError, match=r"^new\.csv: It is not clear.* Name the column text"):
        reviewing.rows_to_label(study, "new.csv", b"a\tb\nsome words here\tand some there\n", 5)


def test_typed_text_is_tokenised_for_a_tagger():
    (found,) = core.predict(
        "sample-entities", ["Yesterday, she flew to Paris."], embeddings=["glove"], device="cpu"
    )
    assert [(each.start, each.end, each.text) for each in found.answers["glove"].entities] == [
        (5, 6, "Paris")
    ]


def test_large_numbers_are_written_in_full():
    assert [Answer(value=each).worded({}) for each in (47461.2, -0.123456, 3)] == ["47,460", "-0.1235", "3"]


def test_each_letter_of_an_unspaced_script_is_weighed():
    asked = []

    def ask(rows):
        asked.extend(row.text for row in rows)
        return [Predictions(np.zeros(1))] * len(rows)

    assert len(open_study("sample").task.pulls(Example("很脏 no wifi"), np.zeros(1), ask)) == 4
    assert asked[1:] == ["脏 no wifi", "很no wifi", "很脏 wifi", "很脏 no"]


def test_a_words_pull_is_what_leaving_it_out_changes():
    model = live.LiveModel(open_study("sample"), "glove", "cpu")
    explained = model.explain(Example("the soup was delicious today"))
    without = next(model.answered([Example("the soup was today")])).answer
    left = without.confidence if without.label == "positive" else 1 - without.confidence
    assert (explained.answer.label, np.argmax(explained.pulls)) == ("positive", 3)
    assert explained.pulls[3] == pytest.approx(explained.answer.confidence - left, abs=1e-4)
    assert model.explain(Example("delicious")).pulls == pytest.approx([0], abs=1e-5)


@pytest.mark.parametrize(
    ("study", "texts", "embeddings", "message"),
    [
        ("sample", ["fine", " "], None, "Input 2 has an empty text"),
        ("nli", ["only one"], None, "read 2 at a time"),
        ("sample", ["fine"], ["gpt2"], "no full-size model of 'gpt2'"),
    ],
)
def test_bad_input_is_named(trained, study, texts, embeddings, message):
    with pytest.raises(core.WorthitError, match=message):
        core.predict(study, texts, embeddings=embeddings, device="cpu")
