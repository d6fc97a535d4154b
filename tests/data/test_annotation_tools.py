"""Exports in which the annotation has to be told from what came in with the upload."""

import csv
import io
import json

import pytest

from core.errors import DataError

ROWS = [("Boils fast", "good"), ("Leaks a little", "bad"), ("Pours well", "good"), ("Rusts early", "bad")]
LIMA = {"start": 3, "end": 7, "text": "Lima", "labels": ["LOC"]}


def pairs(corpus):
    return [(example.text, example.label) for example in corpus.train]


def flat(task, text, answers, stamp, **uploaded):
    ending = {"annotator": stamp and 1, "annotation_id": stamp, "lead_time": stamp and 2.5}
    return {"text": text, **uploaded, "id": task, **answers, **ending}


def as_csv(records):
    writer = csv.DictWriter(sink := io.StringIO(), sorted({name for record in records for name in record}))
    writer.writeheader()
    for record in records:
        writer.writerow({k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in record.items()})
    return sink.getvalue()


@pytest.mark.parametrize("export", [json.dumps, as_csv])
@pytest.mark.parametrize("answer", [str, lambda label: [{"taxonomy": [[label]]}]], ids=["choice", "taxonomy"])
def test_a_flat_export_gives_each_task_its_last_annotation(read, export, answer):
    records = [flat(n, t, {"mood": answer(y)}, 10 + n, label=f"old{n // 2}") for n, (t, y) in enumerate(ROWS)]
    records.insert(1, flat(0, ROWS[0][0], {"mood": answer("bad")}, 9, label="old0"))
    corpus = read(export([*records, flat(7, "Not begun", {}, None, label="old1")]))
    assert pairs(corpus) == ROWS
    assert ["not yet annotated" in corpus.warnings[0], "annotations differ" in corpus.warnings[1]] == [
        True
    ] * 2


def ordered(arrange):
    return lambda records: json.dumps([{key: each[key] for key in arrange([*each])} for each in records])


@pytest.mark.parametrize(("uploaded", "control"), [("label", "sentiment"), ("category", "mood")])
@pytest.mark.parametrize(
    "export",
    [
        as_csv,
        ordered(sorted),
        ordered(reversed),
        ordered(lambda keys: sorted(keys, key=len)),
        ordered(lambda keys: ["id", *keys]),
        ordered(lambda keys: ["text", "id", *keys]),
    ],
    ids=["csv", "sorted", "reversed", "jsonb", "id first", "id uploaded"],
)
def test_a_flat_export_that_hides_which_label_was_uploaded_names_both(read, export, uploaded, control):
    records = [
        flat(n, t, {control: y}, 10 + n, **{uploaded: f"old{n // 2}"}) for n, (t, y) in enumerate(ROWS)
    ]
    assert pairs(read(json.dumps(records))) == pairs(read(export(records), label=control)) == ROWS
    with pytest.raises(DataError, match=rf"holds the annotation(?=.*'{uploaded}')(?=.*'{control}').*--label"):
        read(export(records))
    assert pairs(read(export([{k: v for k, v in each.items() if k != uploaded} for each in records]))) == ROWS


def test_the_last_key_before_the_annotator_is_an_annotation(read):
    records = [flat(n, t, {"sentiment": y}, 10 + n, shop=f"s{n // 2}") for n, (t, y) in enumerate(ROWS)]
    assert pairs(read(ordered(lambda keys: ["id", *keys])(records))) == ROWS


@pytest.mark.parametrize("export", [json.dumps, as_csv])
def test_an_open_task_is_not_a_sentence_without_entities(read, export):
    records = [
        flat(1, "in Lima", {"ner": [LIMA]}, 1, label="news"),
        flat(2, "no place", {}, 2, label="chat"),
        flat(3, "in Graz", {}, None, label="news"),
    ]
    assert [example.tags for example in read(export(records)).train] == [("O", "B-LOC"), ("O", "O")]


@pytest.mark.parametrize(
    ("value", "label"), [({"taxonomy": [["Home", "Tea"]]}, "Home > Tea"), ({"rating": 4}, "4")]
)
def test_a_full_export_takes_the_annotation_and_no_metadata(read, value, label):
    tasks = [
        {
            "data": {"text": text, "label": f"old{n}", "category": f"c{n}"},
            "annotations": [{"result": [{"from_name": "kind", "value": answer}]}],
        }
        for n, (text, answer) in enumerate([("Boils fast", value), ("Leaks", {"choices": ["Other"]})])
    ]
    assert pairs(read(json.dumps(tasks))) == [("Boils fast", label), ("Leaks", "Other")]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_prodigy_pattern_matches_are_no_entities(read):
    match = [{"start": 0, "end": 3, "pattern": 5, "label": "SPAM"}]
    corpus = read(
        lines(
            *(
                {"text": f"win {a}", "label": "SPAM", "spans": match, "answer": a}
                for a in ("accept", "reject")
            )
        )
    )
    assert pairs(corpus) == [("win accept", "SPAM"), ("win reject", "not SPAM")]


def test_prodigy_keeps_accepted_spans_only(read):
    spans = [{"start": at, "end": at + 4, "label": "LOC"} for at in (0, 5, 10)]
    answers = ("accept", "reject", "accept")
    one_by_one = [
        {"text": "Lima Tree Graz", "spans": [s], "answer": a} for s, a in zip(spans, answers, strict=True)
    ]
    merged = one_by_one[0] | {"spans": [s | {"answer": a} for s, a in zip(spans, answers, strict=True)]}
    for records in (one_by_one, [merged]):
        corpus = read(lines(*records))
        assert [example.tags for example in corpus.train] == [("B-LOC", "O", "B-LOC")]
        assert "rejected" in corpus.warnings[0]
