"""Finding wrong labels, deciding on them, and getting the corrected data."""

import io
import shutil
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import core
from core.analysis.conflicts import conflicting_copies, nearest_that_disagree, twin_classes, twins_in
from core.analysis.corrected import corrected_table, has_formulas
from core.analysis.review import ReviewState, changed_rows, rows_of, settled_before
from core.dashboard.jobs.reviewing import corrected_arguments
from core.store import layout, notes
from core.store.library import last_change, open_study
from core.store.notes import RowDecision
from core.training.request import build_request
from tests.pages import headline, open_page, press, rerun, select, text
from tests.tickets import COPIES, FLIPPED, FORMULA, UNLABELLED, read_csv, tickets


def decide(study, action, row, label=""):
    notes.decide(study, RowDecision(action=action, rows=(row,), label=label))


def test_every_row_is_ranked_in_its_files_order_and_the_planted_errors_lead(study, cli, tmp_path):
    assert cli("report", "tickets", "--examples", tmp_path / "all.csv", "--all-rows").returncode == 0
    found, given = read_csv(tmp_path / "all.csv"), tickets().drop(UNLABELLED)
    assert list(found) == [*given, "split", "fold", "suspect_rank", "suggested_label"]
    found.index = given.index
    assert found.drop(FORMULA)[list(given)].equals(given.drop(FORMULA))
    assert found["message"][FORMULA].startswith("'=")
    assert sorted(found["suspect_rank"].astype(int)) == list(range(1, len(given) + 1))
    assert set(found["fold"]) == set("01234")
    assert set(found.index[found["suspect_rank"].astype(int) <= 7]) == {*FLIPPED, COPIES[1]}
    assert found["suggested_label"][FLIPPED].tolist() == ["billing", "login"] * 3
    assert "--examples" in cli("report", "tickets", "--all-rows").stderr


def test_a_study_without_a_first_look_ranks_every_row_by_word_counts(study):
    shutil.rmtree(study.path / layout.LOOK)
    state = ReviewState(open_study("tickets"))
    assert (state.suspects.by_words, state.suspects.judges) == (239, ())
    rows = rows_of(study, state.suspects.order)
    top = [int(row.columns["id"][2:]) for row in rows if row.label in ("billing", "login")][:7]
    assert len(rows) == 239 and set(top) > set(FLIPPED)


def test_copies_twins_and_like_rows_that_disagree(study, stored_row):
    assert list(map(set, conflicting_copies(study))) == [set(map(stored_row, COPIES))]
    assert [{study.dataset.labels[at] for at in each.classes} for each in twin_classes(study)] == [
        {"shipping", "delivery"}
    ]
    near = nearest_that_disagree(study, stored_row(COPIES[1]))
    assert near[0] == stored_row(COPIES[0]) and {row.label for row in rows_of(study, near)} == {"billing"}


def test_classes_that_a_model_cannot_learn_are_no_twins():
    rng = np.random.default_rng(0)
    assert twins_in(rng.integers(5, size=500), rng.dirichlet(np.ones(5), 500)) == []


def test_the_corrected_file_differs_only_where_it_was_decided(study, stored_row, tickets_file, tmp_path):
    before = tickets_file.read_bytes()
    decide(study, "relabel", stored_row(0), "billing")
    unchanged = last_change(study.path)
    decide(study, "drop", stored_row(5))
    decide(study, "keep", stored_row(6))
    decide(study, "drop", stored_row(7))
    notes.undo(study)
    assert last_change(study.path) == unchanged  # or each key press would open the study again
    core.export_corrected("tickets", tmp_path / "corrected.csv")
    expected = tickets().drop(5).reset_index(drop=True)
    expected.loc[0, "queue"] = "billing"
    assert read_csv(tmp_path / "corrected.csv").equals(expected)
    assert has_formulas(study) and b"'=1+1" in corrected_table(study, for_spreadsheet=True)
    with pytest.raises(core.WorthitError, match="may be your data"):
        core.export_corrected("tickets", tickets_file)
    assert tickets_file.read_bytes() == before


def test_decisions_travel_with_an_export_and_the_files_cells_only_with_its_text(
    study, tickets_file, tmp_path
):
    decide(study, "drop", 3)
    core.export_study("tickets", tmp_path / "bare.zip", with_text=False)
    assert layout.SOURCE not in zipfile.ZipFile(tmp_path / "bare.zip").namelist()
    copy = core.import_study(tmp_path / "bare.zip", name="copy")
    core.attach(copy, tickets_file, options=core.ReadOptions(text="message", label="queue"))
    assert corrected_table(open_study(copy)) == corrected_table(study)


