"""What New study and Extend offer, and what they refuse before a job starts."""

import json
import shutil

import pytest
from streamlit.testing.v1 import AppTest

import core
from core.dashboard import jobs
from core.reporting.wording import plain
from core.store import job_board, write
from core.store.manage import rename_study
from core.store.read import Study
from tests.pages import headline, open_page, press, rerun
from tests.test_setup_pages import act_on, confirm, no_process_starts, study, tickets, trained, upload, widget  # noqa: F401


def asked(name):
    with job_board.board() as board:
        return board[name].ticket.arguments


def test_tuning_takes_unlabelled_texts_and_extra_rows():
    page = upload(open_page("new"), tickets())
    rerun(widget(page.selectbox, "What to train").set_value("tune"))
    for label, content in (("Unlabelled texts", b"one more\n"), ("Extra training rows", tickets(9, " more"))):
        rerun(widget(page.file_uploader, label).set_value((f"{label[:5]}.csv", content, "text/csv")))
    press(page, "Start")
    arguments = asked("tickets")
    assert arguments["preset"] == "tune"
    assert arguments["unlabelled"].endswith("Unlab.csv") and arguments["extra_train"].endswith("Extra.csv")


def test_the_form_after_a_start_has_new_widgets_and_no_file():
    page = upload(open_page("new"), tickets())
    before = {each.key for each in page.file_uploader}
    press(page, "Start").query_params.clear()
    assert headline(rerun(page)).startswith("Bring a file")
    assert before.isdisjoint(each.key for each in page.file_uploader)


def test_a_first_look_at_questions_is_refused_before_it_starts():
    rows = ({"question": f"Who is {n}?", "context": f"It is Ann{n}.", "answer": f"Ann{n}"} for n in range(60))
    page = upload(open_page("new"), "\n".join(map(json.dumps, rows)).encode(), "asked.jsonl")
    rerun(widget(page.selectbox, "What to train").set_value("look"))
    assert "Only the first look" in page.error[0].value and "Start" not in [
        each.label for each in page.button
    ]
    assert jobs.all_jobs() == []


def test_extend_says_what_a_first_look_has_and_starts_only_what_is_chosen(tmp_path):
    (tmp_path / "look.csv").write_bytes(tickets())
    core.run(
        tmp_path / "look.csv", preset="look", embeddings=["tfidf", "majority"], fractions=[1], device="cpu"
    )
    page = act_on("Extend", "look")
    assert any("has 2 linear models" in each.value for each in page.markdown)
    assert "Nothing was added" in confirm(page, "Extend").error[0].value and jobs.all_jobs() == []
    press(act_on("Extend", "look"), plain("Fine-tune"))
    assert asked("look")["preset"] == "tune"


def test_a_stopped_extension_can_be_withdrawn_under_a_new_name(study):  # noqa: F811
    jobs.extend(study, seeds=2)
    write.save_manifest(study, Study(study).manifest.model_copy(update={"seeds": (0, 1)}))
    renamed = rename_study(study, "other")
    press(open_page("studies"), "Withdraw")
    assert (Study(renamed).manifest.seeds, jobs.all_jobs()) == ((0,), [])


def estimate_of(disk_bytes):
    from core.dashboard.widgets.setup.estimate import _describe
    from core.training.progress import Preflight

    _describe(Preflight({"train": 9}, (), 60, disk_bytes, "cpu", 9))


@pytest.mark.parametrize(("share", "warnings"), [(0.5, 0), (2, 1)])
def test_a_study_that_will_not_fit_on_the_disk_is_warned_of(tmp_path, monkeypatch, share, warnings):
    monkeypatch.setenv("WORTHIT_HOME", str(tmp_path / "not made yet"))
    page = rerun(AppTest.from_function(estimate_of, args=(share * shutil.disk_usage(tmp_path).free,)))
    assert ["will not fit" in each.value for each in page.warning] == [True] * warnings
