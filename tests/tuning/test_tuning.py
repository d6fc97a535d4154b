"""Fine-tuned and taught models on the ladder, with a small real encoder."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import core
from core.analysis.decision import Decision, Terms
from core.analysis.findings import findings
from core.errors import ModelError, WorthitError
from core.goal import Goal
from core.models.contenders import key_of
from core.models.contenders.workspace import NAMED_VECTORS
from core.store import write
from core.store.parts import is_finished
from core.store.read import Study
from core.study import FULL, NO_FOLD, Outlook, Tuning
from core.training.folds import FoldRules
from core.training.pace import plan_of
from tests.pages import open_page, press, select
from tests.tickets import tickets

MODELS = "tfidf,probe:bert-tiny,tuned:bert-tiny,taught:bert-tiny@0"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    rows = tickets(600)[["message", "queue"]][20:].query("queue != 'delivery'")
    rows[:90].to_csv(folder / "tickets.csv", index=False)
    pd.concat([rows[90:150], rows[:10]]).to_csv(folder / "extra.csv", index=False)
    rows["message"][200:300].to_csv(folder / "more.csv", index=False)
    return folder


def run(files, out, **more):
    added = {"unlabelled": files / "more.csv", "extra_train": files / "extra.csv"}
    return core.run(
        files / "tickets.csv", out, preset="tune", embeddings=MODELS, device="cpu", **added, **more
    )


@pytest.fixture(scope="module")
def tuned(files, new_home, brief_training):
    home = new_home()
    with brief_training(steps=4) as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        return Study(run(files, home / "tuned").path)


def by_fold(study):
    return [each for each in study.manifest.rungs if each.by_fold]


def test_extra_rows_are_learned_from_and_never_tested_on(tuned):
    ladder = core.report(tuned.path).ladder
    assert {each.method for each in ladder} == {"linear", "finetuned", "taught"}
    assert max(each.rows_tested for each in ladder) == 90
    in_first_fold = tuned.folds.rows[tuned.folds.of_row == 0]
    copies = {row.text for row in tuned.examples(in_first_fold)} & {*tickets(600)["message"][20:33]}
    assert copies
    for contender in by_fold(tuned):
        assert tuned.fold_runs(contender)[0].n_train == 90 - len(in_first_fold) + 70 - len(copies)


def test_a_study_that_ran_out_of_minutes_has_an_answer_and_resumes_bit_for_bit(
    files, tuned, home, brief_training
):
    with brief_training(steps=4):
        assert run(files, home / "short", minutes=1e-6).recommendation.embedding == "tfidf"
        assert not is_finished(Study(home / "short"))
        core.extend(home / "short", device="cpu")
    resumed = Study(home / "short")
    assert is_finished(resumed) and resumed.manifest.rungs == tuned.manifest.rungs
    for contender in by_fold(tuned):
        views = [study.view([contender], "folds") for study in (resumed, tuned)]
        one, other = (view.predictions(view.runs_at(contender.key, FULL)[0]).probabilities for view in views)
        assert np.array_equal(one, other)


@pytest.fixture
def first_folds(tuned, tmp_path):
    """A planner for the study as it was when each model had one fold."""
    shutil.copytree(tuned.path, tmp_path / "study")
    for folder in (tmp_path / "study").glob("**/*-fold[1-4]"):
        shutil.rmtree(folder)
    for contender in by_fold(study := Study(tmp_path / "study")):
        shutil.rmtree(study.run_folder(contender, FULL, 0), ignore_errors=True)
    study.manifest = study.manifest.model_copy(update={"tuning": Tuning()})
    calm = Outlook(
        chosen="tfidf", in_doubt=(), teachers=(), under_probe=(), worth_tuning=(), encoders_trail=False
    )
    return lambda **news: FoldRules(
        study, plan_of(study.manifest, study.all_texts), calm.model_copy(update=news)
    )


def planned(wanted):
    return wanted and (wanted.contender.key, wanted.fold, wanted.gentle)


def test_folds_go_only_where_the_answer_is_in_doubt(first_folds):
    calm, key = first_folds(), "tuned-bert-tiny"
    assert (calm.first_run(), calm.further_run(), calm.refit()) == (None, None, None)
    assert key in calm.settled and key not in first_folds(in_doubt=(key,)).settled
    assert planned(first_folds(in_doubt=(key,)).further_run()) == (key, 1, False)
    assert planned(first_folds(chosen=key).further_run()) == (key, 1, False)
    assert planned(first_folds(chosen=key).refit()) == (key, NO_FOLD, False)
    assert planned(first_folds(under_probe=(key,)).first_run()) == (key, 0, True)


def test_a_student_without_unlabelled_text_is_refused_before_anything_is_written(files, home):
    with pytest.raises(WorthitError, match="unlabelled"):
        core.run(files / "tickets.csv", home / "out", preset="tune", embeddings=MODELS, device="cpu")
    assert not (home / "out").exists()


def test_the_pages_show_each_method_and_offer_a_curve(tuned, home, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "core.dashboard.jobs.extend", lambda path, **more: asked.append(more) or SimpleNamespace(name="tuned")
    )
    shutil.copytree(tuned.path, home / "studies" / "tuned")
    names = select(open_page("verdict?study=tuned&ladder=true"), "td:first-child")
    words = {word for name in names for word in name.get_text().lower().split()}
    assert {"tf-idf", "fine-tuned", "taught"} <= words
    press(open_page("curves?study=tuned&models=tuned-bert-tiny&models=tfidf"), "Train their curves")
    assert [*map(key_of, asked[0]["embeddings"])] == ["tuned-bert-tiny"] and len(asked[0]["fractions"]) > 1


def test_a_curve_is_drawn_on_request(tuned, home, brief_training):
    shutil.copytree(tuned.path, home / "study")
    with brief_training(steps=4):
        report = core.extend(
            home / "study", embeddings=["taught:bert-tiny@0"], fractions=["1/4"], device="cpu"
        )
    study = Study(report.path)
    fine_tuned, student = by_fold(study)
    (quarter,), (whole,) = (study.runs_of(student, each) for each in (FULL / 4, FULL))
    assert quarter.folds == whole.folds and quarter.n_train < whole.n_train
    assert not study.runs_of(fine_tuned, FULL / 4)
    assert [each.fraction for each in Decision(study, Terms()).points if each.embedding == student.key] == [
        0.25,
        1,
    ]


def test_cheap_models_answer_first_and_an_encoder_that_is_unlikely_to_matter_is_left_out(files, monkeypatch):
    monkeypatch.setattr("core.models.contenders.LOOK_NAMES", ("probe:tfidf", "probe:bert-tiny", "probe:bert"))
    monkeypatch.setattr("core.training.look._LONG_WAIT", 0)
    monkeypatch.setattr("core.training.look.DEAR_FLOPS", 0)
    monkeypatch.setattr("core.analysis.doubt._encoders_trail", lambda decision: True)
    told = []
    report = core.run(files / "tickets.csv", preset="look", device="cpu", on_progress=told.append)
    first = next(at for at, each in enumerate(told) if each.answered and "TF-IDF" in each.message)
    assert not any("BERT-tiny" in each.message for each in told[:first])
    assert Study(report.path).manifest.look.skipped == ("probe:bert",)


def test_the_first_look_goes_on_without_word_vectors_that_cannot_be_had(files, monkeypatch):
    def refused(revision):
        raise ModelError("The download failed.")

    monkeypatch.setattr("core.models.contenders.LOOK_NAMES", ("probe:glove", "probe:bert-tiny"))
    monkeypatch.setitem(NAMED_VECTORS, "glove", refused)
    report = core.run(files / "tickets.csv", preset="look", fractions=[1], device="cpu")
    assert report.recommendation.embedding.startswith("bert-tiny")
    assert Study(report.path).manifest.look.skipped == ("probe:glove",)


@pytest.fixture
def on_one_fold(tuned, first_folds, tmp_path):
    return Decision(Study(tmp_path / "study"), Terms())


def test_a_model_tested_on_one_fold_has_one_score_in_the_report_and_on_its_card(on_one_fold, tmp_path):
    rung = on_one_fold.ladder.rungs["taught-bert-tiny-0"]
    assert rung.shift
    core.ship(on_one_fold.study.path, out=tmp_path / "model", model=rung.embedding)
    assert f"{rung.levelled_score:.1f} (95% interval" in (tmp_path / "model" / "README.md").read_text("utf-8")
    assert [each.score for each in on_one_fold.points if each.embedding == rung.embedding] == pytest.approx(
        [rung.levelled_score]
    )


def test_at_an_operating_point_it_is_ranked_by_what_would_ship_now(on_one_fold):
    study, terms = on_one_fold.study.whole, Terms(goal=Goal(min_precision=90))
    write.save_manifest(study.path, study.manifest.replace(tuning=Tuning()))  # as where time ran out
    now, planned = (Decision(Study(study.path), terms, ahead).ladder.rungs for ahead in (False, True))
    own = now["taught-bert-tiny-0"]  # whose one fold is too small to show that precision
    assert own.levelled_score == own.score == 0 < planned[own.embedding].levelled_score


def test_an_imported_study_says_which_added_file_it_lacks(tuned, files, tmp_path):
    core.export_study(tuned.path, tmp_path / "bare.zip", with_text=False)
    bare = core.import_study(tmp_path / "bare.zip", name="bare")
    core.attach(bare, files / "tickets.csv")
    with pytest.raises(WorthitError, match=r"learns from extra\.csv too\. Put that at"):
        core.extend(bare, device="cpu")


@pytest.mark.parametrize(("best", "is_blamed"), [("tfidf", True), ("tuned-bert-tiny", False)])
def test_a_few_rows_do_not_show_that_a_model_never_predicts_a_class(on_one_fold, best, is_blamed):
    ladder = on_one_fold.ladder
    ladder.comparison.best = lambda keys: best if best in keys else keys[0]
    ladder.answers = lambda key, score=None: [np.zeros(ladder.rungs[key].rows_tested, int)]
    assert any("never predicts" in each.message for each in findings(ladder, 2)) is is_blamed
