"""The terminal offers a further step only where `extend` would take it."""

import pytest

import core

OFFER = "For that: worthit extend"


@pytest.mark.parametrize(("with_text", "is_offered"), [(True, True), (False, False)])
def test_a_copy_is_offered_more_training_only_with_its_text(cli, tmp_path, with_text, is_offered):
    core.export_study("sample", tmp_path / "copy.zip", with_text=with_text)
    core.import_study(tmp_path / "copy.zip", name="copy")
    assert (OFFER in cli("report", "copy").stdout) is is_offered


def test_a_bundled_study_is_offered_none(cli):
    printed = cli("report", "sample")
    assert printed.returncode == 0 and OFFER not in printed.stdout
