import json

import pytest

from core.data.load import load_corpus
from core.errors import DataError

ROWS = [
    ("The soup came cold and very late", ("food", "speed")),
    ("We waited an hour for a table", ("speed",)),
    ("Far too dear for such small plates", ("food", "price")),
    ("The bread is baked on the spot", ("food",)),
    ("Cheap, quick and rather tasty too", ("food", "price", "speed")),
    ("A bill that made my eyes water", ("price",)),
]
NAMES = ("food", "price", "speed")


def table(header, cell, separator="\t"):
    return "\n".join([header, *(f"{text}{separator}{cell(labels)}" for text, labels in ROWS)]).strip()


def records(**fields):
    return "\n".join(
        json.dumps({"text": text} | {k: v(own) for k, v in fields.items()}) for text, own in ROWS
    )


def flags(labels):
    return [int(name in labels) for name in NAMES]


FORMS = {
    **{f"joined by {sign}": table("text\ttags", sign.join) for sign in ("; ", ",", "|", "#")},
    "joined in either order and case": table(
        "text\tlabel", lambda own: "|".join(own[::-1]).replace("speed|food", "Speed |food")
    ),
    "a printed list": table("text\tlabels", lambda own: list(own)),
    "a JSON list": records(labels=list),
    "spaCy's cats": records(cats=lambda own: {name: float(name in own) for name in NAMES}),
    "Label Studio's choices": records(topic=lambda own: {"choices": own} if own[1:] else own[0]),
    "columns": table("text\tfood\tprice\tspeed", lambda own: "\t".join(map(str, flags(own)))),
    "ticked columns": table(
        "text\tfood\tprice\tspeed", lambda own: "\t".join("TRUE" * on for on in flags(own))
    ),
    "columns with exponents": table(
        "text\tfood\tprice\tspeed", lambda own: "\t".join(f"{on:.2E}" for on in flags(own))
    ),
    "in a Markdown fence": "```\n" + table("text\ttags", "|".join) + "\n```\n",
    "fastText": "\n".join(f"__label__{' __label__'.join(own)} {text}" for text, own in ROWS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_labels(read, form):
    corpus = read(FORMS[form])
    assert (corpus.target, [(row.text, row.tags) for row in corpus.train]) == ("labels", ROWS)
    assert corpus.label_counts() == {"food": 4, "price": 3, "speed": 3}


def numbers(labels):
    return [NAMES.index(name) for name in labels]


@pytest.mark.parametrize(
    "content",
    [
        table("text\tlabel", lambda own: str(flags(own)).replace(",", "")),
        records(labels=flags),
        records(labels=numbers),  # [0, 1] is two labels here, and no vector
        table("", lambda own: ",".join(map(str, numbers(own)))) + "\nThe soup was cold again today\t0",
    ],
)
def test_numbered_labels_take_their_names_from_a_file_beside_them(write, content):
    write("labels.txt", "\n".join(NAMES))
    corpus = load_corpus(write("train.txt", content))
    assert [tuple(map(corpus.about.label_names.get, row.tags)) for row in corpus.train[:6]] == [
        r[1] for r in ROWS
    ]


@pytest.mark.parametrize(
    ("form", "row"),
    [("columns", "So so\t0\t0\t0"), ("a printed list", "So so\t[]"), ("joined by |", "So so\t")],
)
def test_a_row_may_have_none_but_an_unlabelled_one_is_left_out(read, form, row):
    corpus = read(f"{FORMS[form]}\n{row}\nNot looked at yet\t{'' if form == 'columns' else 'NaN'}")
    assert (corpus.train[-1].text, corpus.train[-1].tags) == ("So so", ())
    assert "Left out 1 row without a label (line 9)." in corpus.warnings


def test_options_settle_the_reading(read):
    assert read(FORMS["columns"], label="speed,price").label_counts() == {"price": 3, "speed": 3}
    assert read(FORMS["columns"], label="food").label_counts() == {"1": 4, "0": 2}
    assert read(FORMS["a JSON list"], target="class").train[0].label == "food; speed"
    assert read(table("text\ttags", " ".join), task="multilabel").train[0].tags == ("food", "speed")
    rated = read(FORMS["columns"].replace("food", "quality"))
    assert (rated.target, "--task multilabel" in rated.warnings[0]) == ("class", True)


def test_a_test_file_follows_train(write):
    test = write("test.tsv", "text\ttags\nSlow and dear\tspeed; price\n")
    assert load_corpus(write("a.tsv", FORMS["joined by ; "]), test=test).test[0].tags == ("price", "speed")
    with pytest.raises(DataError, match=r"several labels per row.*--task multilabel"):
        load_corpus(write("b.tsv", table("text\ttags", min)), test=test)


def test_a_stray_value_in_a_labels_column_is_named(read):
    with pytest.raises(DataError, match="'price' holds 'maybe' at line 8"):
        read(FORMS["columns"] + "\nSo so\t1\tmaybe\t0", label="food,price")
    header, *rows = FORMS["columns"].split("\n")
    with pytest.raises(DataError, match="'price' holds 'NaN' at line 14"):
        read("\n".join([header, *rows, *rows, "So so\t1\tNaN\t0"]))
