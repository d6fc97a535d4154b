"""JSON, Parquet and the class exports of annotation tools."""

import io
import json

import pyarrow
import pyarrow.parquet
import pytest

from core.data.load import load_corpus
from core.errors import DataError

ROWS = [("Boils fast", "good"), ("Leaks a little", "bad"), ("Pours well", "good")]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parquet(columns, metadata=None):
    pyarrow.parquet.write_table(pyarrow.table(columns, metadata=metadata), data := io.BytesIO())
    return data.getvalue()


def stored_names(features):
    return {"huggingface": json.dumps({"info": {"features": features}})}


def studio_task(text, *choices):
    annotations = [{"result": [{"from_name": "mood", "value": {"choices": [choice]}}]} for choice in choices]
    return {"id": 1, "data": {"text": text}, "annotations": annotations}


SAME_CORPUS = {
    "lines": lines(RECORDS),
    "array": json.dumps(RECORDS, indent=2),
    "pretty objects in a row": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "fenced": f"```json\n{lines(RECORDS)}```\n",
    "wrapped": json.dumps({"version": 2, "data": RECORDS}),
    "by id": json.dumps({f"r{n}": record for n, record in enumerate(RECORDS)}),
    "lists": json.dumps(ROWS),
    "lists as lines": lines(ROWS),
    "columns": json.dumps({"text": [t for t, _ in ROWS], "label": [y for _, y in ROWS]}),
    "pandas columns": json.dumps({key: {n: r[key] for n, r in enumerate(RECORDS)} for key in RECORDS[0]}),
    "pandas split": json.dumps({"columns": ["text", "label"], "index": [0, 1, 2], "data": ROWS}),
    "nested": lines({"doc": {"text": text}, "label": label} for text, label in ROWS),
    "parquet": parquet({"text": [t for t, _ in ROWS], "label": [y for _, y in ROWS]}),
    "doccano": lines({"id": 1, "text": text, "label": [label], "Comments": []} for text, label in ROWS),
    "label studio": json.dumps([studio_task(*row) for row in ROWS]),
    "label studio min": json.dumps(
        [
            {"text": t, "id": n, "mood": y, "annotator": n % 2, "annotation_id": n, "lead_time": 1.5}
            for n, (t, y) in enumerate(ROWS)
        ]
    ),
    "label studio csv": "annotator,id,lead_time,mood,text\n"
    + "".join(f"1,{n},{n}.5,{y},{t}\n" for n, (t, y) in enumerate(ROWS)),
    "prodigy": lines(
        {"text": t, "_input_hash": 7, "options": [], "accept": [y], "answer": "accept"} for t, y in ROWS
    ),
    "spacy cats": lines({"text": t, "cats": {"good": y == "good", "bad": y == "bad"}} for t, y in ROWS),
    "spacy tuples": json.dumps([[t, {"cats": {y: 1.0}}] for t, y in ROWS]),
    "cats in a cell": "text\tcats\n" + "".join(f"{t}\t{ {'good': 0, 'bad': 0} | {y: 1} }\n" for t, y in ROWS),
    "dummy columns": "text,mood_good,mood_bad\n"
    + "".join(f"{t},{y == 'good'},{y == 'bad'}\n" for t, y in ROWS),
    "parquet class names": parquet(
        {"text": [t for t, _ in ROWS], "label": [1, 0, 1]},
        stored_names({"label": {"names": ["bad", "good"]}}),
    ),
}


@pytest.mark.parametrize("form", SAME_CORPUS)
def test_every_shape_gives_the_same_rows(read, form):
    corpus = read(SAME_CORPUS[form])
    assert [(example.text, example.label) for example in corpus.train] == ROWS
    assert corpus.warnings == ()


def test_texts_listed_by_class(read):
    corpus = read(json.dumps({"train": ["The 9:15 to Graz", "A seat by rail"], "test": ["Quiz me"]}))
    assert corpus.label_counts() == {"train": 2, "test": 1}


