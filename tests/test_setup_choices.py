"""What New study and Extend offer, and what they refuse before a job starts."""

import json

from core import jobs
from core.store import job_board
from tests.pages import headline, open_page, press, rerun
from tests.test_setup_pages import no_process_starts, study, tickets, trained, upload, widget  # noqa: F401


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
