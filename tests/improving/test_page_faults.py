"""What the pages once got wrong: several labels, the rows to label next, wording, Review, slices and the Playground."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import core
from core.analysis import browse
from core.analysis.decision import Decision, Terms
from core.analysis.doubt import outlook
from core.analysis.groups import compare_groups
from core.analysis.review import ReviewState, settled_before
from core.analysis.slices import usual_units
from core.dashboard.jobs.reviewing import corrected_arguments
from core.reporting.slice_tables import gap_change
from core.shipping.serving.worth_labelling import in_turn
from core.slices.conditions import matching
from core.store import notes, parts
from core.store.library import open_study
from core.study import FULL, Limits
from core.training.request import build_request
from core.training.runner import run_study
from tests.pages import charts, headline, open_page, press, rerun, select, text
from tests.tickets import tickets


@pytest.fixture(scope="module")
def several(new_home, quick_look):
    """Rows with up to three labels, of which one is noise. The first two rows are the same."""
    frame, rng = tickets()[20:140].reset_index(), np.random.default_rng(0)
    frame["queue"] += np.where(frame["message"].str.contains("soon"), ";urgent", "")
    frame["queue"] += np.where(rng.random(len(frame)) < 0.4, ";noise", "")
    frame["message"] += np.where(frame.index % 2, " ! ! ?", "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(new_home()))
        return frame, quick_look(frame, embeddings=["tfidf", "majority"]).path


@pytest.fixture
def labelled(several, home):
    return several[0], parts.look(open_study(shutil.copytree(several[1], home / "studies" / "several")))


def test_a_label_means_every_row_that_has_it(labelled):
    frame, study = labelled
    size = frame["queue"].str.contains("urgent").sum()
    groups = {(g.by, g.name): g.size for g in compare_groups(study, "tfidf", "majority", FULL)}
    assert groups["class", "urgent"] == size
    for query in ("label=urgent", "by=class&group=urgent"):
        assert f"these {size} examples" in headline(open_page(f"examples?study=several&{query}"))


def test_the_matrix_draws_every_wrong_row_as_wrong_and_its_cells_open_what_they_count(labelled):
    view = browse.default_view(labelled[1])
    matrix, off_diagonal = browse.confusion(view, view.everything, "tfidf"), set()
    for gold, predicted in np.argwhere(matrix.counts):
        rows = browse.in_cell(view, view.everything, "tfidf", gold, predicted)
        assert len(rows) == matrix.counts[gold, predicted]
        off_diagonal |= set(rows) if gold != predicted else set()
    assert off_diagonal == set(np.flatnonzero(view.outcomes["tfidf"].wrong)) != set()


def test_punctuation_is_no_word(labelled):
    study = labelled[1]
    assert matching(study, usual_units(study), ["words = 9"]).all()


def test_a_small_study_of_questions_has_no_matrix_and_no_gauge_and_blames_no_file(tmp_path, brief_training):
    rows = [
        {
            "question": f"Who has item {n}?",
            "context": f"At {n} then Ann{n} has item {n} now.",
            "answer": f"Ann{n}",
        }
        for n in range(40)
    ]
    pd.DataFrame(rows).to_json(tmp_path / "asked.jsonl", orient="records", lines=True)
    with brief_training(steps=1, checks=1):
        report = core.run(
            tmp_path / "asked.jsonl", embeddings=["random", "overlap"], fractions=[1], device="cpu"
        )
    (finding,) = (each.message for each in report.verdict.findings if each.kind == "nothing_learned")
    assert "takes 5,000 or more" in finding and "column" not in finding
    assert len(charts(open_page("verdict?study=asked&gap=true"))) == 1
    assert not charts(open_page("examples?study=asked&matrix=true"))


def test_variety_admits_no_row_that_the_model_is_sure_of():
    doubts = np.concatenate([np.linspace(1, 0.5, 120), np.full(174, 0.01)])
    picked = in_turn(doubts, ["a"] * 100 + ["b"] * 20 + ["c"] * 174, 100)
    assert len(picked) == 100 and doubts[picked].min() >= 0.5 and (picked >= 100).any()


@pytest.mark.parametrize(
    ("content", "says"),
    [(b"message\nrefund password\nmy invoice\n", None), (b"a,b\none two,three four\n", "Name the")],
)
def test_label_next_takes_one_column_and_names_no_control_or_folder(study, one_process, content, says):
    page = open_page("review?study=tickets&show=next")
    rerun(page.file_uploader[0].set_value(("new.csv", content, "text/csv")))
    said = " ".join(each.value for each in page.error).replace("\\", "")
    assert said.startswith("new.csv") and says in said if says else len(page.dataframe[0].value) == 2
    assert "“" not in said and "/" not in said


@pytest.mark.parametrize(
    ("low", "high", "said"),
    [
        (1, 5, "leads by more"),
        (5, 1, "leads by less"),
        (-9, -2, "trails by less"),
        (-2, -9, "trails by more"),
        (-2, 4, "leads only"),
        (2, -4, "trails only"),
    ],
)
def test_a_model_that_trails_is_not_said_to_lead(low, high, said):
    assert gap_change(low, high) == said


def test_the_slices_headline_quotes_the_lead_on_each_half():
    page = open_page("slices?study=subj")
    here, there = re.search(r"\((\S+) points, against (\S+)\)", headline(page)).groups()
    assert re.search(rf"{re.escape(there)} ?\(.*?\)\W*{re.escape(here)} ?\(", text(page))


def test_where_nothing_fits_the_smallest_is_named():
    found = Decision(open_study("banking77"), Terms(budget=Limits(max_mb=1)))
    timed = (found.ladder.rungs[key] for key in found.ladder.real if key in found.ladder.costs)
    assert min(timed, key=lambda rung: rung.disk_bytes).name in found.recommendation.trade


def test_only_berts_lead_is_set_among_the_benchmarks(study):
    assert "no gap to place" in headline(open_page("benchmarks?section=yours&study=tickets"))


def test_a_new_label_goes_to_every_copy_and_undo_says_what_it_took_back(quick_look, home):
    frame = tickets()[20:80]
    study = open_study(quick_look(pd.concat([frame, frame[:1]]), home / "studies" / "twice").path)
    texts = study.all_texts["text"].to_pylist()
    copies = [row for row, each in enumerate(texts) if each == frame["message"].iloc[0]]
    page = open_page(f"review?study=twice&row={copies[0] + 1}")
    box = next(each for each in page.selectbox if each.label == "Another label")
    rerun(box.set_value(label := box.options[0]))
    assert sorted(ReviewState(study).decided) == copies and len(copies) == 2
    said = press(page, "Undo").toast[0].value.replace("\\", "")
    assert said.startswith(f"Took back: relabelled “{texts[copies[0]][:20]}") and label in said

    # A decision on one copy alone settles neither in the next version.
    notes.decide(study, notes.RowDecision(action="relabel", rows=(copies[0],), label=label))
    notes.add_successor(study, "twice-v2")
    later = open_study(shutil.copytree(study.path, home / "studies" / "twice-v2"))
    assert not len(settled_before(later, [study]))


def test_a_slice_replaces_its_namesake_only_when_told(study):
    notes.store_slice(study, "Angry", ("stars <= 2",))
    page = open_page("examples?study=tickets&where=stars <= 3")
    next(box for box in page.text_input if box.label == "Name").set_value("Angry")
    assert press(page, "Save").warning and notes.saved_slices(study) == {"Angry": ("stars <= 2",)}
    press(page, "Replace it")
    assert notes.saved_slices(study) == {"Angry": ("stars <= 3",)}


def test_slices_and_terms_reach_the_next_version(study, home):
    notes.store_slice(study, "Angry", ("stars <= 2",))
    notes.keep_terms(study, margin=5, budget=Limits(max_mb=50))
    request = build_request(replace(corrected_arguments(study, "tickets-v2"), embeddings=["majority"]))
    run_study(request, home / "studies" / "tickets-v2", "cpu", lambda _: None, outlook)
    later = open_study("tickets-v2")
    assert notes.saved_slices(later) == {"Angry": ("stars <= 2",)} and notes.kept_terms(
        later
    ) == notes.kept_terms(study)
    assert "follows" not in later.manifest.commands[0]


@pytest.mark.parametrize("name", ["mnli-subset", "cr"])
@pytest.mark.parametrize("path", ["curves", "slices"])
def test_a_page_opens_with_the_recommended_model(name, path):
    found = Decision(open_study(name), Terms())
    key = found.chosen[-1]
    names = {found.ladder.rungs[key].name, found.ladder.views[key].contender(key).name}
    page = open_page(f"{path}?study={name}")
    shown = (
        select(page, "table")[0].select("td:first-child")
        if path == "curves"
        else select(page, ".wi-legend span")
    )
    assert names & {each.get_text().strip("● ") for each in shown}


def test_the_playground_gives_the_scored_answers_of_the_model_that_a_budget_recommends(study):
    ladder = Decision(study, Terms()).ladder
    wrong = browse.default_view(parts.look(study)).outcomes["tfidf"].wrong
    # These labels are a coin's throw, so a model that has learned from the row gets them right.
    row = next(row for row in np.flatnonzero(wrong) if "parcel" in study.all_texts["text"][row].as_py())
    card = select(open_page(f"examples?study=tickets&example={row + 1}&models=tfidf"), ".wi-card")[0]
    page = press(open_page(f"playground?study=tickets&example={row + 1}&models=tfidf"), "Ask the models")
    (answer,) = select(page, ".wi-live")
    assert (
        answer.select(".wi-square.wrong") and answer.b.get_text() in card.select_one(".wi-answers").get_text()
    )
    assert "were scored" in text(page)

    notes.keep_terms(study, margin=100)
    key = Decision(study, Terms()).recommendation.embedding
    page = press(open_page("playground?study=tickets"), "Ask the models")
    assert ladder.rungs[key].name in text(page, ".wi-live")
    assert ladder.rungs[key].name in text(open_page("examples?study=tickets"), ".wi-answers")


def test_one_group_of_related_rows_is_no_slice(quick_look):
    frame = tickets()[20:140]
    frame = frame.assign(customer=[f"c{row % 10}" for row in range(len(frame))])
    study = parts.look(
        open_study(quick_look(frame, embeddings=["tfidf", "majority"], group_by="customer").path)
    )
    ways = {group.by for group in compare_groups(study, "tfidf", "majority", FULL)}
    assert "column:stars" in ways and "column:customer" not in ways
