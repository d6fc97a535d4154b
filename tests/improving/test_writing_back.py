"""Corrected data is the file that went in, with only the decisions changed."""

import gzip
import hashlib
import io
import json
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import core
from core.analysis.corrected import corrected_data, download_name
from core.dashboard.jobs.reviewing import corrected_arguments
from core.models.embeddings.texts import text_table
from core.store import notes, write
from core.store.read import Study
from core.training.manifests import new_manifest
from core.training.request import RunArguments, build_request
from core.training.source import keep_source
from core.training.tables import example_table

WORDS = [
    hashlib.md5(bytes([n])).hexdigest()[:10].translate(str.maketrans("0123456789", "ghijklmnop"))
    for n in range(40)
]
# Each text holds its label, and the number of both classes.
ROWS = [
    (n, f"{word} {WORDS[n - 5]} 0 1 is {['bad', 'très, bon'][n % 2]}", n % 2) for n, word in enumerate(WORDS)
]
NAMES = ("bad", "très, bon")
DROPPED, RELABELLED = (0, 5, 38, 39), (1, 2)
CORRECTED = [(n, text, 1 - y if n in RELABELLED else y) for n, text, y in ROWS if n not in DROPPED]


def task(n, text, y):
    result = {"from_name": "mood", "type": "choices", "value": {"choices": [NAMES[y]]}}
    guess = {"from_name": "mood", "value": {"choices": [NAMES[n % 2]]}}
    return {
        "id": n,
        "predictions": [{"result": [guess], "score": 0.5}],
        "data": {"text": text},
        "annotations": [{"id": 100 + n, "result": [result]}],
    }


def records(rows):
    return [{"id": n, "text": text, "meta": {"sizes": [1, 0, 2.5]}, "label": y} for n, text, y in rows]


def lines(form, top="", end="\n"):
    return lambda rows: top + "".join(form(*row) + end for row in rows)


def quoted(cell):
    return f'"{cell}"' if "," in cell else cell


OPEN_TASK = {"id": 99, "data": {"text": "zqopen"}, "annotations": []}
CLASSES = {
    "title.csv": lines(
        lambda n, t, y: f'{n % 2};"{t}\r\nand on";{y}', "\ufeffExport\r\n\r\nid;text;label\r\n", "\r\n"
    ),
    "plain.csv": lines(
        lambda n, t, y: f"{quoted(t)},{NAMES[y] if y == 0 else quoted(NAMES[y])}", "text,label\n"
    ),
    "one-hot.tsv": lines(lambda n, t, y: f"{t}\t{1 - y}\t{y}", "text\tbad\tgood\n"),
    "fasttext.txt": lines(lambda n, t, y: f"__label__{y} {t}"),
    "label-first.all": lines(lambda n, t, y: f"{y} {t.replace(',', '')}"),
    "records.jsonl": lambda rows: "".join(json.dumps(each) + "\n" for each in records(rows)),
    "wrapped.json": lambda rows: json.dumps({"version": 1.5, "data": records(rows)}),
    "splits.json": lambda rows: json.dumps(
        {"validation": records(r for r in rows if r[0] > 29), "train": records(r for r in rows if r[0] <= 29)}
    ),
    "label-studio.json": lambda rows: json.dumps([OPEN_TASK, *(task(*row) for row in rows)], indent=2),
}
TAGS = {
    "four.conll": lines(
        lambda n, t, y: (
            "-DOCSTART- -X- O O\n\n" * (n == 6)
            + f"{WORDS[n]} NN I-NP I-LOC\nis VBZ I-VP O\n{WORDS[n - 5]} JJ O O\n"
        )
    ),
    "trees.conllu": lambda rows: (
        "# newdoc id = a\n"
        + "".join(
            f"# sent_id = {n}\n1-2\t{WORDS[n]}'s\t_\t_\t_\t_\t_\t_\t_\t_\n"
            f"1\t{WORDS[n]}\t_\tNOUN\t_\t_\t0\troot\t_\t_\n2\t's\t_\tAUX\t_\t_\t1\tcop\t_\t_\n\n"
            for n, _, _ in rows
        )
    ),
    "spans.jsonl": lines(
        lambda n, t, y: json.dumps({"text": f"{t}  !", "spans": [[0, len(WORDS[n]), "LOC"]]})
    ),
}


