"""Every page, without a browser: on the bundled studies, and on those of the other kinds of task."""

import gzip
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import vl_convert
from bs4 import BeautifulSoup

import core
from app import MENU
from core.analysis.browse import Confusion
from core.analysis.decision import Decision, Terms
from core.dashboard import jobs
from core.dashboard.widgets import playground_controls
from core.errors import DataError, ModelError
from core.models.embeddings import sources
from core.paper.depths import reference_depths
from core.paper.profiles import references
from core.reporting import benchmark_charts, more_labels
from core.reporting.charts import confusion_matrix
from core.reporting.document import report_html
from core.shipping.serving import live
from core.store import library
from tests.pages import charts, headline, open_page, press, rerun, select, text

BROWSING = ("verdict", "curves", "slices", "examples")
UNFOLDED = "&gap=true&ladder=true&gain=true&labels=true&middle=true"
DATA = Path(os.environ.get("WORTHIT_DATA_DIR", "no data"))


@pytest.fixture(autouse=True)
def no_text_at_hand(monkeypatch):
    """Or a reference's page would attach its text first."""
    monkeypatch.delenv("WORTHIT_DATA_DIR", raising=False)


@pytest.fixture
def other_tasks(task_studies, home):
    shutil.copytree(task_studies / "studies", home / "studies")


def assert_draws(path, study):
    page = open_page(f"{path}?study={study}{UNFOLDED if path == 'verdict' else ''}")
    assert headline(page) and not page.error
    if path in ("verdict", "curves", "slices"):
        assert charts(page) or "there is no curve" in text(page)
    if path in ("curves", "slices"):
        assert select(page, "table")
    return page


@pytest.mark.parametrize(
    ("path", "study"),
    [
        *((path, "sample") for path in MENU),
        *((path, study) for path in BROWSING for study in ("sample-entities", "stsb")),
        ("diagnostic", "mnli-subset"),
    ],
)
def test_a_page_draws_a_bundled_study(path, study):
    assert_draws(path, study)


@pytest.mark.parametrize("study", ["nli", "similarity", "markup"])
def test_the_pages_draw_every_kind_of_task(other_tasks, study):
    assert headline(open_page(f"verdict?study={study}"))  # it has no chart where nothing was learned
    for path in BROWSING[1:]:
        assert_draws(path, study)
    firsts = set()
    for metric in ("complexity", "ambiguity", "unseen"):
        cards = select(open_page(f"examples?study={study}&metric={metric}"), ".wi-card")
        assert (len(cards), len(cards[0].select(".wi-text"))) == (12, 1 if study == "markup" else 2)
        firsts.add(cards[0].select_one(".wi-meta").get_text())
    assert len(firsts) == 3


@pytest.mark.parametrize("study", ["sample-entities", "nli", "similarity"])
def test_the_report_is_one_page_that_needs_no_other_file(other_tasks, study, tmp_path):
    report = core.report(study, margin=7)
    core.export_report(report, tmp_path / "report.html")
    document = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    assert report.recommendation.reason.startswith(document.h1.get_text())
    for said in (
        report.dataset.fingerprint,
        re.sub(r"(?<=run )\S*/", "", report.commands[0]),  # without its folder
        report.recommendation.trade,
        "Learning curves",
    ):
        assert said in document.main.get_text()
    assert len(document.select("svg")) >= 4 and not document.select("script, img, link, [src]")


def test_the_curves_show_the_stored_scores():
    bert = next(p for p in core.report("sample").curves if (p.embedding, p.fraction) == ("bert", 1))
    rows = [row.get_text() for row in select(open_page("curves?study=sample"), "table")[0].select("tbody tr")]
    assert f"{bert.score:.1f}" in next(row for row in rows if row.startswith("BERT-base"))


def test_the_curves_of_a_first_look_lead_with_its_best_encoder_and_keep_bert():
    assert re.search("6-layer MiniLM leads BERT-base", headline(open_page("curves?study=banking77")))


def test_own_predictions_join_the_verdict(home, tmp_path):
    study = shutil.copytree(core.report("sample").path, home / "studies" / "mine")
    core.export_examples(study, tmp_path / "rows.csv")
    core.compare(study, tmp_path / "rows.csv", name="Twin", options=core.ReadOptions(label="glove"))
    page = open_page("verdict?study=mine")
    assert "Twin" in text(page) + "".join(str(chart.proto) for chart in charts(page))


def test_an_unknown_study_is_named_and_nonsense_in_a_link_is_passed_over():
    assert "no study named 'gone'" in open_page("curves?study=gone").error[0].value.replace("\\", "")
    page = open_page("examples?study=sample&page=999&metric=x&fraction=1/3&seed=-1&label=y")
    assert "Of 320 test examples" in headline(page) and select(page, ".wi-card")


