"""The verdict of the bundled sample, after its stored records are changed in one way."""

import json
import shutil

import pandas as pd
import pytest

import core
from core.paths import BUNDLED


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(BUNDLED / "studies" / "sample", tmp_path / "study")


def edit(file, change):
    stored = json.loads(file.read_text())
    change(stored)
    file.write_text(json.dumps(stored))


def edit_run(study, key, **fields):
    edit(study / "runs" / key / "1of1-seed0" / "run.json", lambda run: run.update(fields))


def caveats(study, **terms):
    return {caveat.partition(":")[0]: caveat for caveat in core.report(study, **terms).verdict.caveats}


def test_each_outcome_says_where_the_gap_lies():
    gap = core.report("sample").verdict.gap
    found = [
        core.report("sample", margin=m).verdict
        for m in (gap.low - 0.1, gap.high + 0.1, gap.low + 1, gap.value)
    ]
    assert [verdict.summary.partition(":")[0] for verdict in found] == [
        "Worth it",
        "Not worth it",
        *["Inconclusive"] * 2,
    ]
    assert ["above" in found[0].advice, "under" in found[1].advice, "both sides" in found[2].advice] == [
        True
    ] * 3


def test_the_score_changes_the_gap_and_must_apply():
    assert (
        core.report("sample", score="mcc").verdict.gap.value > 1.5 * core.report("sample").verdict.gap.value
    )
    with pytest.raises(core.WorthitError, match="pearson does not apply"):
        core.report("sample", score="pearson")


def test_caveats_appear_only_where_they_apply(study):
    edit_run(study, "bert", flags=[])
    edit_run(study, "glove", flags=[])
    assert set(caveats(study, margin=0)) == {"One seed", "Small test set"}
    assert set(caveats(study, margin=20)) == {"One seed", "Frozen only"}

    edit_run(study, "glove", flags=["still_improving"])
    edit(
        study / "study.json", lambda stored: stored["contenders"][1].update(coverage=0.6, truncated_rows=300)
    )
    examples = pd.read_parquet(study / "examples.parquet")
    examples.loc[examples.index[-20:], "id"] = examples["id"][:20].to_numpy()
    examples.to_parquet(study / "examples.parquet")
    found = caveats(study)
    assert "GloVe" in found["Unconverged"]
    assert "60%" in found["Poor coverage"]
    assert "300 rows" in found["Long texts"]
    assert "20 of the 320" in found["Leakage"]


@pytest.mark.slow
def test_a_contender_that_lags_is_left_out_and_does_not_shrink_the_verdict(study, tmp_path):
    for folder in sorted((study / "runs" / "random").iterdir()):
        shutil.rmtree(folder)
        report = core.report(study)
        assert report.verdict.gap.value == core.report("sample").verdict.gap.value
    assert "Random" in caveats(study)["Unfinished"]
    core.export_report(report, tmp_path / "report.html")
    core.export_examples(study, tmp_path / "examples.csv")
    assert "random" not in pd.read_csv(tmp_path / "examples.csv")


def test_an_unfinished_study_is_judged_at_its_largest_finished_size(study):
    shutil.rmtree(study / "runs" / "bert" / "1of1-seed0")
    assert "1/4" in caveats(study)["Not at full size"]
    shutil.rmtree(study / "runs" / "bert")
    assert core.report(study).verdict.summary.startswith("No verdict yet")
