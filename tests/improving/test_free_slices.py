"""The user's own slices, the found ones, and the pages that show them."""

import re
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest

import core
from core.analysis import found_slices
from core.analysis.slices import usual_units
from core.reporting.tables import change_cell
from core.slices import conditions
from core.slices.conditions import matching
from core.store import parts
from core.store.library import open_study
from tests.pages import headline, open_page, press, rerun, select, text
from tests.tickets import tickets


@pytest.fixture
def view(study):
    return parts.look(study)


@pytest.fixture
def rows(view):
    stored = view.texts("test")
    frame = pd.DataFrame(map(dict, stored["extra"].to_pylist())).astype({"stars": int})
    labels = np.array(view.dataset.labels)[view.gold("test").values]
    return frame.assign(text=stored["text"].to_pylist(), label=labels)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["text ~ REFUND|^pass"], lambda rows: rows.text.str.contains("refund|^pass")),
        (["text has Please help"], lambda rows: rows.text.str.contains("please help")),
        (["stars >= 2", "stars<4"], lambda rows: rows.stars.between(2, 3)),
        (
            ["stars = 1", "stars = 5", "label != login"],
            lambda rows: rows.stars.isin([1, 5]) & (rows.label != "login"),
        ),
        (
            ["day <= 2026-01-07", "id ~ 0$"],
            lambda rows: (rows.day <= "2026-01-07") & rows.id.str.endswith("0"),
        ),
        (["words > 9"], lambda rows: rows.text.str.startswith("=")),
    ],
)
def test_conditions_agree_with_pandas(view, rows, where, expected):
    found = matching(view, usual_units(view), where)
    assert found.any() and found.tolist() == expected(rows).tolist()


def test_a_word_that_the_tokenizer_splits_is_found_as_it_is_typed(quick_look, tmp_path):
    frame, openings = tickets(), ["I can't see", "We Can’t e-mail", "We can see", "A scan't re-mail"]
    frame["message"] = [f"{openings[row % 4]} {message}" for row, message in enumerate(frame["message"])]
    frame.to_csv(tmp_path / "typed.csv", index=False)
    view = parts.look(open_study(quick_look(tmp_path / "typed.csv")))
    texts = view.texts("test")["text"].to_pylist()
    for phrase, having in {"can't": openings[:2], "can't  e-mail": openings[1:2], "won't": []}.items():
        found = matching(view, usual_units(view), [f"text has {phrase}"])
        assert found.tolist() == [each.startswith(tuple(having)) for each in texts], phrase


@pytest.mark.parametrize(
    ("condition", "says"),
    [
        ("text ~ (refund", "is invalid: missing"),
        ("text ~ (?<=a)b", "Look-arounds"),
        ("text ~ (a{900}){900}", "is invalid"),
        ("colour = red", "is no condition on 'text', 'label', 'words', 'id', 'stars', 'day'"),
        ("stars > many", "Compare it with a number"),
        ("id > 3", "holds no numbers"),
        ("text = x", "A text takes ~"),
        ("text ~ " + "a" * 600, "too long"),
    ],
)
def test_a_bad_condition_gets_its_reason(view, condition, says):
    with pytest.raises(core.WorthitError, match=re.escape(says)):
        matching(view, usual_units(view), [condition])


def test_a_pattern_cannot_run_away(view, monkeypatch):
    assert not matching(view, usual_units(view), [r"text ~ ^(\w+\s?)+!$"]).any()  # hours, by backtracking
    monkeypatch.setattr(conditions, "PATTERN_SECONDS", -1)
    page = open_page("examples?study=tickets&where=text ~ slow")
    assert "was stopped" in page.error[0].value and not select(page, ".wi-card")
    assert select(press(page, "Clear filters"), ".wi-card")


