"""A key names one model, with one score and one set of answers, in every command."""

import csv
import random
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import core
from core.paths import BUNDLED

TEXTS = [
    "The refund for the lamp was late.",
    "Anna Berg flew to Dublin for Spotify on Monday.",
    "words at all",
]
CUES = {"money": "refund invoice charge", "time": "late slow wait", "thing": "lamp app parcel"}


def test_tfidf_has_one_score_in_the_ladder_and_the_curves():
    report = core.report("trec")
    final = {point.embedding: point.score for point in report.curves if point.fraction == 1}
    assert (round(final["tfidf"], 1), round(final["tfidf-split"], 1)) == (90.2, 89.0)
    assert all(final[rung.embedding] == rung.score for rung in report.ladder if rung.embedding in final)
    assert len(set(report.contenders.values())) == len(report.contenders)


def write_tickets(file, rows, several):
    rng = random.Random(file.name)
    with file.open("w", newline="") as target:
        lines = csv.writer(target)
        lines.writerow(["text", "labels" if several else "label"])
        for _ in range(rows):
            own = rng.sample(sorted(CUES), rng.choice([1, 2]) if several else 1)
            words = [rng.choice(CUES[label].split()) for label in (*own, *own, rng.choice(sorted(CUES)))]
            words += [f"no{rng.randrange(10**6)}" for _ in range(3)]
            lines.writerow([" ".join(rng.sample(words, len(words))), ";".join(own)])
    return file


def assert_predict_asks_what_ships(study, key, folder, within):
    asked = [each.answers[key] for each in core.predict(study, TEXTS, embeddings=[key], device="cpu")]
    core.ship(study, folder, model=key)
    shipped = runpy.run_path(str(folder / "predict.py"))["Model"]()
    for text, answer in zip(TEXTS, asked, strict=True):
        found = shipped.predict(text)
        assert (answer.label, list(answer.labels or ())) == (found.get("label"), found.get("labels", []))
        assert [each.text for each in answer.entities or ()] == [e["text"] for e in found.get("entities", ())]
        assert answer.confidence == pytest.approx(found["confidence"], abs=within)


@pytest.mark.parametrize("several", [False, True])
def test_predict_asks_the_model_of_all_rows_that_ships_and_needs_no_torch(tmp_path, no_arcs, several):
    train, test = (write_tickets(tmp_path / f"{name}.csv", 80, several) for name in ("train", "test"))
    study = core.run(train, test=test, embeddings="probe:tfidf,tfidf", fractions=[1], device="cpu").path
    script = "import sys, core; core.predict(sys.argv[1], ['late']); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, study], cwd=Path(__file__).parents[1], check=True)
    assert core.report(study).contenders.keys() == {"tfidf", "tfidf-split"}
    assert_predict_asks_what_ships(study, "tfidf", tmp_path / "model", within=1e-4)
    assert (study / "look" / "runs" / "tfidf" / "1of1-seed0-fold5").is_dir()


def test_predict_abstains_where_the_folder_does(tmp_path, no_arcs):
    file = write_tickets(tmp_path / "tickets.csv", 300, several=False)
    with file.open("a") as more:
        more.writelines(f"no{n * 7919} words at all no{n},{sorted(CUES)[n % 3]}\n" for n in range(90))
    study = core.run(file, embeddings="probe:tfidf", fractions=[1], min_precision=90, device="cpu").path
    assert_predict_asks_what_ships(study, "tfidf", tmp_path / "model", within=1e-4)
    unsure, sure = (
        each.answers["tfidf"] for each in core.predict(study, ["words at all", "refund invoice charge"])
    )
    assert (unsure.label, sure.label) == (None, "money") and unsure.guess in CUES


@pytest.mark.slow
def test_a_taggers_confidence_is_that_of_its_folder(tmp_path):
    sentences = (BUNDLED / "data" / "entities.conll").read_text(encoding="utf-8").split("\n\n")
    for name, own in (("train", sentences[:120]), ("test", sentences[120:200])):
        (tmp_path / f"{name}.conll").write_text("\n\n".join(own) + "\n", encoding="utf-8")
    data = {"data": tmp_path / "train.conll", "test": tmp_path / "test.conll"}
    study = core.run(**data, embeddings="probe:glove", fractions=[1], device="cpu").path
    assert_predict_asks_what_ships(study, "glove-pooled", tmp_path / "model", within=0.02)
