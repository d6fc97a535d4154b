"""A file's rows for a trained model."""

import json
import lzma

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core.data.load import load_corpus
from core.data.options import ReadOptions
from core.data.rows import read_rows
from core.errors import DataError
from core.study import Dataset
from core.tasks import task_of

A, B, C = "it hums, a little", "it leaks, and smells", "it boils fast"


def task(kind="sentence", target="class", labels=("bad", "good"), reading=""):
    fixed = {"name": "d", "title": "d", "score": "accuracy", "rows": {}, "fingerprint": ""}
    return task_of(Dataset(kind=kind, target=target, labels=labels, reading=reading, **fixed))


def texts(rows):
    return [each and " | ".join(each.texts) for each in rows.inputs]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"{A}\n\n{B}\n{C}\n"),
        ("a.csv", f'text\n"{A}"\n""\n"{B}"\n{C}\n'),
        ("a.csv", f"Customer comments\r\n{A}\r\n\r\n{B}\r\n{C}"),
        ("a.csv", f"May's export\n\nText\n{A}\n\n{B}\n{C}\n"),
        ("a.csv", f"Remarks\n{A}\n\n{B}\n{C}\n"),
        ("a.csv", f"{A}\n\n{B}\n{C}\n"),
        ("a.csv", f'id,text\n1,"{A}"\n2,\n3,{B}\n4,{C}\n'),
        ("a.csv", f"Export\n\nnr;remarks\n1;{A}\n\n3;{B}\n4;{C}\n"),
        ("a.tsv", f"1\t{A}\n\t\n3\t{B}\n4\t{C}\n"),
        ("a.txt", f"text\tlabel\n{A}\tgood\n\tbad\n{B}\t\n{C}\tgood\n"),
        ("a.txt", f"__label__good {A}\n\n__label__bad {B}\n__label__good {C}\n"),
        ("a.jsonl", "\n".join(json.dumps({"text": text}) if text else "" for text in (A, "", B, C))),
        ("a.json", json.dumps([{"body": text} for text in (A, None, B, C)], indent=1)),
    ],
)
def test_a_row_without_text_keeps_its_place(write, name, content):
    rows = read_rows(write(name, content), task())
    assert texts(rows) == [A, None, B, C]
    assert [len(row) for row in rows.cells] == [len(rows.header)] * 4


def test_a_packed_text_file_has_no_header(write):
    assert texts(read_rows(write("a.txt.xz", lzma.compress(f"Thanks\n{A}\n".encode())))) == ["Thanks", A]


def test_a_line_break_in_a_cell_is_no_blank_row(write):
    assert texts(read_rows(write("a.csv", f'id,text\n\n1,"a\n\nb"\n2,{C}\n'))) == [None, "a\n\nb", C]


def test_the_columns_that_a_study_was_trained_on_win_over_a_guess(write):
    body = "".join(f"{A}{n}\t{B}{n}\t{label}\tgood\n" for n, label in enumerate(["bad", "good"] * 2))
    file = write("a.tsv", f"text\tremarks\tverdict\tlabel\n{body}")
    reading = load_corpus(file, options=ReadOptions(text="remarks", label="verdict")).reading
    rows = read_rows(file, task(reading=reading))
    assert (texts(rows)[0], rows.label_column) == (f"{B}0", "'verdict'")
    assert texts(read_rows(write("b.tsv", f"remarks\ttext\n{B}\t{A}\n"), task(reading=reading))) == [B]


def test_a_parquet_files_numbered_classes_are_scored_by_name(tmp_path):
    features = {"info": {"features": {"label": {"names": ["good", "bad"], "_type": "ClassLabel"}}}}
    table = pa.table({"text": [A, B, C], "label": [0, 1, -1]}, metadata={"huggingface": json.dumps(features)})
    pq.write_table(table, tmp_path / "a.parquet")
    rows = read_rows(tmp_path / "a.parquet", task())
    assert (texts(rows), [each.label for each in rows.labelled]) == ([A, B, C], ["good", "bad"])


def test_numbered_classes_are_scored_by_the_names_beside_them(write):
    file = write("a.tsv", f"text\ttopic\tlabel\n{A}\tgood\t0\n{B}\tbad\t1\n")
    rows = read_rows(file, task(reading=load_corpus(file).reading))
    assert [each.label for each in rows.labelled] == ["good", "bad"]


def test_pairs_numbers_and_tokens(write):
    file = write("a.csv", f"sentence1;sentence2;score\n{A};{B};3,5\n{C};;2\n")
    rows = read_rows(file, task("pair", "number", ()))
    assert (texts(rows), rows.labelled[0].label) == ([f"{A} | {B}", None], "3.5")
    tagger = task("tagging", "tags", ("PER",))
    listed = read_rows(write("a.jsonl", '{"id": 1, "tokens": ["Ada", "ran."]}'), tagger)
    assert listed.inputs[0].tokens == ("Ada", "ran.")
    tagged = read_rows(write("a.conll", "Ada B-PER\nran O\n\nLima B-LOC\n\nBo B-PER\n"), tagger)
    assert (texts(tagged), len(tagged.labelled), tagged.unknown) == (["Ada ran", "Lima", "Bo"], 2, 1)


def test_a_caller_without_options_is_advised_none(write):
    file = write("a.tsv", f"left\tright\n{A}\t{B}\n")
    with pytest.raises(DataError, match="--text"):
        read_rows(file, task(), ReadOptions(header=True))
    with pytest.raises(DataError, match="Name the column text"):
        read_rows(file, task())
