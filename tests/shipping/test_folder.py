"""One quick folder: TF-IDF on data with few positives."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import core
from core.analysis.decision import Decision, Terms
from core.shipping.delivery.card import Card
from core.shipping.delivery.destination import delivered_to, require_free
from core.shipping.delivery.parts import Shipment
from core.shipping.runtime.ngrams import ngram_counts
from core.store import notes
from core.store.costs import Footprint
from core.store.read import Study

SECRET = "zqxjkv"


def skewed(count, seed):
    rng = np.random.default_rng(seed)
    labels = rng.random(count) < 0.1
    cues = rng.binomial(1, np.where(labels, 0.6, 0.3)[:, None], (count, 6))
    return [
        (
            " ".join(
                [*(f"{'ny'[cue]}{at}" for at, cue in enumerate(row)), *map(str, rng.integers(99, size=8))]
            ),
            label,
        )
        for row, label in zip(cues, np.where(labels, "rare", "usual").tolist(), strict=True)
    ]


@pytest.fixture(scope="module")
def place(new_home, write_csv):
    """It has the `study`, and its `model`, which was shipped into the working directory."""
    home = new_home()
    data = write_csv(home / "rows.csv", ("text", "label"), *skewed(800, 0), *[(f"y0 {SECRET}", "rare")] * 3)
    (home / "model").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        patch.setenv("WORTHIT_COSTS", "0")
        patch.chdir(home / "model")
        core.run(data, home / "study", preset="look", embeddings=["tfidf"], fractions=[1], device="cpu")
        core.ship(home / "study", ".", model="tfidf")
        assert Path("predict.py").exists()
    return home


@pytest.fixture(scope="module")
def model(place):
    return runpy.run_path(str(place / "model" / "predict.py"))["Model"]()


def command(place, *arguments, content=b""):
    call = [sys.executable, place / "model" / "predict.py", *arguments]
    return subprocess.run(call, input=content, capture_output=True, check=False)


def test_a_rare_class_s_answers_are_as_sure_as_they_are_right(place, model):
    texts, labels = zip(*skewed(3000, 1), strict=True)
    answers = model.predict_batch(texts)
    given, sure = (np.array([each[field] for each in answers]) for field in ("label", "confidence"))
    for own in (given == "rare", given == "usual"):
        assert sure[own].mean() == pytest.approx((given == labels)[own].mean(), abs=0.08)
    stored = [each.answers["tfidf"].confidence for each in core.predict(place / "study", texts[:20])]
    assert stored == pytest.approx(sure[:20], abs=1e-4)
    assert "is not shown to hold for 'rare'." in (place / "model" / "README.md").read_text(encoding="utf-8")


def test_it_holds_no_path_and_no_word_of_one_repeated_row(place):
    for file in (place / "model").iterdir():
        assert not any(os.fsencode(each) in file.read_bytes() for each in (place, sys.prefix, SECRET))
    with np.load(place / "model" / "tfidf.npz") as shipped:
        for kind in ("words", "characters"):
            assert not np.isin(ngram_counts(SECRET, kind)[0], shipped[f"{kind}.hashes"]).any()


@pytest.mark.parametrize(
    "given", [{"text": "y0"}, {"y0"}, b"y0", None, 3, [None], ["y0", "y1"], iter(["y0"])]
)
def test_what_is_not_a_text_is_refused_and_shifts_no_other_answer(model, given):
    with pytest.raises(ValueError, match="Give"):
        model.predict(given)
    bad, good = model.predict_batch([given, "y0"])
    assert "error" in bad and good == model.predict("y0")


def test_top_gives_the_classes_probabilities(place, model):
    answer = model.predict("y0 y1 y2 y3", top=5)
    assert sum(answer["probabilities"].values()) == pytest.approx(1)
    printed = json.loads(command(place, "--top", "1", content=b"y0 y1 y2 y3").stdout)
    assert printed["probabilities"] == {answer["label"]: answer["confidence"]}


def test_top_calls_numbered_classes_by_their_names(model, monkeypatch):
    monkeypatch.setattr(model, "label_names", {"rare": "Fraud", "usual": "Honest"})
    answer = model.predict("y0 y1 y2 y3", top=2)
    assert set(answer["probabilities"]) == {"Fraud", "Honest"}
    assert answer["probabilities"][answer["name"]] == answer["confidence"]


def test_the_card_spells_class_names_as_they_are_and_keeps_them_text(place, monkeypatch):
    shipment = Shipment(Decision(Study(place / "study"), Terms()), "tfidf")
    monkeypatch.setattr(shipment.tested.task, "label_names", ("詐欺", "<b>|{{ 7 }}"))
    card = Card(shipment, (False,), Footprint(median_ms=1, disk_bytes=1), 1, 1, ("",)).markdown()
    assert '\n    {"rare": "詐欺", "usual": "<b>|{{ 7 }}"}\n' in card
    assert r"| \<b\>\|{{ 7 }} |" in card


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_names_the_encoding(place, model, encoding):
    ended = command(place, content="\ufeffy0 y1 é\r\nn0 n1\r\n".encode(encoding))
    assert ended.returncode == 0
    assert [*map(json.loads, ended.stdout.splitlines())] == model.predict_batch(["y0 y1 é", "n0 n1"])


def test_input_that_cannot_be_read_fails_the_command(place):
    unmarked, latin = (command(place, content="é\ny0\n".encode(each)) for each in ("utf-16-le", "latin-1"))
    missing = command(place, "absent.txt")
    assert unmarked.returncode == latin.returncode == missing.returncode == 1
    assert not unmarked.stdout and missing.stderr.startswith(b"absent.txt: No such file")
    assert ["error" in json.loads(line) for line in latin.stdout.splitlines()] == [True, False]


def test_json_names_the_model_and_unapplied_decisions(place, cli, tmp_path):
    notes.decide(Study(place / "study"), notes.RowDecision(action="drop", rows=(0, 1)))
    facts = json.loads(cli("ship", place / "study", "--out", tmp_path, "--model", "tfidf", "--json").stdout)
    assert facts["embeddings"] == ["tfidf"] and "Review decisions on 2 rows" in facts["summary"]
    assert facts["disk_bytes"] == pytest.approx(
        sum(each.stat().st_size for each in tmp_path.iterdir()), abs=10
    )


@pytest.mark.parametrize("exists", [True, False])
def test_the_next_ship_clears_what_a_killed_one_left(tmp_path, exists):
    out = tmp_path / "model"
    if exists:
        out.mkdir()
    killed = (
        "import os, sys, pathlib; from core.shipping.delivery.destination import delivered_to\n"
        "with delivered_to(pathlib.Path(sys.argv[1])) as folder: folder.mkdir(); os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", killed, out], cwd=Path(core.__file__).parents[1], check=False)
    assert len([*tmp_path.rglob(".partial-*")]) == 1
    with delivered_to(tmp_path / "other") as running:
        running.mkdir()
        require_free(out)
        assert [*tmp_path.rglob(".partial-*")] == [running]