def test_the_diagnostic_goes_down_to_examples(other_tasks):
    assert len(select(open_page("diagnostic?study=nli&category=Logic&phenomenon=Negation"), ".wi-card")) == 9
    assert "needs a study of MNLI" in headline(open_page("diagnostic?study=sample"))


def test_a_card_opens_in_the_playground_where_the_models_answer_an_edit(other_tasks):
    def squares(page, within):
        return [square["aria-label"] for square in select(page, f"{within} .wi-square")]

    card = open_page("examples?study=nli&example=3")
    (link,) = select(card, ".wi-card a[href^=playground]")
    page = press(open_page(link["href"]), "Ask the models")
    assert "Test example #3" in text(page, ".wi-meta")
    assert squares(page, ".wi-live") == squares(card, ".wi-card") != []
    page.text_area[1].set_value("never <b>it</b> is")
    press(page, "Ask the models")
    assert text(page, ".wi-meta") == "Your text"
    assert all(said in select(page, ".wi-live")[-1].get_text() for said in ("contradiction", "<b>it</b>"))


def test_costs_are_measured_on_request(other_tasks, one_process):
    page = open_page("verdict?study=nli&ladder=true")
    assert "Time" not in text(page, "th")
    press(page, "Measure on this machine")
    assert "Time" in text(page, "th")


@pytest.mark.slow
def test_the_context_page_runs_bert_when_asked():
    page = open_page("context?model=bert-tiny&mask=a+cup+of+[MASK].")
    assert not select(page, ".wi-word")
    press(page, "Run BERT")
    assert "BERT-tiny gives it a probability" in page.get("progress")[0].proto.text
    assert select(page, ".wi-word > span")[0].get_text() == "[CLS]"
    assert "Best guess" in text(page, "th")


@pytest.mark.parametrize(
    ("section", "says"),
    [
        ("language", "The paper found 19 of 21"),
        ("yours", "Sample reviews reads most like"),
        ("context", r"Of \d+ real datasets, .*need"),
        ("costs", "times as long as GloVe"),
        ("theory", "With 4 observations"),
        ("theory&observations=4096", r"4,096 observations.* 0\.\d% larger"),
    ],
)
def test_each_section_of_the_benchmarks_leads_with_its_finding(section, says):
    assert re.search(says, headline(open_page(f"benchmarks?study=sample&section={section}")))


@pytest.mark.slow
def test_the_benchmarks_show_the_curves_of_every_reference():
    page = open_page("benchmarks?section=costs")
    assert len(charts(rerun(page.segmented_control[0].set_value("curves")))) == len(references().profiles)


def test_a_reference_says_that_it_has_no_models():
    assert "bundled without their models" in headline(open_page("playground?study=cr"))


@pytest.mark.slow
def test_one_click_brings_a_references_text(home, one_process, no_arcs):
    if not (files := list(DATA.glob("sentence/TREC.*"))):
        pytest.skip("WORTHIT_DATA_DIR has no TREC")
    # As if downloaded before: the checksums hold, so the click needs no network.
    downloads = home / "cache" / "datasets" / "sentence"
    downloads.mkdir(parents=True)
    for file in files:
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        (downloads / file.name.removesuffix(".gz")).write_bytes(content)
    page = open_page("examples?study=trec&q=Denver")
    assert not select(page, ".wi-card")
    press(page, "Fetch the text")
    assert "Aspen" in select(page, ".wi-card")[0].get_text()
    assert not select(page, "a[href^=playground]")


@pytest.mark.slow
def test_a_new_user_meets_real_data_and_others_their_latest_study(home):
    page = open_page("verdict")
    assert page.query_params["study"] == "banking77" and len(charts(page)) == 1
    for age, name in ((1, "older"), (2, "latest")):
        copy = shutil.copytree(core.report("cr").path, home / "studies" / name)
        os.utime(copy / "study.json", (age, age))
    assert open_page("curves").query_params["study"] == "latest"


def test_the_first_study_fetches_its_text_when_needed_and_offline_the_sample_serves(monkeypatch):
    def offline(*_):
        asked.append(True)
        raise DataError("It cannot be downloaded.")

    asked = []
    monkeypatch.setattr(jobs, "attach", offline)
    open_page("verdict?study=banking77")
    assert not asked
    page = open_page("examples?study=banking77")
    assert asked and "could not be fetched" in page.info[0].value
    assert select(press(page, "See the sample instead"), ".wi-card")


def test_choosing_a_study_keeps_the_section_and_drops_the_rest():
    page = open_page("benchmarks?section=yours&study=sample&metric=unseen")
    rerun(page.sidebar.selectbox[0].set_value("cr"))
    assert page.query_params == {"study": "cr", "section": "yours"}
    rerun(open_page("verdict?study=sample&gap=true").sidebar.selectbox[0].set_value("cr"))


