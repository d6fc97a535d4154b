import gzip
import io
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from core.data import limits
from core.errors import DataError

TABLE = "text,label\n" + "".join(f"remark number {n},c{n % 5}\n" for n in range(20))


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MAX_FILE_BYTES", 50, "50 bytes"),
        ("MAX_UNPACKED_BYTES", 200, "200 bytes when unpacked"),
        ("MAX_ROWS", 19, "19 rows"),
        ("MAX_LINES", 10, "10 lines"),
        ("MAX_COLUMNS", 1, "1 columns"),
        ("MAX_CELLS", 30, "30 cells"),
        ("MAX_TEXT_CHARACTERS", 15, "line 12 has 16 characters"),
        ("MAX_CLASSES", 4, "5 classes"),
    ],
)
def test_each_limit_is_named(read, monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(DataError, match=cause):
        read(gzip.compress(TABLE.encode()))


def test_a_workbook_is_measured_before_it_is_unpacked(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2000)
    with pytest.raises(DataError, match="when unpacked"):
        read(data.getvalue())


@pytest.mark.parametrize("depth", [40, 100_000])
def test_deep_json(read, depth):
    with pytest.raises(DataError, match="nested deeper"):
        read('{"text": "a", "label": ' + "[" * depth + "]" * depth + "}")


def test_quotes_that_never_close_are_read_in_linear_time(read):
    start = time.process_time()
    corpus = read("id,text,label\n" + "".join(f'{n}","remark {n},{n % 2}\n' for n in range(10_000)))
    assert len(corpus.train) == 10_000
    assert time.process_time() - start < 3


@pytest.mark.parametrize(
    "label", ["1" * 200_000 + "x", "['a' '" + "\\'" * 100_000 + "]"], ids=["digits", "quotes"]
)
def test_a_huge_label_cell_is_read_in_linear_time(read, label):
    start = time.process_time()
    assert len(read(f"text\tlabel\na\t{label}\nb\t0\nc\t1\n").train) == 3
    assert time.process_time() - start < 3


def test_importing_the_readers_loads_no_heavy_library():
    heavy = "torch spacy streamlit datasets pandas numpy pyarrow python_calamine requests chardet yaml"
    script = f"import sys, core.data.load, core.data.checks; print(set({heavy!r}.split()) & set(sys.modules))"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert result.stdout.strip() == "set()", result.stderr
