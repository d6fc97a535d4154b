"""What the study of corrected data takes over from the one before."""

import os
from dataclasses import replace

import pytest

import core
from core.analysis.doubt import outlook
from core.dashboard.jobs import stamp_of
from core.dashboard.jobs.reviewing import corrected_arguments
from core.goal import Goal
from core.store import notes
from core.store.library import open_study
from core.training.request import Source, build_request
from core.training.runner import run_study
from tests.tickets import tickets


@pytest.fixture
def next_version(home):
    def run(study):
        request = build_request(replace(corrected_arguments(study, "next"), embeddings=["majority"]))
        run_study(request, home / "studies" / "next", "cpu", lambda _: None, outlook)
        return open_study("next")

    return run


@pytest.mark.slow
def test_f1_stays_that_of_the_same_class_and_a_typed_goal_stands(quick_look, next_version, no_arcs):
    rows = tickets().query("queue in ('billing', 'login')")
    study = open_study(quick_look(rows, embeddings=["majority"], score="f1", positive="billing"))
    notes.keep_terms(study, goal=Goal(positive="login", min_recall=80))
    later = next_version(study)
    assert later.dataset.positive_label == "billing"
    assert notes.kept_terms(later).goal == Goal(positive="login", min_recall=80)


@pytest.mark.slow
def test_a_goal_whose_class_was_merged_away_is_dropped(quick_look, next_version, no_arcs):
    study = open_study(quick_look(tickets(), embeddings=["majority"], positive="delivery"))
    notes.keep_terms(study, margin=5)
    merged = study.dataset.labels.index("delivery")
    rows = tuple(row for row, (_, gold) in enumerate(study.labelled_ids()) if gold == (merged,))
    notes.decide(study, notes.RowDecision(action="relabel", rows=rows, label="shipping"))
    later = next_version(study)
    assert core.report(later.path).ladder
    assert (notes.kept_terms(later).goal, notes.kept_terms(later).margin) == (Goal(), 5)


@pytest.mark.parametrize("name", ["train.csv", "train/part.csv"])
def test_a_file_that_is_corrected_in_place_changes_the_stamp(tmp_path, name):
    (file := tmp_path / name).parent.mkdir(exist_ok=True)
    file.write_text("text,label\n")
    before = [stamp_of(Source(each)) for each in (tmp_path, file)]
    os.utime(file, (1, 1))
    assert stamp_of(Source(tmp_path)) != before[0] and stamp_of(Source(file)) != before[1]
