import subprocess
import sys

import altair as alt
import pandas as pd
import pytest
from datasets import Dataset, DatasetDict

import core
from tests.tickets import tickets

READING = core.ReadOptions(text="message", label="queue")


def test_a_table_in_memory_reads_as_its_file_does(tickets_file):
    frame, expected = tickets(), core.check(tickets_file, options=READING)
    labelled = Dataset.from_pandas(frame.query("queue != ''"), preserve_index=False).class_encode_column(
        "queue"
    )
    for data in (frame, frame.set_index("id"), frame.assign(mixed=[1, "a", None] * 80), labelled.shuffle(0)):
        found = core.check(data, options=READING)
        assert (found.rows, found.labels) == (expected.rows, expected.labels)
    splits = DatasetDict(train=labelled.select(range(200)), test=labelled.select(range(200, 239)))
    assert core.check(splits, options=READING).splits == {"train": 200, "test": 39}
    assert core.check(frame[:200], test=frame[200:], options=READING).splits == {"train": 199, "test": 40}


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (["a", "b"], "A list is no dataset"),
        (Dataset.from_dict({"text": ["a"]}).to_iterable_dataset(), "is streamed"),
        (tickets()[["message"]], "^dataframe: It has one column"),
    ],
    ids=["list", "stream", "one column"],
)
def test_what_is_no_dataset_gets_a_message_without_a_scratch_path(data, says):
    with pytest.raises(core.WorthitError, match=says):
        core.check(data)


def test_a_dataframe_gives_the_study_of_its_file_and_keeps_its_index(study, quick_look):
    report = quick_look(tickets().set_index("id"))
    assert report.dataset.fingerprint == study.dataset.fingerprint
    assert report.commands[0].startswith("worthit run dataframe.parquet")
    assert report.to_pandas("rows")["id"][0] == "T-000"


@pytest.mark.parametrize("yes", [True, 1, 1.0])
def test_a_class_may_be_named_as_the_table_holds_it(yes):
    rows = tickets().assign(queue=lambda own: (own["queue"] == "login").astype(type(yes)))
    settings = {"options": READING, "preset": "look", "embeddings": ["tfidf"], "fractions": [1]}
    assert core.run(rows, positive=yes, min_recall=50, **settings).goal.positive in ("true", "1")


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_extra_rows_may_be_a_table_and_harmful_ones_are_named(is_shuffled):
    rows = tickets(900)[["message", "queue"]]
    extra = rows[150:].assign(queue=lambda own: own["queue"].sample(frac=1, random_state=0).to_numpy())
    settings = {"options": READING, "preset": "look", "embeddings": ["tfidf"], "fractions": [1]}
    report = core.run(rows[:150], extra_train=extra if is_shuffled else rows[150:], **settings)
    assert ("harmful_rows" in [each.kind for each in report.verdict.findings]) == is_shuffled


def test_predict_and_compare_take_tables_and_a_string_that_names_a_file_is_read(study, tmp_path, caplog):
    frame = pd.DataFrame({"ref": [7, 8], "text": ["a refund of my invoice", "reset my password"]})
    frame.to_csv(tmp_path / "new.csv", index=False)
    for given in (frame, Dataset.from_pandas(frame), frame["text"], str(tmp_path / "new.csv")):
        found = core.predict("tickets", given, embeddings=["tfidf"])
        assert [each.answers["tfidf"].label for each in found] == ["billing", "login"]
    core.predict(core.report("tickets"), ["a refund", str(tmp_path / "new.csv")], embeddings=["tfidf"])
    assert "new.csv' is labelled as a text" in caplog.text
    own = pd.DataFrame({"text": tickets()["message"], "prediction": ["login", "billing"] * 120})
    assert "Mine" in core.compare("tickets", own, name="Mine").contenders.values()


def test_a_report_is_short_shows_as_html_and_gives_frames_and_charts(study):
    report = core.report("tickets")
    assert len(repr(report)) < 120 and report.recommendation.action in repr(report)
    assert "<table>" in report._repr_html_() and report.ladder[0].name in report._repr_html_()
    assert report.to_pandas("ladder")["score"].tolist() == [rung.score for rung in report.ladder]
    assert len(report.to_pandas("curves")) == len(report.curves) and "abs_low" in report.to_pandas("slices")
    charts = report.charts()
    assert {"ladder", "curves", "complexity"} <= set(charts)
    assert all(isinstance(chart, alt.LayerChart) and chart.to_dict() for chart in charts.values())
    with pytest.raises(core.WorthitError, match="Use one of: ladder"):
        report.to_pandas("rungs")


def test_the_manuals_import_works_in_a_clone(request):
    code = "from worthit import Report, run; from worthit.core import run as same; assert run is same"
    subprocess.run([sys.executable, "-c", code], cwd=request.config.rootpath, check=True)
