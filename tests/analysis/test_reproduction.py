"""The bundled reference studies, and what the Benchmarks page concludes from them."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.stats import binomtest

import core
from benchmarks.enlarged import enlarge
from benchmarks.references import NAMES
from core.analysis.intervals import Estimate
from core.analysis.slices import slicings
from core.data.catalogue.entries import CATALOGUE
from core.data.catalogue.fetch import find_local
from core.errors import StudyError
from core.paper import reproduction
from core.paper.profiles import outline_of, profile_of, references
from core.paper.published import TABLE_1
from core.paths import BUNDLED
from core.reporting import benchmark_words
from core.reporting.labels import Box, free_sides
from core.scoring import SCORES
from core.store import parts
from core.store.library import open_study
from core.store.plan import planned_runs
from core.store.read import Study
from core.study import FULL
from core.training.request import RunArguments, build_request
from core.training.resuming import with_stored_splits

PROFILES = references().profiles
each_reference = pytest.mark.parametrize("name", PROFILES)


def require_data(name):
    if not any(find_local(edition.paths) for edition in CATALOGUE[name].editions):
        pytest.skip(f"WORTHIT_DATA_DIR has no {name}")


def flat(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {where: leaf for key, part in parts for where, leaf in flat(part, f"{path}/{key}").items()}


def test_every_bundled_reference_has_a_profile_and_a_first_look_and_all_fit_in_30_mb():
    folders = [folder for folder in (BUNDLED / "studies").iterdir() if not folder.name.startswith("sample")]
    assert {folder.name for folder in folders} == set(PROFILES) <= set(NAMES)
    assert all(Study(folder).manifest.rungs and parts.is_finished(Study(folder)) for folder in folders)
    assert sum(file.stat().st_size for folder in folders for file in folder.rglob("*.*")) < 30e6


@each_reference
def test_it_is_a_finished_quick_study_of_real_bert_base_and_glove(name):
    study = open_study(name)
    assert len(study.runs) == len(planned_runs(study.manifest, study.manifest.trained))
    assert len(study.manifest.fractions) == 5
    assert study.manifest.preset == "quick"
    assert study.contender("bert").source.startswith("google-bert/bert-base-")
    assert study.contender("glove").name == "GloVe 840B"
    cap = 5000 if PROFILES[name].is_glue else {"banking77": 3000}.get(name)
    assert study.dataset.capped_from is None or study.dataset.rows["train"] == cap
    score = SCORES[study.dataset.score]
    for run in study.runs:
        assert score(study.gold("test"), study.predicted(run)) == pytest.approx(run.score)


@pytest.mark.slow
@each_reference
def test_it_holds_no_text_and_no_model(name):
    study = open_study(name)
    assert {file.suffix for file in study.path.rglob("*.*")} == {".json", ".parquet"}
    columns = {column for file in study.path.rglob("*.parquet") for column in pq.read_schema(file).names}
    assert not columns & {"text", "text_b", "words", "extra"}
    assert study.dataset.redacted
    with pytest.raises(StudyError, match=f"Train them with: worthit run {name}"):
        core.predict(name, [("a", "b")] if study.dataset.kind == "pair" else ["a"])


def figures(profile):
    return flat(json.loads(profile.model_dump_json()))


@pytest.mark.slow
@each_reference
def test_its_profile_is_what_its_predictions_give(name):
    assert figures(PROFILES[name]) == pytest.approx(figures(profile_of(open_study(name))), abs=1e-3)


def test_one_other_prediction_would_give_another_profile(tmp_path):
    copy = shutil.copytree(open_study("cr").path, tmp_path / "cr")
    file = copy / "runs" / "glove" / "1of16-seed0" / "predictions.parquet"
    table = pq.read_table(file)
    predicted = table["predicted"].to_numpy().copy()
    predicted[-1] = 1 - predicted[-1]
    pq.write_table(table.set_column(table.column_names.index("predicted"), "predicted", [predicted]), file)
    assert figures(PROFILES["cr"]) != pytest.approx(figures(profile_of(Study(copy))), abs=1e-3)


@each_reference
@pytest.mark.slow
def test_it_is_of_the_published_data(name):
    require_data(name)
    dataset = open_study(name).dataset
    cap = dataset.rows["train"] if dataset.capped_from else None
    request = with_stored_splits(build_request(RunArguments(name, max_train=cap)), open_study(name))
    assert request.splits.dataset.fingerprint == dataset.fingerprint


@pytest.mark.slow
def test_a_reference_takes_its_text_from_the_data_folder(tmp_path, no_arcs):
    require_data("trec")
    core.export_examples("trec", tmp_path / "trec.csv")
    assert "How far is it from Denver to Aspen ?" in (tmp_path / "trec.csv").read_text()
    assert not (open_study("trec").path / "texts.parquet").exists()


def test_the_published_tables_give_the_papers_counts():
    counts = [(each.paper_holds, each.paper_cases) for each in reproduction.tallies(PROFILES)]
    assert counts == [(19, 21), (11, 14), (2, 7)]


def test_a_tally_counts_signs_and_clear_cases():
    changes = {
        "complexity": Estimate(2, 1, 3),
        "ambiguity": Estimate(1, -1, 3),
        "unseen": Estimate(-2, -3, -1),
    }
    contrast = PROFILES["cr"].contrasts["unseen"]["random"]
    contrasts = {
        key: {"random": type(contrast)(**vars(contrast) | {"abs": each})} for key, each in changes.items()
    }
    found, over_glove, _ = reproduction.tallies(
        {"cr": PROFILES["cr"].model_copy(update={"contrasts": contrasts})}
    )
    assert (found.cases, found.holds, found.clearly_holds, found.clearly_fails) == (3, 2, 1, 1)
    assert (found.same_sign, over_glove.cases) == (2, 0)


@pytest.mark.parametrize(("hits", "cases"), [(0, 7), (2, 7), (19, 21), (14, 14)])
def test_the_share_has_the_exact_interval(hits, cases):
    found, exact = reproduction.share_interval(hits, cases), binomtest(hits, cases).proportion_ci()
    assert (found.low, found.high) == pytest.approx((100 * exact.low, 100 * exact.high))


def test_each_miss_and_no_other_study_has_a_likely_cause():
    missed = {
        name
        for name in PROFILES.keys() & TABLE_1
        if open_study(name).runs_at("bert", 1)[0].score < TABLE_1[name].bert - 3
    }
    assert set(reproduction.shortfalls(PROFILES)) == set(benchmark_words.LIKELY_CAUSES) == missed


def test_conll_is_within_a_point_of_the_paper_on_testa_as_its_likely_cause_says():
    assert PROFILES["conll2003"].final("bert").dev_score == pytest.approx(TABLE_1["conll2003"].bert, abs=1)


def test_colas_interval_holds_the_papers_score_as_its_likely_cause_says():
    ours = PROFILES["cola"].final("bert")
    assert ours.low < TABLE_1["cola"].bert < ours.high


def test_conlls_less_ambiguous_half_is_its_unseen_tokens_as_the_note_says():
    found = {each.metric.key: each for each in slicings(open_study("conll2003"), FULL)}
    assert np.array_equal(~found["ambiguity"].split.is_high, np.isinf(found["unseen"].values))


def test_a_name_avoids_points_obstacles_and_earlier_names():
    assert free_sides([("first", 0, 0), ("second", 30, 0)], []) == ["left", "right"]
    assert free_sides([("first", 0, 0), ("second", 0, 12)], []) == ["right", "left"]
    assert free_sides([("first", 0, 0)], [Box(0, 0, 100, 2)]) == ["above"]
    assert free_sides([("first", 0, 0)], [Box(0, 0, 100, 100)]) == [None]


@pytest.mark.slow
def test_the_bundled_diagnostic_gets_its_text_with_the_studys(no_arcs):
    require_data("mnli-subset")
    assert "text" not in open_study("mnli-subset").diagnostic.column_names
    scores = core.report("mnli-subset").diagnostic
    core.attach("mnli-subset")
    assert open_study("mnli-subset").diagnostic["text"][0].as_py() == "The cat sat on the mat."
    assert core.report("mnli-subset").diagnostic == scores != []


def test_a_study_is_placed_among_its_own_kind_and_never_beside_itself():
    near_trec = PROFILES["trec"].model_copy(update={"points": []})
    assert reproduction.peers(near_trec, PROFILES.values())[0].name == "trec"
    others = reproduction.peers(outline_of(open_study("trec")), PROFILES.values())
    assert {each.name for each in others} == PROFILES.keys() - {"trec", "conll2003"}


def test_the_placing_counts_the_benchmarks_where_bert_gains_more():
    others = [PROFILES[name] for name in ("cr", "mpqa", "snips")]
    assert benchmark_words.placing_finding(PROFILES["trec"], others, "glove").endswith(
        "on 1 of 3 benchmarks."
    )


def test_an_enlarged_study_keeps_each_row_with_its_answers(tmp_path):
    sample = open_study("sample")
    large = Study(enlarge(sample, 1000, tmp_path / "large"))

    def rows(study):
        answers = study.predicted(study.runs_at("random", 1)[0])
        return list(
            zip(study.texts("test")["text"].to_pylist(), study.gold("test").values, answers, strict=True)
        )

    assert len(rows(large)) == 1000 and set(rows(large)) <= set(rows(sample))
