import csv
import json
import runpy
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import core
from core.analysis.decision import Decision, Terms
from core.analysis.intervals import Estimate
from core.scoring import SCORES
from core.shipping.delivery import folder, parts
from core.shipping.delivery.precision import Int8Trial
from core.shipping.runtime.ngrams import ngram_counts
from core.shipping.serving.folders import values_of
from core.shipping.serving.saved import saved_model
from core.store.read import Study

pytestmark = pytest.mark.slow

FORMAT_1 = Path(__file__).parents[1] / "release" / "format-1"


def lines_of(texts):
    return "".join(f"{text}\n" for text in texts).encode()


def test_a_folder_has_its_card_and_bad_lines_cost_no_others(look, cli, ask, tmp_path):
    shipped = cli("ship", look, "--out", tmp_path, "--max-mb", "3", "--model", "tfidf")
    assert shipped.returncode == 0
    assert {file.name for file in tmp_path.iterdir()} == {
        "README.md",
        "model.json",
        "predict.py",
        "requirements.txt",
        "texts.json",
        "tfidf.npz",
    }
    assert [line.split("==")[0] for line in (tmp_path / "requirements.txt").read_text().split()] == [
        "mmh3",
        "numpy",
    ]
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert "refitted on all 260 labelled rows" in card and "on 60 test rows" in card
    assert Study(look).dataset.fingerprint in card and "[x](y)" not in card
    assert "gap" not in card and "paper" not in card and "| Class | Tested | Precision | Recall |" in card
    first, empty, huge, last = ask(tmp_path, b"\xef\xbb\xbfgood\r\n\n" + b"x " * 500_000 + b"\ngood")
    assert first == last and first["label"] in Study(look).dataset.labels and 0.5 <= first["confidence"] <= 1
    assert "empty" in empty["error"] and "500,000" in huge["error"]


def test_the_default_is_what_is_recommended_within_the_budget(tmp_path):
    assert core.report("sample").recommendation.embedding != "tfidf"
    summary = core.ship("sample", tmp_path, max_mb=2)
    assert summary.startswith("TF-IDF, in fp32")


def test_a_linear_model_also_learns_from_the_given_test_rows(look, reviews, ask, tmp_path):
    core.ship(look, tmp_path, model="tfidf")
    texts, labels = zip(*reviews[200:260], strict=True)
    unseen = next(each.score for each in core.report(look).ladder if each.embedding == "tfidf")
    after = [each["label"] for each in ask(tmp_path, lines_of(texts))]
    assert 100 * np.mean(np.array(after) == labels) > unseen + 5


def test_int8_is_tried_on_unseen_rows_outside_the_test_split(look):
    (part,) = parts.Shipment(Decision(Study(look), Terms()), "bert-tiny-2").parts
    assert part.int8_trial.rows == 200 and abs(part.int8_trial.loss.value) < 3


def test_int8_ships_unless_it_loses_beyond_chance_and_is_what_the_ladder_shows(look, monkeypatch, tmp_path):
    monkeypatch.setattr(parts, "try_int8", lambda *_: Int8Trial(200, Estimate(1.5, -0.5, 3.5)))
    assert "in int8." in core.ship(look, tmp_path, model="bert-tiny-1", max_mb=10)
    assert "It reads the first 16,384 wordpieces" in (tmp_path / "README.md").read_text("utf-8")
    assert "Apache 2.0" in (tmp_path / "README.md").read_text(encoding="utf-8")
    rung = next(each for each in core.report(look).ladder if each.embedding == "bert-tiny-1")
    assert rung.disk_bytes == pytest.approx(sum(file.stat().st_size for file in tmp_path.iterdir()), rel=0.01)


def test_a_folder_over_the_budget_is_refused_and_the_ladder_learns_its_size(look, monkeypatch, tmp_path):
    study = shutil.copytree(look, tmp_path / "study")
    monkeypatch.setattr(parts, "try_int8", lambda *_: Int8Trial(200, Estimate(2, 0.5, 3.5)))
    with pytest.raises(core.WorthitError, match=r"over your 10 MB.* fits.*pass --model (tfidf|bert-tiny-2)"):
        core.ship(study, tmp_path / "model", model="bert-tiny-1", max_mb=10)
    assert [each.name for each in tmp_path.iterdir()] == ["study"]
    assert (
        next(each for each in core.report(study).ladder if each.embedding == "bert-tiny-1").disk_bytes > 1e7
    )


def test_a_folder_that_answers_otherwise_is_refused(look, monkeypatch, tmp_path):
    def with_labels_swapped(place, *given, write=folder.write_program):
        write(place, *given)
        settings = json.loads((place / "model.json").read_text())
        settings["stages"][0]["steps"][-1]["settings"]["labels"].reverse()
        (place / "model.json").write_text(json.dumps(settings))

    monkeypatch.setattr(folder, "write_program", with_labels_swapped)
    with pytest.raises(core.WorthitError, match=r"Nothing was shipped.* 0\.0% of 50 rows"):
        core.ship(look, tmp_path / "model", model="tfidf")
    assert not any(tmp_path.iterdir())