def test_a_saved_slice_is_in_the_url_the_pages_and_the_report(study, rows, cli, tmp_path):
    size = int((rows.text.str.contains("refund") & (rows.stars <= 3)).sum())
    page = open_page(f"examples?study=tickets&where={quote('stars <= 3')}")
    rerun(next(box for box in page.text_input if box.label == "Text matches").set_value("refund"))
    assert f"these {size} examples" in headline(page)
    next(box for box in page.text_input if box.label == "Name").set_value("<Angry> refunds")
    assert press(page, "Save").query_params["slice"] == "<Angry> refunds"
    assert f"these {size} examples" in headline(open_page("examples?study=tickets&slice=<Angry> refunds"))
    report = core.report("tickets")
    (own,), (group,) = report.own_slices, [each for each in report.groups if each.by.startswith("slice:")]
    assert (own.size, group.size, own.errors[report.verdict.cheap]) == (size, size, group.rival_error)
    (link,) = (a for a in select(open_page("slices?study=tickets"), "td a") if a.get_text() == own.name)
    assert f"these {size} examples" in headline(open_page(link["href"]))
    core.export_report(report, tmp_path / "report.html")
    assert "&lt;Angry&gt; refunds" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Early" in cli("slice", "tickets", "Early", "day < 2026-01-10").stdout
    assert "no tested examples" in cli("slice", "tickets", "None", "stars > 5").stderr
    assert cli("slice", "tickets", own.name, "--remove").returncode == 0
    assert [each.name for each in core.report("tickets").own_slices] == ["Early"]


def test_a_weakness_on_one_word_is_found_and_shuffled_errors_give_nothing(view, rows):
    rng, has = np.random.default_rng(0), rows.text.str.contains(r"\bsoon\b").to_numpy()
    errors = 100.0 * (rng.random(len(rows)) < np.where(has, 0.7, 0.08))
    ((found, inside),) = found_slices.search(view, errors)
    assert (list(map(str, found)), inside.tolist()) == (["text has soon"], has.tolist())
    alarms = [next(found_slices.search(view, rng.permutation(errors)), None) for _ in range(100)]
    assert sum(map(bool, alarms)) <= 5


def test_a_weakness_of_the_searched_half_alone_is_not_reported(view, rows):
    unseen = found_slices.is_unseen(view, usual_units(view))
    errors = 100.0 * np.where(unseen, np.arange(len(rows)) % 5 == 0, rows.text.str.contains("soon"))
    assert list(found_slices.search(view, errors)) == []


def test_a_found_slice_links_to_as_many_examples_as_it_counts(study):
    found = core.report("tickets").found_slices[0]
    assert found.inside > found.outside + 20
    link = next(a for a in select(open_page("slices?study=tickets"), "td a") if a.get_text() == found.name)
    assert f"these {found.size} examples" in headline(open_page(link["href"]))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sample", "sst"])  # where a head is the best model
def test_the_slices_page_agrees_with_itself_and_with_the_verdict(name, monkeypatch):
    monkeypatch.delenv("WORTHIT_DATA_DIR", raising=False)
    page, groups = open_page(f"slices?study={name}&rows=test"), core.report(name).groups
    table = select(page, "table")[0].select("tbody tr")
    for row, metric in zip(table, ("complexity", "ambiguity", "unseen"), strict=True):
        leads = [change_cell(group.lead) for group in groups if group.by == metric]
        assert [cell.get_text() for cell in row.select("td")[2:4]] == [f"{c.text} {c.aside}" for c in leads]
    has_bold_change = any(row.select("td")[4].b for row in table)
    assert has_bold_change != headline(page).startswith("None of")


def test_the_table_holds_the_errors_alone_and_the_csv_the_files_own_columns(study, tmp_path):
    page = open_page("examples?study=tickets&layout=table&models=tfidf")
    table, frame = page.dataframe[0].value, core.report("tickets").to_pandas("examples")
    assert sorted(table["id"]) == sorted(frame["id"][frame["tfidf"] != frame["label"]])
    assert f"The table has the {len(table)} that" in text(page, ".wi-lede")
    assert frame["tfidf_confidence"].between(0.25, 1).all() and list(frame)[-3:] == ["id", "stars", "day"]


def test_the_csv_names_classes_as_the_cards_do(study):
    manifest = study.manifest
    named = manifest.dataset.model_copy(update={"label_names": {"login": "Signing in"}})
    (study.path / "study.json").write_text(manifest.model_copy(update={"dataset": named}).model_dump_json())
    frame = core.report(open_study("tickets").path).to_pandas("examples")
    for column in ("label", "tfidf"):
        assert frame[f"{column}_name"].equals(frame[column].replace("login", "Signing in"))
