"""Workbooks, archives, and datasets that are spread over several files or share one."""

import bz2
import io
import json
import lzma
import zipfile

import openpyxl
import pytest
import xlwt
from odf import opendocument, table, text

from core.data import limits
from core.data.load import load_corpus
from core.data.options import ReadOptions
from core.errors import DataError

TRAIN = [("Boils fast", "good"), ("Leaks a little", "bad"), ("Pours well", "good")]
TEST = [("Hums loudly", "bad")]
HEADER = ("text", "label")


def pairs(examples):
    return [(example.text, example.label) for example in examples]


def as_csv(rows):
    return "".join(",".join(row) + "\n" for row in [HEADER, *rows])


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def xls(**sheets):
    book = xlwt.Workbook()
    for title, rows in sheets.items():
        sheet = book.add_sheet(title)
        for at, row in enumerate(rows):
            for column, cell in enumerate(row):
                sheet.write(at, column, cell)
    book.save(data := io.BytesIO())
    return data.getvalue()


def ods(**sheets):
    book = opendocument.OpenDocumentSpreadsheet()
    for title, rows in sheets.items():
        book.spreadsheet.addElement(sheet := table.Table(name=title))
        for row in rows:
            sheet.addElement(line := table.TableRow())
            for cell in row or [None]:
                kind = {"valuetype": "float", "value": cell} if isinstance(cell, int | float) else {}
                line.addElement(
                    box := table.TableCell(**({"valuetype": "string"} if isinstance(cell, str) else kind))
                )
                box.addElement(text.P(text="" if cell is None else str(cell)))
    book.write(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("workbook", [xlsx, xls, ods])
def test_a_workbook_is_read_from_its_data_sheet(read, workbook):
    rows = [
        ["Kettles"],
        [],
        [None, "Review", "Kept"],
        [None, "Boils fast", 1.0],
        [None, 404, 0],
        [None, "Unsure"],
    ]
    corpus = read(workbook(Notes=[["Read me first"]], Data=rows))
    assert pairs(corpus.train) == [("Boils fast", "1"), ("404", "0")]
    assert corpus.warnings == (
        "Read the sheet 'Data' and not 'Notes'. For another, pass --sheet.",
        "Left out 1 row without a label (row 6).",
    )


def test_a_sheets_warnings_count_rows(read):
    corpus = read(xlsx(Data=[HEADER, *TRAIN, HEADER, *TEST]))
    assert corpus.warnings == ("Left out 1 row repeating the header (row 5).",)


def test_a_sheet_is_chosen_by_name_or_number(read):
    book = xlsx(May=[HEADER, *TRAIN], June=[HEADER, *TRAIN[:2]])
    assert pairs(read(book, sheet="june").train) == pairs(read(book, sheet="2").train) == TRAIN[:2]
    with pytest.raises(DataError, match=r"--sheet 'July' is not one of its sheets: 'May', 'June'"):
        read(book, sheet="July")
    with pytest.raises(DataError, match="--sheet applies to workbooks"):
        read(as_csv(TRAIN), sheet="May")


PACKED = {
    "zip": zipped({"a/README.md": "Kettles", "a/k.csv": as_csv(TRAIN), "__MACOSX/a/._k.csv": "x"}),
    "workbook in a zip": zipped({"k.xlsx": xlsx(Data=[HEADER, *TRAIN])}),
    "bzip2": bz2.compress(as_csv(TRAIN).encode()),
    "xz": lzma.compress(as_csv(TRAIN).encode(), preset=0),
}


@pytest.mark.parametrize("form", PACKED)
def test_a_packed_table(read, form):
    corpus = read(PACKED[form])
    assert (pairs(corpus.train), corpus.warnings) == (TRAIN, ())


@pytest.mark.parametrize("form", PACKED)
def test_packing_does_not_get_past_the_limits(read, monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 40)
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *_: pytest.fail("It was unpacked."))
    with pytest.raises(DataError, match="40 bytes when unpacked"):
        read(PACKED[form])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"may.csv": "a", "june.csv": "b"}, "several files: 'may.csv', 'june.csv'"),
        ({"train-0.csv": as_csv(TRAIN), "train-1.csv": as_csv(TRAIN)}, "several files"),
        ({"train_text.txt": "a", "train_labels.txt": "b"}, "several files"),
        ({"readme.txt": "a"}, "no table"),
        ({"inner.zip": PACKED["zip"]}, "inside another"),
    ],
)
def test_unclear_archives(read, files, cause):
    with pytest.raises(DataError, match=cause):
        read(zipped(files))