def test_an_emptied_margin_is_the_usual_one():
    page = open_page("verdict?study=cr&margin=8")
    assert not page.number_input[0].proto.HasField("default")  # which the browser would put in an emptied box
    rerun(page.number_input[0].set_value(None))
    assert (page.number_input[0].value, page.query_params.get("margin")) == (2, None)


def test_the_verdict_leaves_out_what_says_nothing(other_tasks):
    page = open_page("verdict?study=cr&gain=true&labels=true")
    assert "Stands out" not in text(page, "th")
    asked = [each.label for each in page.number_input]
    assert asked[:4] == ["Margin (points)", "Most ms a row", "Most MB", "Target score"]
    assert [each.label for each in open_page("verdict?study=nli").number_input] == ["Margin (points)"]
    assert "Forecast" in text(page, "th")
    one_size = Decision(library.open_study("nli"), Terms())
    assert "Forecast" not in more_labels.needs_table(one_size).html()


@pytest.mark.slow
def test_the_benchmarks_draw_the_scores_by_depth_that_the_verdict_gives():
    found = next(each for each in reference_depths() if each.name == library.SHOWCASE)
    ladder = {rung.embedding: rung.score for rung in core.report(library.SHOWCASE).ladder}
    assert [ladder[each.key] for each in found.gains] == pytest.approx(
        [found.scores[each] for each in found.gains]
    )
    least, most = benchmark_charts.small_depths(found, [found]).to_dict()["layer"][0]["encoding"]["y"][
        "scale"
    ]["domain"]
    assert all(least < gain < most for gain in found.gains.values())


def test_a_narrow_matrix_keeps_its_counts_inside_their_cells():
    classes, width = list(range(12)), 240
    matrix = Confusion(classes, classes, np.full((12, 12), 1234), 0)
    spec = confusion_matrix(matrix, [f"class {n}" for n in classes]).to_dict() | {"width": width}
    counts = BeautifulSoup(vl_convert.vegalite_to_svg(spec), "html.parser").select(".role-mark text")
    sizes = {float(each["font-size"].removesuffix("px")) for each in counts}
    assert len(counts) == 144 and 0.5 * max(sizes) * len("1,234") < width / 12


def test_the_benchmarks_credit_their_leads_to_the_model_that_ran_them():
    said = headline(open_page("benchmarks?section=yours&study=sample"))
    assert re.search(r"points here\. BERT-base's lead is larger on \d+ of \d+ benchmarks\.$", said)


def test_a_compared_model_has_no_training_size(home, tmp_path):
    study = shutil.copytree(core.report("sample").path, home / "studies" / "mine")
    core.export_examples(study, tmp_path / "rows.csv")
    core.compare(study, tmp_path / "rows.csv", name="Twin", options=core.ReadOptions(label="glove"))
    standings, *_, by_size = select(open_page("curves?study=mine&rows=test"), "table")
    assert "Twin trained elsewhere" in standings.get_text() and "Twin" not in by_size.get_text()


def test_the_playground_reads_all_of_a_long_text_and_does_without_a_missing_model(other_tasks, monkeypatch):
    def explain(self, example):
        read.append(example.text)
        return original(self, example)

    def model(study, key, device):
        if key == "bert":
            raise ModelError("Cannot load the encoder.")
        return live.LiveModel(study, key, device)

    read, original, long = [], live.LiveModel.explain, "fine " * 900 + "but broken"
    monkeypatch.setattr(live.LiveModel, "explain", explain)
    monkeypatch.setattr(playground_controls, "LiveModel", model)
    page = open_page("playground?study=markup")
    page.text_area[0].set_value(long)
    press(page, "Ask the models")
    assert read == [long] and len(str(page.query_params)) < 100
    assert headline(page).startswith("Random says") and "Cannot load the encoder" in page.error[0].value


@pytest.mark.slow
def test_the_report_has_the_chosen_cost_axis_and_the_label_errors():
    report = report_html(Decision(library.open_study("sample"), Terms()), cost_axis="memory")
    assert "Memory (MB)" in report and "Likely label errors" in report
    assert not re.search("`|worthit measure", report_html(Decision(library.open_study("cr"), Terms())))


def test_a_read_only_dashboard_shows_no_path_and_downloads_nothing(home, monkeypatch):
    def snapshot(repo, local_files_only=False, **_):
        online.append(not local_files_only)
        raise OSError(f"nothing in {home}")

    online = []
    monkeypatch.setenv("WORTHIT_READ_ONLY", "1")
    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot)
    (home / "studies" / "broken").mkdir(parents=True)
    (home / "studies" / "broken" / "study.json").write_text("{")
    for link in ("examples?study=cr", "diagnostic?study=mnli-subset", "curves?study=broken"):
        page = open_page(link)
        assert "/" not in " ".join([*(each.value for each in page.error), headline(page)])
    with pytest.raises(ModelError):
        sources.hub_snapshot("owner/model", None, [], ["*.safetensors"])
    assert online == [False]
