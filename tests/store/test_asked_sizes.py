"""`extend --fractions` trains what it adds at those sizes alone."""

import shutil

import pytest

import core
from core import paths
from core.analysis.report import decision_of
from core.reporting.document import report_html
from tests.pages import headline, open_page

SIZES = {"1of16", "1of4", "1of1"}


@pytest.fixture(scope="module")
def extended(new_home, reviews_file):
    """The majority class at three sizes, and then TF-IDF and a second seed at full size. With the last progress."""
    home, told = new_home(), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        core.run(reviews_file, home / "study", embeddings="majority", fractions="1/16,1/4,1", device="cpu")
        core.extend(home / "study", embeddings="tfidf", seeds=2, fractions="1", on_progress=told.append)
    return home / "study", told[-1]


@pytest.fixture
def study(extended):
    return shutil.copytree(extended[0], paths.studies_dir() / "study")


def sizes(study, key, seed=0):
    return {folder.name.partition("-")[0] for folder in study.glob(f"{key}/*-seed{seed}")}


def test_only_the_asked_size_is_trained_and_the_study_is_finished(study, extended):
    assert sizes(study, "runs/majority") == SIZES
    assert sizes(study, "runs/tfidf") == sizes(study, "runs/tfidf", 1) == {"1of1"}
    assert sizes(study, "runs/majority", 1) == {"1of1"}
    report, last = core.report(study), extended[1]
    assert (report.runs_finished, report.runs_planned) == (last.done, last.total) == (6, 6)
    assert not last.seconds_left
    assert core.extend(study) == report


def test_the_sizes_can_be_added_later_for_one_contender_or_for_all(study):
    core.extend(study, embeddings="tfidf", fractions="1/4")
    assert (sizes(study, "runs/tfidf"), sizes(study, "runs/majority", 1)) == ({"1of4", "1of1"}, {"1of1"})
    assert core.extend(study, fractions="1/16,1/4").runs_finished == 12


def test_a_linear_rung_gets_the_asked_size_and_the_largest(study, no_arcs):
    report = core.extend(study, embeddings="probe:tfidf", fractions="1/4")
    assert sizes(study, "look/runs/tfidf") == {"1of4", "1of1"}
    assert sizes(study, "runs/tfidf") == {"1of1"}
    assert report.runs_finished == report.runs_planned == 8


def test_it_is_reported_and_moved_as_it_is(study, tmp_path):
    report = core.report(study)
    points = [(each.embedding, each.fraction, len(each.seed_scores)) for each in report.curves]
    assert points == [("majority", 1 / 16, 1), ("majority", 1 / 4, 1), ("majority", 1, 2), ("tfidf", 1, 2)]
    assert "TF-IDF" in report_html(decision_of(report), True)
    core.export_study(study, tmp_path / "a.zip")
    copy = core.report(core.import_study(tmp_path / "a.zip", name="copy"))
    assert (copy.curves, copy.runs_planned) == (report.curves, 6)


@pytest.mark.parametrize("name", ["verdict", "curves", "slices", "examples"])
def test_the_pages_show_it_as_finished(study, name):
    page = open_page(f"{name}?study=study")
    assert headline(page)
    assert not [each.value for each in page.info if "runs are finished" in each.value]
