"""Lists of texts, objects as labels, codes, and files that spread their rows over several keys."""

import json

import pytest

from core.data.load import load_corpus
from core.errors import DataError

TEXTS = ["the pump rattles", "where is my van", "the fan squeals", "nobody came today"] * 2


def table(header, *columns, separator=","):
    rows = [header, *zip((f"{text} {n}" for n, text in enumerate(TEXTS)), *columns, strict=True)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def records(field, values):
    return "\n".join(json.dumps({"text": t, field: v}) for t, v in zip(TEXTS, values, strict=False))


def intents(texts="patterns", wrap=str):
    replies = ["We are very sorry to hear that, and will send somebody round.", "Hold on a moment."]
    return json.dumps(
        [
            {"tag": "noise", texts: [*map(wrap, ["it rattles", "Hum", "a loud fan"])], "replies": replies},
            {"tag": "late", texts: [*map(wrap, ["where is it", "still waiting"])], "replies": replies[:1]},
        ]
    )


@pytest.mark.parametrize("content", [intents(), intents("text"), intents("examples", lambda t: {"text": t})])
def test_a_list_of_texts_is_rows(read, content):
    corpus = read(content, "intents.json")
    assert corpus.label_counts() == {"noise": 3, "late": 2}
    assert [row.text for row in corpus.train[:2]] == ["it rattles", "Hum"]


def test_one_line_of_tokens_is_one_row(read):
    corpus = read(
        json.dumps({"tokens": ["Oslo", "is", "cold"], "ner_tags": ["B-LOC", "O", "O"]}), "one.jsonl"
    )
    assert [row.tokens for row in corpus.train] == [("Oslo", "is", "cold")]


def test_between_two_unknown_lists_of_texts_the_user_chooses(read):
    with pytest.raises(DataError, match=r"lists of texts: 'heard', 'replies'.*--text"):
        read(intents("heard"))
    assert len(read(intents("heard"), text="heard").train) == 5


def test_lists_of_phrases_beside_a_text_stay_labels(read):
    corpus = read(records("issues", [["loud noise", "late van"], ["late van"]] * 4))
    assert (corpus.target, len(corpus.train)) == ("labels", 8)


def test_an_object_gives_the_label_that_it_names(read):
    votes = [[{"id": n, "label": 7 + n % 2, "user": user} for user in (1, 2)] for n in range(8)]
    votes[0][0]["label"] = 8
    corpus = read(records("annotations", votes))
    assert (corpus.target, corpus.label_counts()) == ("class", {"7": 4, "8": 4})
    assert corpus.warnings == ("Used the last person's labels in 1 row where people differ (line 1).",)
    scored = [f"\"{{'label': '{label}', 'score': 0.9}}\"" for label in "abababab"]
    assert read(table(("text", "label"), scored)).label_counts() == {"a": 4, "b": 4}


def test_an_object_that_names_no_label_is_refused(read):
    with pytest.raises(DataError, match="names no label"):
        read(records("label", [[{"by": "me", "said": said}] for said in "abab"]))


def test_other_columns_outvote_a_header_cell_that_is_a_class(read):
    columns = ["yes", "no"] * 4, ["web"] * 4 + ["mail"] * 4, ["calm", "upset"] * 4
    content = table(("words said", "paid", "way", "upset"), *columns, separator="\t")
    assert read(content, label="4").label_counts() == {"calm": 4, "upset": 4}


def test_two_spellings_of_one_number_are_codes_unless_the_others_are_quantities(read):
    assert len(read(table(("text", "label"), ["3.2", "3.20", "4.1", "3.9"] * 2)).label_counts()) == 4
    assert read(table(("text", "label"), ["3.2", "3.20", "4.0", "0.125"] * 2)).regression


def test_numbered_classes_take_the_names_beside_them_in_every_split(write, read):
    content = table(("text", "topic", "label"), ["noise", "late"] * 4, [1, 2] * 4)
    corpus = load_corpus(write("a.csv", content), test=write("b.csv", "text,label\nit hums,1\n"))
    assert corpus.label_counts() == {"noise": 5, "late": 4}
    assert read(content, label="label").label_counts() == {"1": 4, "2": 4}
    assert [row.label for row in read(content, target="number").train] == ["1", "2"] * 4
    assert read(content + "it ticks,late,1\n").label_counts() == {"1": 5, "2": 4}


@pytest.mark.parametrize("codes", [("1.0", "2.0"), (" 1", " 2")])
def test_numbered_classes_take_their_names_however_either_is_spelt(read, codes):
    corpus = read(table(("text", "topic", "label"), ["Noise", "late", *["noise", "late"] * 3], codes * 4))
    assert (corpus.label_counts(), corpus.warnings) == ({"noise": 4, "late": 4}, ())


def test_a_column_of_flags_that_was_passed_over_is_named(read):
    corpus = read(table(("review", "stars", "happy"), [1, 2, 4, 5] * 2, [0, 0, 1, 1] * 2))
    assert "Took 'stars' as the label, not 'happy'" in corpus.warnings[0]


def test_aligned_files_may_have_a_token_on_each_line(write, tmp_path):
    write("d/train_sent", "Ada\nran\n\nto\nLima\n\nnow\n\n")
    write("d/train_label", "B-PER\nO\n\nO\nB-LOC\n\nO\n\n")
    found = [(row.text, row.tags) for row in load_corpus(tmp_path / "d").train]
    assert found == [("Ada ran", ("B-PER", "O")), ("to Lima", ("O", "B-LOC")), ("now", ("O",))]


def test_no_key_with_labelled_rows_is_skipped(read):
    keys = {"oos_test": "oos", "train": "noise", "oos_train": "oos", "test": "noise", "more": "late"}
    document = {key: [[f"{text} in {key}", label] for text in TEXTS[:3]] for key, label in keys.items()}
    corpus = read(json.dumps(document | {"about": [{"version": 2}]}))
    assert corpus.counts_in(corpus.train) == {"noise": 3, "oos": 3, "late": 3}
    assert corpus.counts_in(corpus.test) == {"noise": 3, "oos": 3}
