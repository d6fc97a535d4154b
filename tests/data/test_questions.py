import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core.data.checks import check_corpus
from core.data.load import load_corpus
from core.errors import DataError

MILL, BAY = 'Ada built the mill in 1850, and "Old Ada" ran it.', "Ships leave the bay at dawn [3]."
ROWS = [
    ("Who built the mill?", MILL, "Ada", 0),
    ("When was it built?", MILL, "1850", 22),
    ("When do ships leave?", BAY, "at dawn", 20),
    ("Which note is cited?", BAY, "[3]", 28),
]
HUB = [{"context": c, "question": q, "answers": {"text": [a], "answer_start": [s]}} for q, c, a, s in ROWS]


def squad(rows=ROWS, **more):
    paragraphs = [
        {"context": c, "qas": [{"id": q, "question": q, "answers": [{"text": a, "answer_start": s}], **more}]}
        for q, c, a, s in rows
    ]
    return {"version": "1.1", "data": [{"title": "Town", "paragraphs": paragraphs}]}


def table(header, rows):
    written = io.StringIO()
    csv.writer(written).writerows([header, *rows])
    return written.getvalue()


def parquet(records):
    written = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), written)
    return written.getvalue()


def printed(answer, start):
    return f"{{'text': array([{answer!r}], dtype=object), 'answer_start': array([{start}], dtype=int32)}}"


FORMS = {
    "SQuAD": json.dumps(squad()),
    "SQuAD's paragraphs": "\n".join(map(json.dumps, squad()["data"][0]["paragraphs"])),
    "the Hub's, as lines": "\n".join(map(json.dumps, HUB)),
    "the Hub's, as Parquet": parquet(HUB),
    "the Hub's, as CSV": table(
        ["question", "context", "answers"], ((q, c, printed(*a)) for q, c, *a in ROWS)
    ),
    "columns": table(["Question", "Context", "Answer", "answer_start"], ROWS),
    "no offsets": table(["question", "passage", "answer"], (row[:3] for row in ROWS)),
    "padded passages": json.dumps(squad([(q, f"  {c}", a, s + 2) for q, c, a, s in ROWS])),
}


def found(corpus):
    return [(row.text, row.text_b, row.label, row.answers) for row in corpus.train]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_answers(read, form):
    corpus = read(FORMS[form])
    assert (corpus.kind, corpus.target, corpus.warnings) == ("pair", "span", ())
    assert found(corpus) == [(q, c, a, ((s, s + len(a)),)) for q, c, a, s in ROWS]


def test_every_given_answer_is_kept_and_a_question_may_have_none(read):
    several = {"text": ["Old Ada", "Ada", "Ada"], "answer_start": [33, 37, 37]}
    records = [HUB[0] | {"answers": each} for each in (several, {"text": [], "answer_start": []})]
    assert [row.answers for row in read(json.dumps(records)).train] == [((33, 40), (37, 40)), ()]
    document = squad()
    document["data"] += squad(ROWS[:1], is_impossible=True)["data"]
    last = read(json.dumps(document)).train[-1]
    assert (last.answers, last.extra["title"]) == ((), "Town")


def test_a_wrong_offset_is_mended_and_an_absent_answer_left_out(read):
    corpus = read(
        json.dumps(squad([*ROWS, ("Who ran it?", MILL, "ada", 35), ("Why?", MILL, "For bread", 3)]))
    )
    assert found(corpus)[4:] == [("Who ran it?", MILL, "Ada", ((37, 40),))]
    assert corpus.warnings == (
        "Took the nearest place of an answer that was not at its offset, in 1 row (question 5).",
        "Left out 1 row whose answer does not stand in its passage (question 6).",
    )


def test_answers_that_are_classes_stay_classes(read):
    content = table(["question", "passage", "answer"], ((q, c, "yes" if s else "no") for q, c, _, s in ROWS))
    assert read(content).label_counts() == {"yes": 3, "no": 1}
    with pytest.raises(
        DataError, match=r"do not stand in their passage, such as 'no' at line 2.*--task pair"
    ):
        read(content, task="qa")


def test_a_response_is_an_answer_where_it_stands_in_its_document(read):
    header = ["Query", "Document", "Response"]
    corpus = read(table(header, (row[:3] for row in ROWS)))
    assert corpus.target == "span" and "takes 5,000 or more" in str(check_corpus(corpus)[0])
    assert read(table(header, ((q, c, "yes" if s else "no") for q, c, _, s in ROWS))).target == "class"


@pytest.mark.parametrize("header", ["Document;Query;Response", "story;q;said"])
def test_the_commas_of_a_passage_that_repeats_are_no_separator(read, header):
    rows = [f"Nearby, {'a, ' * (n // 4)}w{n} stands;What is {n}?;w{n}" for n in range(12)]
    columns = {} if "Query" in header else {"text": "q", "text_b": "story", "label": "said"}
    corpus = read("\n".join([header, *rows]), **columns)
    assert [row.label for row in corpus.train] == [f"w{n}" for n in range(12)]


def test_other_columns_are_asked_for_and_a_test_file_may_differ(write, read):
    content = table(["q", "story", "reply"], (row[:3] for row in ROWS))
    with pytest.raises(DataError, match=r"holds the passage.*--text-b"):
        read(content, task="qa", text="q")
    with pytest.raises(DataError, match="holds the passage"):
        read(table(["question", "answer", "answer_start"], ((q, a, s) for q, _, a, s in ROWS)))
    assert read(content, text="q", text_b="story", label="reply").target == "span"
    corpus = load_corpus(write("a.json", FORMS["SQuAD"]), test=write("b.csv", FORMS["no offsets"]))
    assert [row.answers for row in corpus.test] == [row.answers for row in corpus.train]