@pytest.fixture
def reviewed(tmp_path, monkeypatch):
    """A study of the file with the decisions made. Nothing needs to be trained for that."""
    monkeypatch.chdir(tmp_path)

    def review(name, content, relabels=True, **more):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        request, path = build_request(RunArguments(name, embeddings=["random"], **more)), tmp_path / "study"
        rows = [row for split in request.splits.examples.values() for row in split]
        texts = text_table(rows, None)
        write.create_study(path, new_manifest(request, "cpu", None), example_table(request.splits), texts)
        keep_source(path, request)
        (tmp_path / name).unlink()
        study = Study(path)
        for at, row in enumerate(rows):
            if (n := WORDS.index(row.text.split()[0])) in DROPPED:
                notes.decide(study, notes.RowDecision(action="drop", rows=(at,)))
            elif n in RELABELLED and relabels:
                (other,) = {*study.dataset.labels} - {row.label}
                notes.decide(study, notes.RowDecision(action="relabel", rows=(at,), label=other))
        return study

    return review


@pytest.mark.parametrize("name", CLASSES | TAGS)
def test_only_the_decided_rows_change(reviewed, name):
    form = (CLASSES | TAGS)[name]
    study = reviewed(name, form(ROWS), relabels=name in CLASSES)
    wanted = CORRECTED if name in CLASSES else [row for row in ROWS if row[0] not in DROPPED]
    assert download_name(study) == name.replace(".", "-corrected.")
    found = corrected_data(study, name).decode()
    # A cell that needed quotes keeps them.
    assert (found.replace('"bad"', "bad") if name == "plain.csv" else found) == form(wanted)


def test_the_encoding_stays_and_packing_goes(reviewed):
    form = CLASSES["one-hot.tsv"]
    study = reviewed("a.txt.gz", gzip.compress(form(ROWS).encode("utf-16")))
    assert corrected_data(study, "out.txt") == form(CORRECTED).encode("utf-16")


def parquet(rows):
    features = {"label": {"names": NAMES, "_type": "ClassLabel"}}
    table = pa.Table.from_pylist(records(rows))
    pq.write_table(
        table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}),
        out := io.BytesIO(),
    )
    return out.getvalue()


def test_parquet_keeps_its_types_and_the_names_of_its_classes(reviewed):
    found = corrected_data(reviewed("a.parquet", parquet(ROWS)), "out.parquet")
    assert pq.read_table(io.BytesIO(found)).equals(pq.read_table(io.BytesIO(parquet(CORRECTED))), True)


def test_several_files_come_back_in_a_zip_and_the_next_version_keeps_their_format(reviewed, tmp_path):
    form = CLASSES["records.jsonl"]
    (tmp_path / "held.jsonl").write_text(form(ROWS[30:]))
    study = reviewed("a.jsonl", form(ROWS[:30]), test="held.jsonl")
    files = zipfile.ZipFile(io.BytesIO(corrected_data(study, "out.zip")))
    found = {name: files.read(name).decode() for name in files.namelist()}
    assert found == {"a.jsonl": form(CORRECTED[:28]), "held.jsonl": form(CORRECTED[28:])}
    again = corrected_arguments(study, "again")
    assert (again.data.read_text(), again.test.read_text()) == tuple(found.values())


def test_an_ending_that_cannot_be_written_is_refused_with_what_a_csv_lacks(reviewed, tmp_path):
    pd.DataFrame(ROWS, columns=["id", "text", "label"]).to_excel(book := io.BytesIO(), index=False)
    study = reviewed("a.xlsx", book.getvalue())
    for name in ("out.xlsx", "out.json", "out.zip"):
        with pytest.raises(core.WorthitError, match=r"Name it like a-corrected\.csv\. A CSV .* lacks"):
            core.export_corrected(study.path, name)
        assert not (tmp_path / name).exists()
    core.export_corrected(study.path, "out.tsv")
    assert [*pd.read_csv("out.tsv", sep="\t").itertuples(index=False)] == CORRECTED


def test_a_change_that_would_reach_other_rows_is_refused(reviewed):
    intents = [{"tag": name, "patterns": [t for _, t, y in ROWS if NAMES[y] == name]} for name in NAMES]
    study = reviewed("intents.json", json.dumps({"intents": intents}))
    assert download_name(study) == "intents-corrected.csv"
    with pytest.raises(core.WorthitError, match="cannot be written with these decisions"):
        corrected_data(study, "out.json")


def test_the_copy_of_the_file_is_not_exported(reviewed):
    study = reviewed("a.json", CLASSES["label-studio.json"](ROWS))
    core.export_study(study.path, "a.zip")
    with zipfile.ZipFile("a.zip") as archive:
        assert not any(b"zqopen" in archive.read(name) for name in archive.namelist())
