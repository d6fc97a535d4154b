"""The default study from end to end: the first look, its recommendation, and the paper's heads on the same ladder."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import core
from core import paths
from core.models.embeddings.contextual import Encoder
from core.store import parts
from core.store.read import Study
from core.study import FULL
from core.training import manifests
from tests.pages import charts, headline, open_page, press, select, text

LADDER = [
    "majority",
    "tfidf",
    "glove-pooled",
    "minilm-0",
    "minilm-2",
    "minilm-4",
    "minilm-6",
    "bert-1",
    "bert-2",
]


def singles(report):
    return [rung for rung in report.ladder if not rung.parts]


@pytest.fixture(scope="module")
def looked(new_home, reviews_file, tiny_bert, brief_training):
    """Its home, and what was told on the way, each with the rungs that were stored by then."""
    home, told = new_home(), []

    def listen(progress):
        if progress.answered:
            told.append((progress.message, [rung.embedding for rung in singles(core.report("reviews"))]))

    with brief_training() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        core.run(
            reviews_file,
            preset="look",
            encoder=tiny_bert,
            fractions="1/4,1",
            device="cpu",
            on_progress=listen,
        )
    return home, told


@pytest.fixture(scope="module")
def deepened(looked, new_home, brief_training):
    home = new_home()
    shutil.copytree(looked[0] / "studies", home / "studies")
    shutil.copytree(looked[0] / "cache" / "features", home / "cache" / "features")
    with brief_training(steps=20) as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        patch.setattr(
            "core.shipping.serving.footprints.Footprints.start", lambda self, each: None
        )  # a process each
        patch.setattr(Encoder, "encode", None)  # the first look has cached every word's vector
        core.extend("reviews", device="cpu")
    return home / "studies" / "reviews"


@pytest.fixture
def study(looked):
    return shutil.copytree(looked[0] / "studies" / "reviews", paths.studies_dir() / "reviews")


def set_costs(study, **milliseconds):
    """Real times vary, and must not decide a test."""
    file = study / "costs.json"
    stored = json.loads(file.read_text())
    for place, key in enumerate(LADDER):
        stored["models"][key]["median_ms"] = milliseconds.get(key, place + 1)
    file.write_text(json.dumps(stored))


def test_the_first_recommendation_comes_before_bert_is_loaded(looked):
    (first, rungs), (last, everything) = looked[1]
    assert (set(rungs), set(everything)) == (set(LADDER[:7]), set(LADDER))
    assert first.startswith("BERT has not been tried yet. Use ") and "still to come" not in last
    assert "tried yet" not in last


def test_every_rung_is_scored_on_every_row_and_has_its_costs(study, cli):
    report = json.loads(cli("report", "reviews", "--json").stdout)
    assert report["runs_finished"] == report["runs_planned"] == 2 * len(LADDER)
    look, rungs = parts.look(Study(study)), {rung["embedding"]: rung for rung in report["ladder"]}
    assert rungs.pop("cascade")["rows_tested"] == 150
    for key, rung in rungs.items():
        right = look.predicted(look.runs_at(key, FULL)[0]) == look.gold("test").values
        assert (rung["rows_tested"], rung["score"]) == (150, pytest.approx(100 * right.mean()))
        assert rung["low"] < rung["score"] < rung["high"] and rung["median_ms"] > 0
        assert rung["contextual"] == (key in LADDER[4:])
    assert rungs["minilm-2"]["disk_bytes"] < rungs["minilm-4"]["disk_bytes"] < rungs["minilm-6"]["disk_bytes"]
    assert report["contenders"]["bert-1"] == "BERT-tiny cut to 1 layer"


def test_the_recommendation_follows_the_margin_and_the_budget(study, monkeypatch):
    monkeypatch.setattr("core.analysis.decision.add_cascade", lambda *_: None)
    set_costs(study)
    scores = {
        rung.embedding: rung.score for rung in core.report(study).ladder if rung.embedding != "majority"
    }
    for margin, most_ms in ((0, None), (2, None), (5, 5), (50, None), (0, 3)):
        allowed = {key: scores[key] for key in LADDER[1:most_ms]}
        best, advice = max(allowed.values()), core.report(study, margin=margin, max_ms=most_ms).recommendation
        assert advice.embedding == next(
            key for key, score in allowed.items() if best - score <= margin + 1e-9
        )
        assert advice.loss.value == pytest.approx(best - scores[advice.embedding])
        assert (advice.budget_loss is not None) == (best < max(scores.values()))
    assert "fine-tuned encoder is still to try" in core.report(study, margin=35).recommendation.certainty
    assert core.report(study, margin=60).recommendation.firm  # no model could gain that much
    assert core.report(study, max_mb=2).recommendation.embedding == "tfidf"
    assert core.report(study, max_ms=1.5).recommendation.reason.startswith("Nothing fits 1.5 ms")
    with pytest.raises(core.WorthitError, match="--max-ms 0 is out of range"):
        core.report(study, max_ms=0)


def test_more_layers_are_never_cheaper_however_they_were_timed(study):
    set_costs(study, **{"minilm-6": 2.6, "bert-1": 2.6})
    order = [rung.embedding for rung in singles(core.report(study))]
    assert order == [*LADDER[:2], "bert-1", *LADDER[4:7], *LADDER[2:4], "bert-2"]


def test_the_same_command_stores_its_budget_and_redoes_only_what_is_missing(
    study, reviews_file, tiny_bert, brief_training
):
    before = core.report(study)
    shutil.rmtree(study / "look" / "runs" / "minilm-4" / "1of4-seed0")
    kept = {file: file.stat().st_mtime_ns for file in study.glob("look/runs/*/*/run.json")}
    with brief_training():
        after = core.run(
            reviews_file, preset="look", encoder=tiny_bert, fractions="1/4,1", max_mb=2, device="cpu"
        )
    assert after.curves == before.curves
    assert {file: file.stat().st_mtime_ns for file in kept} == kept
    assert core.report(study).recommendation.budget.max_mb == 2
    assert core.report(study, max_mb=np.inf).recommendation.budget.max_mb is None


def test_going_deeper_puts_the_heads_on_the_same_ladder(deepened, study):
    report, before = core.report(deepened), core.report(study)
    rungs, test_rows = {rung.embedding: rung for rung in singles(report)}, report.dataset.rows["test"]
    assert rungs.pop("tuned-minilm-2").rows_tested >= test_rows
    assert {key: rung.rows_tested for key, rung in rungs.items()} == dict.fromkeys(
        LADDER, 150
    ) | dict.fromkeys(("bert", "glove", "random"), test_rows)
    assert rungs["bert"].name == "BERT-tiny under the CNN"
    assert all(rungs[rung.embedding].score == rung.score for rung in singles(before))
    assert (report.reference, [row.embedding for row in report.standings]) == (
        "bert",
        ["glove", "random", "tfidf-split", "majority-split"],
    )
    assert not report.verdict.provisional


def test_a_first_look_travels_without_its_text(study, tmp_path):
    core.export_study(study, tmp_path / "look.zip", with_text=False)
    theirs, ours = core.report(core.import_study(tmp_path / "look.zip", name="theirs")), core.report(study)
    assert (theirs.ladder, theirs.slices, theirs.recommendation) == (
        ours.ladder,
        ours.slices,
        ours.recommendation,
    )
    (found,) = core.predict("theirs", ["A wonderful, friendly place."], embeddings=["minilm-4"], device="cpu")
    assert found.answers["minilm-4"].label == "positive"


def test_the_pages_show_every_row_and_start_with_the_few_that_matter(study):
    set_costs(study)
    advice = core.report(study, max_ms=5).recommendation
    verdict = open_page("verdict?study=reviews&max_ms=5")
    assert (headline(verdict), len(charts(verdict))) == (f"{advice.answer} {advice.action}.", 1)
    assert {"Fine-tune", "Run the paper's study"} <= {each.label.replace("\\", "") for each in verdict.button}
    examples = open_page("examples?study=reviews")
    assert headline(examples).startswith("Of 150 examples")
    assert 2 <= len(select(examples, ".wi-card")[0].select(".wi-square")) <= 4
    chosen = open_page("curves?study=reviews&models=minilm-2&models=tfidf")
    assert [row.td.get_text() for row in select(chosen, "table")[0].select("tbody tr")] == [
        "MiniLM cut to 2 layers",
        "TF-IDF",
    ]
    assert len(charts(open_page("slices?study=reviews"))) == 6
    assert "were scored" in text(press(open_page("playground?study=reviews&example=140"), "Ask the models"))


def test_the_papers_study_keeps_its_pages_and_its_links(deepened, tmp_path):
    shutil.copytree(deepened, paths.studies_dir() / "reviews")
    test_rows = Study(deepened).dataset.rows["test"]
    assert headline(open_page("examples?study=reviews&rows=test")).startswith(f"Of {test_rows} test examples")
    assert "Random" in text(open_page("examples?study=reviews&wrong=random"))
    assert "BERT-tiny under the CNN" in text(
        open_page("verdict?study=reviews&ladder=true&gap=true&gain=true&labels=true&middle=true")
    )
    core.export_report(core.report(deepened), tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<h2>Learning curves") == 2


def test_a_word_is_unseen_when_only_its_own_fold_has_it(study):
    look = parts.look(Study(study))
    rows = look.texts("test").select(["words", "content"]).to_pylist()
    words = [{word.lower() for word in row["words"]} for row in rows]
    expected = []
    for row, fold in zip(rows, look.folds.of_row, strict=True):
        seen = set().union(
            *(own for own, other in zip(words, look.folds.of_row, strict=True) if other != fold)
        )
        unseen = [content and word.lower() not in seen for word, content in zip(*row.values(), strict=True)]
        expected.append(np.mean(unseen))
    assert look.stored_metrics(FULL)["unseen"] == pytest.approx(expected)


@pytest.mark.slow
def test_given_test_rows_are_the_headline_and_a_large_set_is_sampled(reviews_file, tmp_path, monkeypatch):
    rows = pd.read_csv(reviews_file)
    rows[:110].to_csv(tmp_path / "train.csv", index=False)
    rows[110:].to_csv(tmp_path / "test.csv", index=False)
    monkeypatch.setattr(manifests, "LOOK_ROWS", 80)
    report = core.run(
        tmp_path / "train.csv", test=tmp_path / "test.csv", preset="look", embeddings=["tfidf"], device="cpu"
    )
    (rung,), full = report.ladder, report.curves[-1]
    assert (rung.rows_tested, full.n_train, full.score) == (40, 80, rung.score)
    assert len(parts.training_folds(Study(report.path)).rows("test")) == 80
    assert rung.cross_validated.low < rung.cross_validated.value
    assert "a sample of 80" in text(open_page("verdict?study=train"))
    assert headline(open_page("examples?study=train&rows=folds")).startswith("Of 80 examples")
