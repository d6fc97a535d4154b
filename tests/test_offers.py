"""The terminal offers a further step only where `extend` would take it."""

import pytest

import core
from core.analysis.decision import Decision, Terms
from core.reporting.offers import offers
from core.store import layout, write
from core.store.costs import Costs
from core.store.read import Study

OFFER = "For that: worthit extend"


@pytest.mark.parametrize(("with_text", "is_offered"), [(True, True), (False, False)])
def test_a_copy_is_offered_more_training_only_with_its_text(cli, tmp_path, with_text, is_offered):
    core.export_study("sample", tmp_path / "copy.zip", with_text=with_text)
    assert core.report(core.import_study(tmp_path / "copy.zip", name="copy")).dataset.title == "copy"
    assert (OFFER in cli("report", "copy").stdout) is is_offered


def test_a_bundled_study_is_offered_none(cli):
    printed = cli("report", "sample")
    assert printed.returncode == 0 and OFFER not in printed.stdout


@pytest.mark.slow
def test_the_time_of_the_papers_study_takes_in_the_tuning_that_comes_first(reviews_file):
    study = Study(core.run(reviews_file, preset="look", embeddings="tfidf,tokens:bert-tiny").path)
    write.save_record(
        study.path / layout.COSTS, Costs(machine="any", models={}, estimates={"tune": 9, "heads": 4})
    )
    assert [each.seconds for each in offers(Decision(Study(study.path), Terms(margin=0)), every=True)][
        -1
    ] == 13