def test_json_values_keep_their_spelling(read):
    corpus = read(
        '{"text": 1.50, "label": true}\n{"text": "b", "label": false}\n{"text": "c", "label": NaN}\n'
    )
    assert [(example.text, example.label) for example in corpus.train] == [("1.50", "true"), ("b", "false")]
    assert corpus.warnings == ("Left out 1 row without a label (line 3).",)


def test_half_an_emoji_is_replaced_with_a_warning(read):
    corpus = read(lines([{"text": "cut \ud83d", "label": "bad"}, *RECORDS]))
    assert corpus.train[0].text == "cut \ufffd"
    assert "line 1" in corpus.warnings[0]


def test_label_studio_reports_open_and_disputed_tasks(read):
    corpus = read(
        json.dumps([studio_task("Open"), studio_task("Hmm", "good", "bad"), studio_task("Fine", "good")])
    )
    assert [(example.text, example.label) for example in corpus.train] == [("Hmm", "bad"), ("Fine", "good")]
    assert ["record 1" in corpus.warnings[0], "record 2" in corpus.warnings[1]] == [True, True]


def test_prodigy_yes_or_no_answers_are_two_classes(read):
    corpus = read(
        lines({"text": f"mail {a}", "label": "SPAM", "answer": a} for a in ("accept", "reject", "ignore"))
    )
    assert corpus.label_counts() == {"SPAM": 1, "not SPAM": 1}
    assert "line 3" in corpus.warnings[0]


def test_parquet_single_precision_scores_read_as_written(read):
    scores = pyarrow.array([3.8, 0.2, None], "float32")
    corpus = read(parquet({"text": ["a b", "c d", "e f"], "label": scores}))
    assert [example.label for example in corpus.train] == ["3.8", "0.2"]


def test_parquet_integer_tags_take_their_stored_names(read):
    columns = {"tokens": [["Ada", "ran"]], "ner_tags": [[1, 0]]}
    features = {"tokens": {"feature": {}}, "ner_tags": {"feature": {"names": ["O", "B-PER"]}}}
    assert read(parquet(columns, stored_names(features))).train[0].tags == ("B-PER", "O")


def test_parquet_tags_name_those_of_a_test_file_too(write):
    features = {"ner_tags": {"feature": {"names": ["O", "B-PER"]}}}
    train = parquet({"tokens": [["Ada", "ran"]], "ner_tags": [[1, 0]]}, stored_names(features))
    test = lines([{"tokens": ["ask", "Bo"], "ner_tags": [0, 1]}] * 2)
    assert load_corpus(write("a.parquet", train), test=write("b.jsonl", test)).test[0].tags == ("O", "B-PER")


def test_parquet_classes_name_a_test_file_too_and_minus_one_is_withheld(write):
    names = stored_names({"label": {"names": ["bad", "good"]}})
    train = write("a.parquet", parquet({"text": ["a b", "c d", "e f"], "label": [1, -1, 0]}, names))
    corpus = load_corpus(train, test=write("b.csv", "text,label\ng h,1\n"))
    assert [example.label for example in corpus.examples] == ["good", "bad", "good"]
    assert corpus.warnings == ("a.parquet: Left out 1 row without a label (row 2).",)


def test_entities_beside_the_class_are_mentioned(read):
    corpus = read(lines(r | {"entities": [{"start": 0, "end": 5, "type": "X"}]} for r in RECORDS))
    assert corpus.label_counts() == {"good": 2, "bad": 1}
    assert "--task tagging" in corpus.warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines(RECORDS) + '{"text": "cut off', "Line 4.*not valid JSON"),
        (lines([*RECORDS, "loose"]), "Line 4.*not an object"),
        (json.dumps({"may": RECORDS, "june": RECORDS}), "several lists"),
        ("[]", "empty"),
        ("{}", "empty"),
    ],
)
def test_refusals(read, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content)
