from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import core
from core.analysis import browse
from core.analysis.groups import group_leads
from core.analysis.suspects import suspects_of
from core.paths import BUNDLED
from core.slices.column import by_value
from core.store.library import open_study


@pytest.fixture
def frame(tmp_path):
    core.export_examples("sample", tmp_path / "examples.csv")
    extra = pd.read_csv(BUNDLED / "data" / "reviews.csv").drop(columns="label")
    exported = pd.read_csv(tmp_path / "examples.csv").drop(columns=["style", "topic"])
    return exported.merge(extra, on="text", how="left")


def test_groups_of_a_real_study_agree_with_pandas(frame):
    report, view = core.report("sample"), browse.default_view(open_study("sample"))
    lead = 100.0 * (frame[report.verdict.cheap] != frame["label"]) - 100.0 * (frame["bert"] != frame["label"])
    assert {"complexity", "ambiguity", "unseen", "length", "class", "column:style"} <= {
        g.by for g in report.groups
    }
    for by, column in (("class", "label"), ("column:style", "style"), ("column:topic", "topic")):
        groups = [group for group in report.groups if group.by == by]
        assert sum(group.share_of_gap for group in groups) == pytest.approx(1)
        for group in groups:
            if group.name != "(all others)":
                inside = frame[column] == group.name
                assert (group.size, group.lead.value) == (inside.sum(), pytest.approx(lead[inside].mean()))
                assert browse.select(view, browse.Filter(group=(by, group.name))).tolist() == list(
                    frame.index[inside]
                )


def test_looking_at_many_groups_rarely_finds_one_by_chance():
    rng, groups, rows = np.random.default_rng(0), 20, 2000
    found = {1.96: [], NormalDist().inv_cdf(1 - 0.025 / groups): []}
    for _ in range(300):
        lead, member = (
            rng.choice([-100.0, 100, 0], rows, p=[0.05, 0.1, 0.85]),
            rng.integers(groups, size=rows),
        )
        for z, trials in found.items():
            leads, surplus = group_leads(lead, member, np.arange(rows), 100, z)
            trials.append(
                (
                    any(each.excludes_zero for each in surplus),
                    any(not each.low <= 5 <= each.high for each in leads),
                )
            )
    uncorrected, corrected = (np.mean(trials, axis=0) for trials in found.values())
    assert (uncorrected > 0.3).all()
    assert (corrected <= 0.05).all()


def test_a_real_difference_stands_out_and_copies_within_a_sentence_add_no_certainty():
    member = np.arange(400) % 2
    lead = 100.0 * (member == 1) * (np.arange(400) < 160)
    once, surplus = group_leads(lead, member, np.arange(400), 100, 3)
    assert surplus[0].high < 0 < surplus[1].low
    copied, _ = group_leads(*(np.repeat(each, 5) for each in (lead, member, np.arange(400))), 100, 3)
    assert copied[1].high - copied[1].low == pytest.approx(once[1].high - once[1].low, rel=0.05)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["b", "a", "", "b"], {"a": 1, "b": 2, "(empty)": 1}),
        ([str(n) for n in range(1, 21)], {"1 to 5": 5, "6 to 10": 5, "11 to 15": 5, "16 to 20": 5}),
        (["0"] * 40 + [f"{n}.5" for n in range(13)], {"0": 40, "0.5 to 12.5": 13}),
        (
            [f"{n:,}.00" for n in range(500, 2100, 100)],
            {"500 to 800": 4, "900 to 1200": 4, "1300 to 1600": 4, "1700 to 2000": 4},
        ),
        ([f"id{n}" for n in range(30)] + ["x"] * 2, {"x": 2, "(all others)": 30}),
        (
            [f"2024-01-{day:02} 09:00" for day in range(1, 17)],
            {f"2024-01-{day:02} to 2024-01-{day + 3:02}": 4 for day in (1, 5, 9, 13)},
        ),
    ],
)
def test_a_column_is_grouped_by_what_it_holds(cells, expected):
    names, member = by_value(cells)
    assert pd.Series(np.array(names)[member]).value_counts().to_dict() == expected


def test_the_reports_likely_label_errors_are_the_first_of_the_review(frame):
    report, suspects = core.report("sample"), suspects_of(open_study("sample"))
    rows = report.to_pandas("rows")
    likely = rows[(rows["split"] == "test") & (rows["suspect_rank"] <= suspects.likely)]
    listed = frame[frame["example"].isin(report.likely_label_errors)]
    assert len(likely) and sorted(listed["text"]) == sorted(likely["text"])
