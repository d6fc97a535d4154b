"""New study and Studies without a browser: what a user chose or stored is never lost or left behind."""

import os
import shutil
from fractions import Fraction

import pytest

import core
from core.dashboard import jobs
from core.dashboard.jobs import control, worker
from core.dashboard.widgets.setup import estimate, progress
from core.errors import StudyError
from core.store import job_board, write
from core.store.commands import read_options
from core.store.manage import delete_study, rename_study
from core.store.read import Study
from core.training.manifests import extended, grown
from core.training.request import Extension
from tests.pages import go_to, headline, open_page, press, rerun, text


@pytest.fixture(autouse=True)
def no_process_starts(monkeypatch, one_process):
    """A job is put on the board, and has no worker: so it reads as one that died."""
    monkeypatch.setattr(control, "_launch", lambda *_: os.getpid())
    monkeypatch.setattr(estimate, "show", lambda *_: None)


def tickets(rows=60, fixed=""):
    lines = (f"ticket number {n}{fixed},{'ab'[n % 2]},{'xyz'[n % 3]}" for n in range(rows))
    return "\n".join(["message,label,team", *lines]).encode()


@pytest.fixture(scope="module")
def trained(new_home):
    """A study of an upload, whose label is not the column that would be guessed."""
    home = new_home()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        file = jobs.keep_upload("tickets.csv", tickets())
        core.run(
            file, options=core.ReadOptions(label="team"), embeddings=["tfidf"], fractions=[1], device="cpu"
        )
    return home


@pytest.fixture
def study(trained, home):
    shutil.copytree(trained / "uploads", home / "uploads")
    return shutil.copytree(trained / "studies" / "tickets", home / "studies" / "tickets")


def uploads(home):
    return [file.read_bytes() for file in home.glob("uploads/*/*")]


def widget(widgets, label):
    return next(each for each in widgets if each.label == label)


def upload(page, content, name="tickets.csv"):
    return rerun(page.file_uploader[0].set_value((name, content, "text/csv")))


def act_on(action, name="tickets", page=None):
    return rerun((page or open_page("studies")).button(key=f"study:{action}:{name}").click())


def confirm(page, label):
    """A dialog's own button, and not the one that opened it."""
    return rerun(next(each for each in page.button if each.label == label and not each.key).click())


def test_an_upload_goes_with_the_last_study_that_uses_it(study, home):
    delete_study(shutil.copytree(study, study.with_name("twin")))
    assert uploads(home) == [tickets()]
    delete_study(study)
    assert uploads(home) == []


def test_an_upload_that_never_became_a_study_is_cleared(study, home):
    os.utime(jobs.keep_upload("left.csv", b"by a visitor who has gone").parent, (0, 0))
    for folder in home.glob("uploads/*"):
        os.utime(folder, (0, 0))
    page = upload(upload(open_page("new"), tickets(61)), tickets(62))
    assert sorted(uploads(home)) == [tickets(), tickets(62)]
    go_to(page, "studies")
    assert uploads(home) == [tickets()]


def test_a_file_corrected_in_place_is_refused_at_once_under_its_studys_name(study, tmp_path):
    file = tmp_path / "tickets.csv"
    file.write_bytes(tickets())
    jobs.start("again", jobs.RunArguments(file))
    shutil.copytree(study, study.with_name("again"))
    jobs.start("again", jobs.RunArguments(file))  # the same data resumes
    file.write_bytes(tickets(fixed=" corrected"))
    os.utime(file, (1, 1))
    with pytest.raises(StudyError, match="already a study called 'again'"):
        jobs.start("again", jobs.RunArguments(file))


def test_a_corrected_upload_keeps_the_label_column_and_the_name():
    page = upload(open_page("new"), tickets())
    rerun(widget(page.selectbox, "Label").set_value("team"))
    rerun(widget(page.text_input, "Study name").set_value("My tickets"))
    upload(page, tickets(fixed=" corrected"), "tickets (1).csv")
    assert "in 3 classes" in headline(page)
    assert widget(page.text_input, "Study name").value == "My tickets"
    upload(page, tickets().replace(b"team", b"owner"), "other.csv")
    assert "in 2 classes" in headline(page)
    assert widget(page.text_input, "Study name").value == "other"


