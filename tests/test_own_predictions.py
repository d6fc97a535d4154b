import json
import shutil

import pandas as pd
import pytest

import core
from core import paths
from core.store.library import open_study


def copied(name, source=paths.BUNDLED / "studies"):
    return shutil.copytree(source / name, paths.studies_dir() / "mine")


@pytest.fixture
def study():
    return copied("sample")


@pytest.fixture
def rows(tmp_path):
    """The test rows, with GloVe's answers as the user's."""
    core.export_examples("sample", tmp_path / "rows.csv")
    return pd.read_csv(tmp_path / "rows.csv")[["text", "label", "glove"]].rename(
        columns={"glove": "prediction"}
    )


@pytest.fixture
def compare(study, tmp_path):
    def run(frame, **arguments):
        frame.to_csv(tmp_path / "mine.csv", index=False)
        return core.compare(study, tmp_path / "mine.csv", **arguments)

    return run


def final(report):
    return {point.embedding: point.score for point in report.curves if point.fraction == 1}


def test_rows_match_in_any_order_case_and_spacing(rows, compare):
    messy = rows.sample(frac=1, random_state=0).assign(prediction=lambda f: f["prediction"].str.upper())
    messy.iloc[:50, 0] = messy.iloc[:50, 0].str.upper().str.replace(" ", "  ")
    stray = pd.DataFrame({"text": ["Not in the study"], "label": "x", "prediction": "a label of no test row"})
    report = compare(pd.concat([messy, stray]), name="Production")
    assert final(report)["own-production"] == final(report)["glove"]
    assert report.notes["own-production"][1:] == ("1 prediction matched no row of the study.",)
    assert report.verdict == core.report("sample").verdict
    assert report.runs_planned == core.report("sample").runs_planned


def test_missing_rows_are_refused_by_number_or_filled_and_reported(rows, compare, study):
    before = (study / "study.json").read_bytes()
    with pytest.raises(core.WorthitError, match=r"no prediction for 2 of the 320 test rows \(#1, #2"):
        compare(rows[2:])
    assert (study / "study.json").read_bytes() == before
    assert "2 test rows had none" in compare(rows[2:], allow_missing=True).notes["own-your-model"][1]
    with pytest.raises(core.WorthitError, match="320 of the 320"):
        compare(rows.assign(text=rows["text"] + " changed"), allow_missing=True)


@pytest.mark.slow
def test_unknown_labels_conflicts_and_the_gold_column_are_named(rows, compare, tmp_path):
    with pytest.raises(core.WorthitError, match="predicts 'meh'"):
        compare(rows.assign(prediction="meh"))
    other = rows[:1].replace({"prediction": {"negative": "positive", "positive": "negative"}})
    assert "1 row had predictions that differ" in compare(pd.concat([rows, other])).notes["own-your-model"][1]
    with pytest.raises(core.WorthitError, match=r"from 'label' .* equals its gold label"):
        compare(rows[["text", "label"]], ms=1)
    report = compare(rows[["text", "label"]])
    assert "equals its gold label" in report.notes["own-your-model"][-1]
    assert [key for key in report.contenders if key.startswith("own")] == ["own-your-model"]  # replaced
    assert final(report)["own-your-model"] == 100
    assert report.verdict.caveats[0].startswith("Your own model: Your model scores 100.0")
    for given in (report, "mine"):
        core.export_report(given, tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert "equals its gold label" in page
        assert "worthit compare mine mine.csv" in page


def test_names_stay_apart(rows, compare):
    for name in ("v1.0", "v1 0", "模型"):
        report = compare(rows, name=name)
    assert list(report.contenders.values())[-3:] == ["v1.0", "v1 0", "模型"]
    with pytest.raises(core.WorthitError, match="cannot name"):
        compare(rows, name="BERT-base")


def test_they_survive_an_export_without_text_and_reach_the_csv(rows, compare, study, tmp_path):
    before = compare(rows)
    core.export_study(study, tmp_path / "study.zip", with_text=False)
    assert core.report(core.import_study(tmp_path / "study.zip", name="copy")).curves == before.curves
    core.export_examples(study, tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["own-your-model"].tolist() == rows["prediction"].tolist()


def test_tags_from_a_conll_file(tmp_path):
    study = open_study(copied("sample-entities"))
    tags = iter(study.predicted(study.runs_at("glove", 1)[0]))
    sentences = (
        "".join(f"{w} {study.task.tags[next(tags)]}\n" for w in s)
        for s in study.texts("test")["words"].to_pylist()
    )
    (tmp_path / "mine.conll").write_text("\n".join(sentences), encoding="utf-8")
    scores = final(core.compare(study.path, tmp_path / "mine.conll"))
    assert scores["own-your-model"] == scores["glove"]


def test_numbers_for_pairs_from_the_command(task_studies, cli, tmp_path):
    study = copied("similarity", task_studies / "studies")
    core.export_examples(study, tmp_path / "rows.csv")
    assert cli("compare", study, tmp_path / "rows.csv", "--label", "bert", "--name", "Twin").returncode == 0
    scores = {p["embedding"]: p["score"] for p in json.loads(cli("report", study, "--json").stdout)["curves"]}
    assert scores["own-twin"] == pytest.approx(scores["bert"])
    by_size, _, leads = cli("report", study).stdout.partition("by training rows")[2].partition("Against")
    assert "Twin" not in by_size and "Twin" in leads


def test_a_bundled_study_and_a_missing_file_are_refused(study, tmp_path):
    with pytest.raises(core.WorthitError, match="is bundled"):
        core.compare("sample", tmp_path / "gone.csv")
    with pytest.raises(core.WorthitError, match="is not a file"):
        core.compare(study, tmp_path / "gone.csv")
