import pickle

import pytest
from pydantic import TypeAdapter

from core.dashboard import jobs
from core.dashboard.widgets.setup.words import for_page
from core.errors import DataError, Finding, Option, WorthitError, use
from core.paths import data_dir


@pytest.mark.parametrize(
    ("finding", "in_a_terminal", "on_a_page"),
    [
        (Finding.of("No.", use("text_b"), "."), "No. Pass --text-b.", "No. Set “Second text”."),
        (
            Finding.of("No.", "Mend it, or ", use("header", False), "."),
            "No. Mend it, or pass --no-header.",
            "No. Mend it, or set “First row” to Data.",
        ),
        (
            Finding.of("is too few.", what=Option("max_train", "1")),
            "--max-train 1 is too few.",
            "“Most training rows” (1) is too few.",
        ),
        (Finding.of("No.", use("out"), "."), "No. Pass --out.", "No. Pass --out."),
    ],
)
def test_an_option_is_a_flag_or_a_control(finding, in_a_terminal, on_a_page):
    assert (str(finding), for_page(finding)) == (in_a_terminal, on_a_page)
    adapter = TypeAdapter(Finding)
    assert adapter.validate_json(adapter.dump_json(finding)) == finding


def test_prose_that_looks_like_a_flag_is_left_alone():
    prose = "Run `worthit run a.csv --label verdict` {}."
    assert for_page(WorthitError(prose).finding) == str(WorthitError(prose)) == prose


def test_a_page_names_an_upload_by_its_file_name():
    error = DataError("It is empty.").within(data_dir() / "uploads" / "0f3a" / "mine.csv")
    assert for_page(error.finding) == "mine.csv: It is empty."


def test_an_error_keeps_its_record_when_pickled():
    error = DataError("No.", use("label"), ".").within("a.csv")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.finding) == (DataError, "a.csv: No. Pass --label.", error.finding)


@pytest.mark.slow
def test_an_error_keeps_its_record_from_a_worker(tmp_path):
    file = tmp_path / "two.csv"
    file.write_text("text,topic,emotion\n" + "it boils fast,tea,joy\nthe lid broke,lid,anger\n" * 3)
    with pytest.raises(DataError) as raised:
        jobs.preflight(jobs.RunArguments(file))
    assert use("label") in raised.value.finding.fix