def test_the_name_outlasts_a_label_column_that_cannot_be_read():
    page = upload(open_page("new"), tickets())
    rerun(widget(page.text_input, "Study name").set_value("My tickets"))
    rerun(widget(page.selectbox, "Labels are").set_value("number"))
    assert "cannot be read" in headline(page)
    rerun(widget(page.selectbox, "Labels are").set_value("class"))
    assert widget(page.text_input, "Study name").value == "My tickets"


def test_a_name_that_the_user_chose_heads_the_pages(tmp_path):
    (tmp_path / "tickets.csv").write_bytes(tickets())
    request = worker.build_request(jobs.RunArguments(tmp_path / "tickets.csv"))
    assert worker._titled(request, "My tickets").splits.dataset.title == "My tickets"


def test_text_is_attached_by_the_reading_that_made_the_study(study, tmp_path):
    assert read_options(Study(study).manifest) == core.ReadOptions(label="team")
    (tmp_path / "tickets.csv").write_bytes(tickets())
    core.export_study(study, tmp_path / "bare.zip", with_text=False)
    by_page, by_call = (core.import_study(tmp_path / "bare.zip", name=name) for name in ("page", "call"))
    refused = press(upload(act_on("Attach text", "page"), tickets(fixed=" other")), "Attach")
    assert "lacks" in refused.error[0].value and widget(refused.selectbox, "Label")
    page = upload(act_on("Attach text", "page"), tickets())
    assert widget(page.selectbox, "Label").value == "team"
    press(page, "Attach")
    core.attach(by_call, tmp_path / "tickets.csv")
    for attached in (by_page, by_call):
        assert Study(attached).all_texts["extra"] == Study(study).all_texts["extra"]
    (tmp_path / "saved anew.csv").write_bytes(tickets().replace(b"team", b"owner"))
    assert Study(
        core.attach(core.import_study(tmp_path / "bare.zip", name="anew"), tmp_path / "saved anew.csv")
    ).has_text


def test_a_second_compared_model_stands_beside_the_first_and_can_be_removed(study):
    def compared():
        return [each.name for each in Study(study).manifest.contenders if each.role == "given"]

    answers = tickets().replace(b"team", b"prediction")
    for _ in range(2):
        confirm(upload(act_on("Compare"), answers), "Compare")
    assert compared() == ["Your model", "Your model 2"]
    page = upload(act_on("Compare"), answers)
    widget(page.text_input, "Name").set_value("Your model")
    assert confirm(page, "Compare").toast[0].value.startswith("Replaced Your model")
    press(act_on("Compare"), "Remove")
    assert compared() == ["Your model 2"] and len(list(study.glob("given/*"))) == 1
    assert ["Your model 2" in each for each in Study(study).manifest.commands] == [False, True]


def test_a_stopped_extension_is_withdrawn_with_its_runs(study):
    before = Study(study)
    jobs.extend(study, fractions=["1/2"])
    wanted = extended(before, Extension(fractions=["1/2"]), "cpu")
    write.save_manifest(study, grown(before, wanted))  # as far as its worker came
    run = before.run_folder(before.contender("tfidf"), Fraction(1), 0)
    added = shutil.copytree(run, run.with_name("1of2-seed0"))
    page = open_page("studies")
    assert headline(page) == "You have 1 study." and "Extension failed" in text(page)
    press(page, "Withdraw")
    assert (Study(study).manifest, jobs.all_jobs()) == (before.manifest, [])
    assert run.exists() and not added.exists()


def test_a_mistyped_path_in_extend_starts_no_job_and_is_not_offered_again(study):
    shutil.copytree(study, study.with_name("other"))
    page = act_on("Extend")
    widget(page.multiselect, "Add contenders").set_value(["~/no/such.vec"])
    confirm(page, "Extend")
    assert "neither a known embedding" in page.error[0].value and jobs.all_jobs() == []
    act_on("Extend", "other", rerun(page))
    assert widget(page.multiselect, "Add contenders").value == []


