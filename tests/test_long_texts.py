"""A text that is longer than an encoder takes at once is read in windows, and its start alone is a rung."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import core
from core.analysis.browse import default_view
from core.analysis.cards import build_cards
from core.corpus import Corpus, Example
from core.data.length import has_many_long, long_texts
from core.models.contenders import load_model, look_names
from core.models.embeddings.contextual import Encoder
from core.models.embeddings.pieces import Pieces
from core.reporting.cards import cards_html
from core.shipping.serving.saved import saved_model
from core.store.library import open_study
from core.store.models import SavedModel
from core.store.read import Study
from tests.shipping.test_export import assert_ships_alike

FILLER = ["the", "train", "left", "from", "a", "town", "near", "river", "and", "went", "on", "people"]


@pytest.fixture(scope="module")
def encoder(tiny_bert):
    return Encoder(tiny_bert, torch.device("cpu"))


def numbers(count):
    return " ".join(str(number % 97) for number in range(count))


@pytest.mark.parametrize("length", [511, 894, 895, 1400])
def test_windows_keep_every_piece_once(encoder, length):
    (pieces,) = encoder.split_texts([numbers(length)])
    windows = list(encoder.windows(pieces))
    assert all(len(w.ids) <= 512 and w.ids[[0, -1]].tolist() == [101, 102] for w, _ in windows)
    assert_array_equal(np.concatenate([window.ids[kept] for window, kept in windows]), pieces.ids)


def test_the_start_is_what_the_tokenizer_would_keep(encoder):
    start = encoder.cut(encoder.split_texts([numbers(600)])[0], None)
    assert start.ids.tolist() == encoder.tokenizer(numbers(600), truncation=True, max_length=512)["input_ids"]
    assert start.truncated


def test_many_windows_have_the_gradient_of_one_pass(encoder, monkeypatch):
    inputs, gradients = [Pieces(np.arange(1000 + n, 1020 + n, dtype=np.int32)) for n in range(5)], []
    for budget in (100, 40):
        monkeypatch.setattr(Encoder, "batch_tokens", budget)
        model = encoder.fresh_model()
        encoder.states(model, inputs)[0][:, 0].square().sum().backward()
        gradients.append(model.encoder.layer[0].output.dense.weight.grad)
    assert_allclose(*gradients, atol=1e-3)


def test_the_check_gives_the_cost_and_counts_text_without_spaces():
    rows = [Example("word " * 999 + "word", "a"), Example("好" * 600, "b"), Example("好" * 400, "a")]
    (found,) = long_texts(Corpus("d", "sentence", rows))
    assert found.startswith("Long texts: 2 rows")
    assert "about 1.8× the time" in found  # 1 + 4/3 × (600 + 51) / (400 + 400 + 301)
    assert has_many_long(rows)
    assert not has_many_long([*rows, *[Example("short")] * 20])


@pytest.mark.slow
def test_a_signal_at_the_end_is_found_and_the_start_would_not_do(tmp_path, tiny_bert):
    rng, endings = np.random.default_rng(0), {"good": "wonderful excellent", "bad": "terrible awful"}
    rows = [(f"{' '.join(rng.choice(FILLER, 560))} {endings[label]}", label) for label in [*endings] * 40]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "long.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("core.models.contenders.LOOK_NAMES", ("probe:bert",))
        patch.setattr("core.models.contenders.probes._depths", lambda encoder: [2])
        patch.setattr("core.training.look.add_arcs", lambda study, rows: study)  # slow, and no part of this
        report = core.run(
            tmp_path / "long.csv", preset="look", encoder=tiny_bert, fractions=[1], device="cpu"
        )
    scores = {rung.embedding: rung.score for rung in report.ladder}
    assert scores["bert-2"] >= 95
    assert scores["bert-start-2"] <= 70
    assert report.recommendation.embedding == "bert-2"
    (contrast,) = report.contrasts
    assert contrast.gain.value == pytest.approx(scores["bert-2"] - scores["bert-start-2"])
    assert contrast.message.startswith("The start of a text alone would not do")
    assert "ms a row against" in contrast.message

    study = Study(report.path)
    assert look_names(study.task, long_texts=True)[-4:-2] == ("start:minilm", "probe:minilm")
    # A model that was stored without windows goes on reading one.
    saved = saved_model(study, study.manifest.rungs[-1])
    card = saved.card.model_copy(
        update={"contender": saved.card.contender.model_copy(update={"most_pieces": None})}
    )
    twins = [Example(f"{numbers(600)} {ending}") for ending in endings.values()]
    earlier, whole = (
        load_model(each, "cpu").predict(twins) for each in (SavedModel(card, saved.weights), saved)
    )
    assert_array_equal(*earlier.probabilities)
    assert not np.array_equal(*whole.probabilities)

    assert [rung.endings for rung in study.manifest.rungs] == [(), (16, 64)]
    (folder := tmp_path / "shipped").mkdir()
    assert_ships_alike(saved, [*twins, Example("awful")], folder)


def test_a_card_shows_the_start_and_the_end_of_a_long_text():
    view = default_view(study := open_study("sample"))
    (card,) = build_cards(view, view.everything[:1])
    words = [replace(card.words[0], text=f"w{n}") for n in range(600)]
    shown = cards_html(study, [replace(card, words=words, first_text_words=600, arcs=[])])
    assert re.findall(r">w(\d+)<", shown) == [str(n) for n in (*range(40), *range(560, 600))]
    assert "520 words left out" in shown