def test_given_splits_come_back_apart_in_their_own_dialect_and_spelling(quick_look, tmp_path):
    frame = tickets(240).query("queue != ''")[:90]
    hot = pd.concat([frame[["message"]], pd.get_dummies(frame["queue"], dtype=int)], axis=1).astype(str)
    for name, part in {"train": hot[:70], "test": hot[70:]}.items():
        part.to_csv(tmp_path / f"{name}.csv", sep=";", index=False)
    study = open_study(
        quick_look(tmp_path / "train.csv", test=tmp_path / "test.csv", options=None, seed=3).path
    )
    decide(study, "relabel", int(study.rows("test")[0]), "login")
    files = zipfile.ZipFile(io.BytesIO(corrected_table(study)))
    assert read_csv(files.open("train.csv"), sep=";").equals(hot[:70].reset_index(drop=True))
    first = read_csv(files.open("test.csv"), sep=";").iloc[0]
    assert first[first == "1"].index.tolist() == ["login"] and hot.iloc[70]["login"] == "0"
    again = build_request(corrected_arguments(study, "again"))
    assert (again.corpus.test[0].label, again.splits.dataset.rows) == ("login", study.dataset.rows)
    assert (again.arguments.seed, again.arguments.preset, again.names) == (3, "look", ("probe:tfidf",))


@pytest.mark.parametrize("name", ["sample", "sample-entities"])
def test_a_study_that_did_not_keep_its_file_gives_its_stored_rows(name):
    study = open_study(name)
    decide(study, "drop", 0)
    again = build_request(corrected_arguments(study, "again")).corpus
    assert sorted(each.content_id for each in again.examples) == sorted(study.content_ids()[1:])
    assert set(again.label_counts()) == set(study.dataset.labels)
    assert not (study.path / layout.REVIEW).exists()


def test_a_column_added_to_the_file_reaches_the_study_on_a_rerun(study, quick_look, tmp_path):
    tickets().assign(channel=lambda frame: np.where(frame.index < 100, "mail", "chat")).to_csv(
        tmp_path / "tickets.csv", index=False
    )
    report = quick_look(tmp_path / "tickets.csv", study.path)
    assert {g.name: g.size for g in report.groups if g.by == "column:channel"} == {"mail": 99, "chat": 140}
    assert report.to_pandas("rows").set_index("id")["channel"]["T-099"] == "mail"


def test_the_page_decides_undoes_and_remembers(study):
    page = open_page("review?study=tickets")
    first, (row,) = text(page, ".wi-text"), rows_of(study, ReviewState(study).waiting(1))
    assert "of 239 labels" in headline(page) and first == row.texts[0]
    press(page, "Accept the suggestion")
    second = text(page, ".wi-text")
    press(page, "Drop")
    assert len({first, second, text(page, ".wi-text")}) == 3
    press(page, "Undo")
    assert text(open_page("review?study=tickets"), ".wi-text") == second
    rerun(next(box for box in page.selectbox if box.label == "Another label").set_value("shipping"))
    assert [each.label for each in notes.review_of(study).decisions] == [row.suggested, "shipping"]
    assert "Relabelled as shipping" in text(open_page("review?study=tickets&show=decided"), "td")


def test_the_page_settles_copies_and_merges_twins_in_one_step_each(study):
    press(open_page("review?study=tickets&show=copies"), "All are billing")
    assert ReviewState(study).counts == {"keep": 1, "relabel": 1}
    press(open_page("review?study=tickets&show=classes"), "Merge delivery into shipping")
    state = ReviewState(study)
    assert (state.counts["relabel"], state.copies, state.twins) == (61, [], [])
    assert b"delivery," not in corrected_table(study).replace(b" delivery,", b"")
    notes.undo(study)
    assert ReviewState(study).counts["relabel"] == 1


def test_conflicts_follow_what_was_decided_on_their_rows(study, stored_row):
    rows = sorted(map(stored_row, COPIES))
    first, second = rows_of(study, rows)
    for action, label in (("relabel", first.label), ("drop", "")):
        notes.decide(study, notes.RowDecision(action=action, rows=(second.row,), label=label))
        assert ReviewState(study).copies == []
    third = next(each for each in study.dataset.labels if each not in (first.label, second.label))
    notes.decide(study, notes.RowDecision(action="relabel", rows=(second.row,), label=third))
    page = open_page("review?study=tickets&show=copies")
    assert f"Relabelled as {third}" in text(page, "td")
    press(page, "Keep all")
    assert ReviewState(study).counts == {"keep": 1, "relabel": 1} and changed_rows(study) == 1


def test_undo_takes_back_a_skip_before_the_decision_under_it(study):
    page = press(open_page("review?study=tickets"), "Keep")
    skipped = text(page, ".wi-text")
    assert text(press(page, "Skip"), ".wi-text") != skipped
    assert text(press(page, "Undo"), ".wi-text") == skipped and len(notes.review_of(study).decisions) == 1
    press(page, "Undo")
    assert not notes.review_of(study).decisions


