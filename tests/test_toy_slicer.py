"""A new slicer is this one definition, and its place in the list. A stored study needs no migration for it."""

import numpy as np
import pytest
import streamlit as st

import core
from core import slices
from core.slices.base import Grouping, Metric
from core.store.read import Study
from core.study import FULL
from tests.pages import open_page, select, text

LETTERS = Metric(
    "letters",
    "Letters",
    "Letters in the text",
    "How many letters a text has.",
    "terse",
    "wordy",
    lambda evidence: np.array(
        [sum(map(str.isalpha, each)) for each in evidence.texts["text"].to_pylist()], float
    ),
)


def by_but(study, units):
    if study.has_text:
        has_one = np.array(["but" in each for each in study.texts("test")["text"].to_pylist()], np.int64)
        yield Grouping("but", "Buts", ("without", "with"), has_one[units.example])


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    monkeypatch.setattr(slices, "SLICERS", [*slices.SLICERS, LETTERS, by_but])
    # The pages keep each study open, with the slices that it had at the time.
    st.cache_resource.clear()
    yield
    st.cache_resource.clear()


@pytest.mark.slow
def test_it_is_computed_for_a_study_that_was_stored_without_it():
    report = core.report("sample")
    assert {row.n_low + row.n_high for row in report.slices if row.metric == "letters"} == {320}
    assert {"letters", "but"} <= {group.by for group in report.groups}
    assert {"Letters", "without"} <= {
        cell.get_text() for cell in select(open_page("slices?study=sample&by=but"), "td")
    }
    assert "Letters in the text: " in text(
        open_page("examples?study=sample&metric=letters&half=high"), ".wi-meta"
    )


def test_it_is_left_out_where_there_is_no_text():
    assert {row.metric for row in core.report("cr").slices} == {"complexity", "ambiguity", "unseen"}


def test_a_new_study_stores_it(reviews_file):
    report = core.run(reviews_file, embeddings="tfidf", fractions=[1], device="cpu")
    assert "letters" in Study(report.path).stored_metrics(FULL)
