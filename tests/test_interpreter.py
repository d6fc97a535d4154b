import pytest

from core.errors import StudyError, WorthitError
from core.interpreter import in_fresh_process
from core.store.library import checked_name, list_studies


def test_the_answer_comes_back_with_its_types():
    assert in_fresh_process(list_studies) == list_studies()


def test_an_error_comes_back_as_the_same_record():
    with pytest.raises(StudyError) as here:
        checked_name("../é")
    with pytest.raises(StudyError) as there:
        in_fresh_process(checked_name, "../é")
    assert there.value.finding == here.value.finding


def test_a_crash_is_told_by_its_last_line():
    with pytest.raises(WorthitError, match=r"The worker crashed: AttributeError: .*no attribute '<lambda>'"):
        absent = lambda: None  # noqa: E731
        absent.__module__ = "core.paths"
        in_fresh_process(absent)