def test_a_later_version_does_not_ask_again(study, home):
    later = open_study(shutil.copytree(study.path, home / "studies" / "tickets-v2"))
    (row,) = ReviewState(study).waiting(1)
    decide(study, "keep", row)
    notes.add_successor(study, "tickets-v2")
    assert row in settled_before(later, [study, later]) and not len(settled_before(study, [study, later]))
    assert text(open_page("review?study=tickets-v2"), ".wi-text") != rows_of(study, [row])[0].texts[0]
    study.file(layout.DECISIONS).write_text("{")
    assert not len(settled_before(later, [study, later]))


def test_markup_in_a_row_stays_text(study, stored_row):
    page = open_page(f"review?study=tickets&row={stored_row(FORMULA) + 1}")
    assert "<b>" in text(page, ".wi-text") and not select(page, ".wi-text b")


@pytest.mark.parametrize("name", ["sample-entities", "similarity", "nli"])
def test_other_tasks_are_reviewed_as_far_as_they_can_be(task_studies, home, name):
    shutil.copytree(task_studies / "studies", home / "studies")
    page = open_page(f"review?study={name}")
    assert select(page, ".wi-card") and not page.error
    if name == "similarity":
        assert "is no number" in rerun(page.text_input[0].set_value("much")).error[0].value
        rerun(page.text_input[0].set_value("123,25"))
        assert b",123.25" in corrected_table(open_study(name))
    if name == "sample-entities":
        assert not [button for button in page.button if button.label.startswith("Accept")]
        assert "edit your own file" in " ".join(each.value for each in page.caption)
        marked = [each.get_text() for each in select(page, ".wi-text mark")]
        assert marked and all(word in text(page, ".wi-answers") for word in marked)
    press(page, "Drop")
    assert ReviewState(open_study(name)).counts["drop"] == 1


@pytest.mark.parametrize("link", ["review", "examples?where=stars > 2&", "slices"])
@pytest.mark.parametrize("name", ["tickets", "cr"])
def test_read_only_pages_name_no_path_offer_no_change_and_write_nothing(study, home, monkeypatch, link, name):
    monkeypatch.setenv("WORTHIT_READ_ONLY", "1")
    before = sorted(home.rglob("*"))
    page = open_page(f"{link}{'?' * ('?' not in link)}study={name}")
    shown = " ".join(str(each.proto) for each in page.main if hasattr(each, "proto"))
    assert headline(page) and str(home) not in shown and "core/bundled" not in shown.replace("\\", "")
    assert not {"Keep", "Drop", "Save", "Fetch the text"} & {button.label for button in page.button}
    assert sorted(home.rglob("*")) == before
    with pytest.raises(core.WorthitError, match="read-only"):
        decide(study, "drop", 0)


def test_the_rows_to_label_next_are_new_doubtful_and_keep_their_columns(study, cli, tmp_path):
    texts = [
        "invoice refund charge",
        "a password reset",
        "refund password",
        "Refund password!",
        tickets()["message"][1],
    ]
    pd.DataFrame({"ref": range(5), "text": texts}).to_csv(tmp_path / "new.csv", index=False)
    assert cli("next", "tickets", tmp_path / "new.csv", "--out", tmp_path / "next.csv").returncode == 0
    chosen = pd.read_csv(tmp_path / "next.csv")
    assert list(chosen) == ["ref", "text", "suggested_label", "doubt"]
    assert chosen["ref"][0] == 2 and sorted(chosen["ref"]) == [0, 1, 2]
    assert core.label_next("tickets", pd.DataFrame({"text": texts}), rows=1)["text"].tolist() == [texts[2]]
    assert (
        "is the file that is read"
        in cli("next", "tickets", tmp_path / "new.csv", "--out", tmp_path / "new.csv").stderr
    )


def test_rows_with_several_labels_keep_them_in_the_corrected_data_and_in_a_slice(quick_look):
    frame = tickets()[20:120]
    frame = frame.assign(
        queue=frame["queue"] + np.where(frame["message"].str.contains("soon"), ";urgent", "")
    )
    study = open_study(quick_look(frame).path)
    (own,) = core.save_slice(study.path, "Urgent", "label = urgent").own_slices
    assert own.size == frame["message"].str.contains("soon").sum()
    decide(study, "drop", 0)
    expected = Counter(label for row in rows_of(study, range(1, 100)) for label in row.given.labels)
    assert build_request(corrected_arguments(study, "again")).corpus.label_counts() == expected
    (study.path / layout.SOURCE).unlink()
    assert (
        build_request(corrected_arguments(open_study(study.path), "again")).corpus.label_counts() == expected
    )
