import json

from core.corpus import About, Corpus, Example
from core.data.options import ReadOptions
from core.data.preview import Preview, balance, preview_file

TWO_LABELS = "review;topic;emotion\nit boils very fast;speed;joy\nit leaks a lot;build;anger\n"


def test_the_guess_is_shown_with_the_rows(write):
    file = write("a.csv", "id,premise,hypothesis,label\n7,A dog runs,It moves,yes\n8,A cat naps,It runs,no\n")
    names = ["id", "premise", "hypothesis", "label"]
    rows = [["7", "A dog runs", "It moves", "yes"], ["8", "A cat naps", "It runs", "no"]]
    assert preview_file(file, ReadOptions()) == Preview(names, names, rows, "pair", 1, 2, 3)


def test_columns_are_offered_where_the_guess_fails(write):
    file = write("a.csv", TWO_LABELS)
    unsure = preview_file(file, ReadOptions())
    assert (unsure.names, unsure.kind, unsure.label) == (["review", "topic", "emotion"], None, None)
    assert preview_file(file, ReadOptions(label=unsure.choices[2])).label == 2


def test_columns_that_share_a_name_are_chosen_by_number(write):
    file = write("a.csv", "text,label,label\nit boils very fast,a,x\nit leaks a lot,b,y\n")
    assert preview_file(file, ReadOptions()).choices == ["text", "label", "3"]


def test_lists_of_texts_are_shown_as_they_are_read(write):
    intents = [
        {
            "tag": tag,
            "patterns": [f"it {tag}", f"it {tag} a lot"],
            "responses": [f"We are sorry that it {tag} so much."],
        }
        for tag in ("hums", "leaks")
    ]
    preview = preview_file(write("a.json", json.dumps(intents)), ReadOptions())
    assert (preview.names[preview.text], preview.rows[1][preview.text]) == ("patterns", "it hums a lot")


def test_what_is_no_table_has_no_preview(write):
    assert preview_file(write("a.pdf", b"%PDF-1.7"), ReadOptions()) is None


def test_the_balance_counts_training_rows_and_shows_a_class_that_has_none():
    train = [Example("x", label) for label in "011"]
    corpus = Corpus("c", "sentence", train, test=[Example("y", "2")], about=About(label_names={"1": "good"}))
    assert balance(corpus) == [("good", 2), ("0", 1), ("2", 0)]


def test_numbers_are_counted_in_bands():
    bands = balance(Corpus("c", "sentence", [Example("x", n) for n in ("0", "0.2", "5")], target="number"))
    assert (bands[0], bands[1], bands[-1]) == (("0 to 0.5", 2), ("0.5 to 1", 0), ("4.5 to 5", 1))
