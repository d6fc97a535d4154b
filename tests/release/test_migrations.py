"""What is known of formats 1 and 2 stands in one file, and what they lack is filled in there."""

import re
import shutil
from pathlib import Path

import pytest

import core
from core.errors import StudyError
from core.store.read import Study
from core.training.request import RunArguments, build_request
from core.training.resuming import with_stored_splits
from tests.tickets import tickets

CORE, SENTENCES = Path(core.__file__).parent, Path(__file__).with_name("format-1") / "sentences"
OLD = re.compile(r"formats? [12]\b|\[.format_version|word_hashes|circulant-seed|_USUAL_DEPTH", re.IGNORECASE)


def test_no_other_source_file_knows_an_old_format():
    files = [*CORE.rglob("*.py"), *CORE.with_name("pages").glob("*.py")]
    assert [file for file in files if OLD.search(file.read_text(encoding="utf-8"))] == [
        CORE / "store" / "migrations.py"
    ]


def test_a_study_without_folds_refuses_a_cross_validated_model_and_stays_as_it_is(tmp_path):
    study = shutil.copytree(SENTENCES, tmp_path / "study")
    with pytest.raises(StudyError, match="has no folds"):
        core.extend(study, embeddings="probe:tfidf", device="cpu")
    assert (study / "study.json").read_bytes() == (SENTENCES / "study.json").read_bytes()


@pytest.mark.parametrize("regrouped", [False, True])
def test_splits_by_a_named_column_are_kept_only_while_that_column_is_unchanged(tmp_path, no_arcs, regrouped):
    """Another seed stands for another way to draw them."""
    frame, file = tickets(), tmp_path / "tickets.csv"
    frame.to_csv(file, index=False)
    asked = {"options": core.ReadOptions(text="message", label="queue"), "group_by": "day"}
    study = Study(core.run(file, embeddings="majority", fractions=[1], seed=1, **asked).path)
    frame.assign(day=frame["day"].to_numpy()[:: -1 if regrouped else 1]).to_csv(file, index=False)
    request = build_request(RunArguments(file, **asked))
    assert request.splits.dataset.fingerprint != study.dataset.fingerprint
    assert (with_stored_splits(request, study).splits.dataset == study.dataset) != regrouped