def records(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


SPLITS = {
    "json": json.dumps({"version": 1, "test": records(TEST), "train": records(TRAIN)}),
    "json lists in a wrapper": json.dumps({"data": {"train": TRAIN, "validation": TEST}}),
    "sheets": xlsx(Test=[HEADER, *TEST], Train=[HEADER, *TRAIN]),
    "zip": zipped({"k/test.csv": as_csv(TEST), "k/train.csv": as_csv(TRAIN)}),
    "zipped folders": zipped({"test/k.csv": as_csv(TEST), "train/k.csv": as_csv(TRAIN)}),
}


@pytest.mark.parametrize("form", SPLITS)
def test_splits_in_one_file(read, form):
    corpus = read(SPLITS[form])
    assert (pairs(corpus.train), pairs(corpus.test), corpus.warnings) == (TRAIN, TEST, ())


def test_unused_keys_are_named_and_a_given_test_file_wins(write):
    file = write("k.json", json.dumps({"odd_train": {"size": 3}, "train": TRAIN, "test": TEST}))
    corpus = load_corpus(file, test=write("own.csv", as_csv(TRAIN[:1])))
    assert (pairs(corpus.train), pairs(corpus.test)) == (TRAIN, TRAIN[:1])
    assert "not 'odd_train'" in corpus.warnings[0]


@pytest.mark.parametrize(
    "names",
    [
        ("{}_text.txt", "{}_labels.txt"),
        ("X_{}.txt", "y_{}.txt"),
        ("{}.src", "{}.tgt"),
        ("{}.txt", "{}.labels"),
        ("{}/sentences.txt", "{}/labels.txt"),
    ],
)
def test_line_aligned_files(write, tmp_path, names):
    for split, rows in (("train", TRAIN), ("test", TEST)):
        for name, lines in zip(names, zip(*rows, strict=True), strict=True):
            write(name.format(split), "\r\n".join(lines) + "\r\n")
    corpus = load_corpus(tmp_path)
    assert (pairs(corpus.train), pairs(corpus.test)) == (TRAIN, TEST)
    assert pairs(load_corpus(tmp_path / names[0].format("train")).train) == TRAIN
    write(names[1].format("train"), "good\ngood\n")
    with pytest.raises(DataError, match=r"has 3 lines and .* has 2"):
        load_corpus(tmp_path)


@pytest.mark.parametrize(
    ("ending", "pack"), [("bz2", lambda data: bz2.compress(data, 1)), ("xz", lzma.compress)]
)
def test_any_packing_is_no_part_of_a_files_name(write, tmp_path, ending, pack):
    for name, lines in zip(("train.txt", "train.labels"), zip(*TRAIN, strict=True), strict=True):
        write(f"{name}.{ending}", pack("\n".join(lines).encode()))
    write("test.csv", as_csv(TEST))
    write(f"test.csv.{ending}", pack(as_csv(TEST).encode()))
    corpus = load_corpus(tmp_path)
    assert (pairs(corpus.train), pairs(corpus.test)) == (TRAIN, TEST)


@pytest.mark.parametrize("beside", ["good\nbad\n", "label\ngood\nbad\ngood\n"])
def test_a_file_with_its_own_labels_needs_no_other(write, beside):
    write("labels.txt", beside)
    assert pairs(load_corpus(write("texts.txt", as_csv(TRAIN))).train) == TRAIN


def test_aligned_texts_without_labels_are_left_out(write, tmp_path):
    write("train_text.txt", "Boils fast\nLeaks\nUnsure\n")
    write("train_labels.txt", "good\nbad\n\n")
    write("test_text.txt", "Hums, good\nDrips, bad\n")
    corpus = load_corpus(tmp_path)
    assert (len(corpus.examples), corpus.warnings) == (2, ("Left out 1 row without a label (line 3).",))
    assert "test_text.txt has no labels" in corpus.reading


def test_brat(write, tmp_path):
    for split in ("train", "test"):
        write(f"{split}/a.txt", "Dear all,\r\nInes left Lima.")
        write(f"{split}/a.ann", "T1\tPER 11 15\tInes\r\nT2\tLOC 21 25\tLima\r\nR1\tFrom Arg1:T1 Arg2:T2\r\n")
    write("train/b.txt", "North and South Quay")
    write("train/b.ann", "T1\tLOC 0 5;16 20\tNorth Quay\n")
    write("train/c.txt", "Not begun")
    corpus = load_corpus(tmp_path)
    assert [" ".join(example.tags) for example in corpus.train] == [
        "O O O B-PER O B-LOC O",
        "B-LOC O O B-LOC",
    ]
    assert "discontinuous" in corpus.warnings[0]
    assert "c.txt" in corpus.warnings[1]
    assert load_corpus(tmp_path / "test").train == load_corpus(tmp_path / "test/a.ann").train == corpus.test


def test_rasa(read):
    content = """
nlu:
- lookup: room
  examples: |
    - attic
- intent: dim
  examples: |
    - dim the [hall](room) lamp: now
    - less light in the [den]{"entity": "room"}, please
- intent: no
  examples:
  - text: |
      not that one
"""
    rows = [
        ("dim the hall lamp: now", "dim"),
        ("less light in the den, please", "dim"),
        ("not that one", "no"),
    ]
    assert pairs(read(content, "nlu.yml").train) == pairs(read(content).train) == rows
    with pytest.raises(DataError, match="YAML without"):
        read("intents:\n- dim: 1\n- no: 1\n", "domain.yml")


def test_the_option_reaches_a_test_workbook(write):
    train, test = (
        write(name, xlsx(A=[HEADER, *TRAIN * 2], B=[HEADER, *rows]))
        for name, rows in (("a", TRAIN), ("b", TEST))
    )
    assert pairs(load_corpus(train, test=test, options=ReadOptions(sheet="B")).test) == TEST