def test_bad_requests_name_their_fix_and_touch_nothing(look, tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    for study, out, options, message in [
        (look, tmp_path, {}, "--out .* is taken"),
        (look, look / "given" / "model", {}, "is part of the study"),
        (
            look,
            tmp_path / "new",
            {"model": "tfidf", "max_mb": 1e-6},
            "over your 1e-06 MB. No other model fits",
        ),
        (look, tmp_path / "new", {"model": "gpt"}, "--model 'gpt' is not.*tfidf"),
        (look, tmp_path / "new", {"max_mb": 1e-6}, "To ship one anyway, pass --model.*must fit"),
        ("cr", tmp_path / "new", {}, "bundled without its models"),
    ]:
        with pytest.raises(core.WorthitError, match=message):
            core.ship(study, out, **options)
    assert [file.name for file in tmp_path.iterdir()] == ["mine.txt"]


@pytest.mark.parametrize("name", ["pairs", "tagging"])
def test_a_study_of_the_first_release_ships(name, ask, tmp_path):
    study = shutil.copytree(FORMAT_1 / name, tmp_path / name)
    core.ship(study, tmp_path / "model", model="random")
    assert not (tmp_path / "model" / "words.npy").exists()
    alone, with_tab = ask(tmp_path / "model", b"Anna is in Rome\nAnna is\tin Rome\n")
    if name == "pairs":
        assert "two texts" in alone["error"] and "error" not in with_tab
    else:
        assert alone == with_tab and alone["words"] == ["Anna", "is", "in", "Rome"]


def test_a_released_tfidf_is_trained_and_scored_again_without_its_rare_ngrams(tmp_path):
    study = Study(shutil.copytree(FORMAT_1 / "sentences", tmp_path / "study"))
    core.ship(study.path, tmp_path / "model", model="tfidf")
    texts = study.all_texts["text"].to_pylist()
    found_in = Counter(each for text in texts for each in ngram_counts(text, "words")[0].tolist())
    stored = saved_model(study, study.contender("tfidf")).weights["words.hashes"]
    with np.load(tmp_path / "model" / "tfidf.npz") as shipped:
        assert min(found_in[each] for each in stored) == 1
        assert min(found_in[each] for each in shipped["words.hashes"]) >= 3
    model = runpy.run_path(str(tmp_path / "model" / "predict.py"))["Model"]()
    given = values_of(study.task, model.predict_batch(study.texts("test")["text"].to_pylist()))
    score = SCORES[study.dataset.score](study.gold("test"), given)
    assert f": {score:.1f} (95% interval" in (tmp_path / "model" / "README.md").read_text(encoding="utf-8")


def test_a_file_keeps_its_columns_and_its_labels_are_scored(look, reviews, write_csv, cli, tmp_path):
    rows = [(f"=A{number}", text, label.upper()) for number, (text, label) in enumerate(reviews[300:340])]
    file = write_csv(
        tmp_path / "new.csv", ("id", "text", "label"), *rows, ("x", "fine", "other"), ("y", "bad", "")
    )
    printed = cli("predict", look, file, "--embeddings", "tfidf", "--out", tmp_path / "out.csv").stdout
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as opened:
        written = list(csv.DictReader(opened))
    assert [*written[0]] == ["id", "text", "label", "tfidf", "tfidf_confidence"]
    assert len(written) == 42 and written[0]["id"] == "'=A0"
    score = 100 * np.mean([row["tfidf"] == row["label"].lower() for row in written[:40]])
    assert f"TF-IDF: {score:.1f} (" in printed and "40 rows" in printed and "Left out 1 row" in printed
    assert cli("predict", look, file, "--out", file).returncode == 2


def test_a_file_without_the_study_s_labels_gets_no_score(look, reviews, write_csv, cli, tmp_path):
    rows = [(text, ["web", "mail"][number % 2]) for number, (text, _) in enumerate(reviews[:20])]
    asked = [
        "predict",
        look,
        write_csv(tmp_path / "new.csv", ("text", "channel"), *rows),
        "--embeddings",
        "tfidf",
    ]
    plain, named = cli(*asked), cli(*asked, "--label", "channel")
    assert plain.returncode == 0 and "interval" not in plain.stdout
    assert named.returncode == 2 and "not this study's" in named.stderr


@pytest.mark.parametrize(("name", "file"), [("pairs", "pairs.csv"), ("tagging", "tagging.conll")])
def test_files_of_the_other_tasks_are_scored(name, file, cli, tmp_path):
    ran = cli(
        "predict",
        FORMAT_1 / name,
        FORMAT_1 / file,
        "--embeddings",
        "random",
        "--json",
        "--out",
        tmp_path / "o.csv",
    )
    unseen = Study(FORMAT_1 / name).dataset.rows["test"]  # the head has learned from the others
    assert f"on the {unseen} rows" in ran.stderr and "Random: " in ran.stderr.replace(" (recommended)", "")
    assert f"Did not score {len(json.loads(ran.stdout)) - unseen} rows" in ran.stderr
