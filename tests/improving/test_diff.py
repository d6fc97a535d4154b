import json

import pandas as pd
import pytest
from sklearn.metrics import f1_score

import core
from core.analysis.browse import default_view
from core.analysis.export import example_columns
from core.store import parts
from core.store.library import open_study
from tests.pages import open_page, select, text
from tests.tickets import FLIPPED, UNLABELLED, read_csv, tickets


def answers(study):
    """Each row's label and TF-IDF's answer, by id."""
    view = default_view(parts.look(open_study(study)))
    return pd.DataFrame(example_columns(view, view.everything)).set_index("id")[["label", "tfidf"]]


def test_the_labels_share_of_a_change_is_kept_apart_from_the_models(study, quick_look, cli, tmp_path):
    frame = tickets()
    frame.loc[FLIPPED, "queue"] = ["billing", "login"] * 3
    frame.loc[UNLABELLED, "queue"] = "billing"
    second = quick_look(frame.drop([2, 3]).sample(frac=1, random_state=0)).path
    diff = json.loads(cli("diff", "tickets", second, "--json", "--rows", tmp_path / "rows.csv").stdout)
    assert [diff[name] for name in ("shared_rows", "relabelled", "added", "removed")] == [237, 6, 1, 2]
    assert read_csv(tmp_path / "rows.csv")["change"].value_counts().to_dict() == {
        "relabelled": 6,
        "removed": 2,
        "added": 1,
    }
    both = answers("tickets").add_suffix(" old").join(answers(second), how="inner")
    scores = [
        100 * (both[said] == both[gold]).mean()
        for said, gold in (("tfidf old", "label old"), ("tfidf old", "label"), ("tfidf", "label"))
    ]
    (change,) = diff["changes"]
    assert [change[name] for name in ("before", "before_on_new_labels", "after")] == pytest.approx(scores)
    assert change["labels"]["value"] == pytest.approx(100 * 6 / 237) and change["labels"]["low"] > 0
    assert change["labels"]["value"] + change["model"]["value"] == pytest.approx(change["total"]["value"])
    assert "The new labels account for +2.5" in cli("diff", "tickets", second).stdout
    page = open_page(f"studies?before=tickets&after={second.name}")
    assert "237 shared rows: 6 relabelled, 1 added and 2 removed" in text(page)
    assert f"{scores[1]:.1f}" in select(page, "tbody tr")[0].get_text()


def test_a_merged_class_is_credited_to_the_labels(study, quick_look):
    diff = core.diff("tickets", quick_look(tickets().replace({"queue": {"delivery": "shipping"}})).path)
    assert [(move.before, move.after, move.rows) for move in diff.moves] == [("delivery", "shipping", 60)]
    (change,) = diff.changes
    assert change.labels.low > 10 and abs(change.model.value) < 3


@pytest.mark.parametrize("name", ["sample-entities", "stsb"])
def test_a_study_does_not_differ_from_itself_even_without_text(name):
    diff = core.diff(name, name)
    assert (diff.relabelled, diff.added, diff.removed) == (0, 0, 0) and diff.changes
    assert all(each.total.value == 0 and not each.model.excludes_zero for each in diff.changes)


def test_studies_with_nothing_in_common(cli):
    assert "share no text" in cli("diff", "sample", "cr").stdout
    assert "Give two studies of one task" in cli("diff", "sample", "sample-entities").stderr


def test_a_new_class_is_not_scored_on_rows_that_lack_it_and_a_changed_score_is_named(quick_look, tmp_path):
    frame = tickets().replace({"queue": {"delivery": "shipping"}}).query("queue != ''")[:160]
    before = quick_look(frame, tmp_path / "before", score="accuracy")
    # Words of the billing rows, so that the new class is sometimes given to those.
    added = frame.query("queue == 'billing'")[:30].assign(queue="fraud")
    added["message"] = [" ".join(text.split()[3:]) + " invoice refund charge" for text in added["message"]]
    after = quick_look(pd.concat([frame, added], ignore_index=True).assign(id=range(190)), score="macro_f1")
    shared = answers(after.path).query("label != 'fraud'")
    assert (shared["tfidf"] == "fraud").any()
    diff = core.diff(before, after)
    expected = f1_score(shared["label"], shared["tfidf"], labels=shared["label"].unique(), average="macro")
    assert diff.changes[0].after == pytest.approx(100 * expected)
    assert "before goes by Accuracy" in diff.notes[0] and "the new 'fraud'" in diff.notes[1]