def test_a_stopped_job_is_drawn_outside_any_fragment(study, monkeypatch):
    """A restarted server knows no fragment of the page that is still open, and ignores its buttons."""
    jobs.extend(study, seeds=2)
    monkeypatch.setattr(progress.st, "fragment", None)
    for link in ("studies", "new?job=tickets"):
        assert widget(open_page(link).button, "Resume")


def test_a_new_name_is_in_the_headings_the_commands_and_the_export(study, tmp_path, new_home, monkeypatch):
    (tmp_path / "own.csv").write_bytes(tickets().replace(b"team", b"prediction"))
    core.compare(study, tmp_path / "own.csv")
    renamed = rename_study(study, "My reviews v1.2")
    page = open_page("curves?study=My reviews v1.2")
    assert text(page, ".wi-kicker").startswith("My reviews v1.2 · ")
    first, second = page.sidebar.code[0].value.splitlines()
    assert first.endswith("--out 'My reviews v1.2'") and second.startswith(
        "worthit compare 'My reviews v1.2' "
    )
    assert "My reviews v1\\.2\\.zip" in act_on("Export", renamed.name).get("download_button")[0].proto.label
    core.export_study(renamed, tmp_path / "out.zip")
    monkeypatch.setenv("WORTHIT_HOME", str(new_home()))
    assert core.import_study(tmp_path / "out.zip").name == "My reviews v1.2"


def test_a_stored_warning_names_the_pages_control(tmp_path):
    (tmp_path / "a.csv").write_bytes(tickets().replace(b"ticket", b"caf\xe9"))
    report = core.run(tmp_path / "a.csv", embeddings=["majority"], fractions=[1], device="cpu")
    assert any("--encoding" in warning for warning in report.dataset.warnings)
    said = " ".join(caption.value for caption in open_page("curves?study=a").sidebar.caption)
    assert "set “Encoding”" in said and "\\-\\-" not in said


def test_the_language_and_the_kind_of_labels_are_corrected_beside_the_columns():
    rows = (f"ticket number {n},{['bug', 'bill', 'bug bill'][n % 3]}" for n in range(60))
    page = upload(open_page("new"), "\n".join(["message,label", *rows]).encode())
    for target, said in (("labels", "2 labels"), ("class", "3 classes"), ("labels", "2 labels")):
        assert said in headline(rerun(widget(page.selectbox, "Labels are").set_value(target)))
    rerun(widget(page.selectbox, "Language").set_value("de"))
    rerun(widget(page.multiselect, "Only these contenders").set_value(["tfidf", "adapted:owner/model"]))
    press(page, "Start")
    with job_board.board() as board:
        asked = board["tickets"].ticket.arguments
    assert (asked["options"]["task"], asked["options"]["language"]) == ("multilabel", "de")
    assert {"tfidf", "adapted:owner/model"} <= {*asked["embeddings"]}


def test_the_menu_leads_from_a_job_to_its_own_study(study):
    page = go_to(open_page("curves?study=sample"), "studies")
    page.query_params = {"job": "tickets"}
    go_to(page, "new").query_params = {}
    assert go_to(page, "curves").query_params["study"] == "tickets"


@pytest.mark.parametrize(
    ("header", "row", "task", "label", "said"),
    [
        ("text,bug,bill", "ticket number {n},{odd},{third}", "sentence", "bug,bill", "any of 2 labels"),
        (
            "question,context,answer",
            "Who has {n}?,We know that Ann{n} has it.,Ann{n}",
            "qa",
            "answer",
            "a question and the passage",
        ),
        ("tokens,upos", "we have {n},PRON VERB NUM", "tagging", "upos", "3 tags"),
    ],
)
def test_each_task_can_be_chosen_and_shows_its_label_columns(header, row, task, label, said):
    rows = (row.format(n=n, odd=n % 2, third=int(n % 3 == 0)) for n in range(60))
    page = upload(open_page("new"), "\n".join([header, *rows]).encode())
    rerun(widget(page.selectbox, "Task").set_value(task))
    assert said in headline(page), [each.value for each in page.error]
    assert [widget(page.selectbox, each).value for each in ("Task", "Label")] == [task, label]
