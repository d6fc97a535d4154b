"""Continued pretraining: its two tasks, the texts that it may read, and its place in a study."""

import csv

import numpy as np
import pytest
import torch

import core
from core import paths
from core.models.embeddings.contextual import Encoder
from core.models.fitting import pretraining
from core.models.fitting.pretraining import IGNORED, continue_pretraining, passages_of, puzzles_of
from core.store import layout, write
from core.store.archive import export_study, import_study
from core.store.costs import Costs, Footprint
from core.store.read import Study
from core.training.adapting import pretraining_texts
from core.training.request import RunArguments


@pytest.fixture(scope="module")
def encoder(tiny_bert):
    return Encoder(tiny_bert, torch.device("cpu"))


@pytest.fixture(scope="module")
def reviews():
    with (paths.BUNDLED / "data" / "reviews.csv").open(encoding="utf-8", newline="") as file:
        return [row["text"] for row in csv.DictReader(file)]


def test_pieces_are_chosen_and_hidden_in_berts_shares(encoder):
    puzzles = puzzles_of(encoder, [["the " * 400]] * 100, (), np.random.default_rng(0))
    shown, answers = (
        np.array([each.pieces.ids for each in puzzles]),
        np.array([each.answers for each in puzzles]),
    )
    chosen, the = answers != IGNORED, encoder.tokenizer.convert_tokens_to_ids("the")
    assert not chosen[:, [0, -1]].any() and (answers[chosen] == the).all()
    assert (shown[:, 1:-1] == the)[~chosen[:, 1:-1]].all()
    shares = [
        chosen.mean(),
        (shown[chosen] == encoder.tokenizer.mask_token_id).mean(),
        (shown[chosen] == the).mean(),
    ]
    assert shares == pytest.approx([0.15, 0.8, 0.1], abs=0.015)


def test_half_of_the_second_parts_are_strangers(encoder):
    own, other = passages_of(["One. Two!", "Red? Green green green."])
    puzzles = puzzles_of(encoder, [own] * 200 + [["Alone."]], [other], np.random.default_rng(0))
    lengths = {(len(each.pieces.ids) - each.pieces.second_text, each.is_stranger) for each in puzzles[:-1]}
    assert lengths == {(3, 0), (5, 1)}
    assert 80 < sum(each.is_stranger for each in puzzles[:-1]) < 120
    assert puzzles[-1].is_stranger == IGNORED


def test_a_long_text_is_read_whole():
    text = " ".join(f"This is sentence {number}." for number in range(200))
    passages = passages_of([text, "好。很好！"])
    assert len(passages) > 4 and " ".join(each for own in passages[:-1] for each in own) == text
    assert passages[-1] == ["好。", "很好！"]


@pytest.mark.slow
@pytest.mark.parametrize("has_heads", [True, False])
def test_the_next_sentence_needs_its_head_and_a_missing_word_head_is_fitted_first(
    encoder, has_heads, tmp_path, monkeypatch
):
    if not has_heads:
        encoder.fresh_model().save_pretrained(tmp_path)
        encoder.tokenizer.save_pretrained(tmp_path)
        encoder = Encoder(str(tmp_path), encoder.device)
    monkeypatch.setattr(pretraining, "pretraining_steps", lambda passages: 6)
    texts = [f"Card {number} is lost. Please send another." for number in range(60)]
    done, weights = continue_pretraining(encoder, texts[:32], texts[32:], 0, lambda share: None)
    assert (done.next_sentence, done.fresh_head) == (has_heads, not has_heads)
    assert done.loss_after < done.loss_before
    adapted, pieces = encoder.with_weights(weights), encoder.split_texts(texts[:1])
    assert adapted.cache_name != encoder.cache_name
    assert np.abs(adapted.encode(pieces)[0] - encoder.encode(pieces)[0]).max() > 0.05


def test_the_plain_encoder_comes_along():
    asked = RunArguments("rows.csv", embeddings="tfidf,adapted,finetuned:adapted:minilm,bert").checked()
    assert asked.embeddings == ("tfidf", "bert", "adapted", "finetuned:minilm", "finetuned:adapted:minilm")


@pytest.mark.parametrize(
    ("names", "content", "cause"),
    [
        ("bert", "a text", "--unlabelled is for taught and adapted"),
        ("adapted", "", "more.csv"),
        ("adapted", "a,b\nsome,words\n", "Name the column text"),
    ],
)
def test_a_wrong_unlabelled_file_is_refused_before_anything_is_written(
    cli, reviews_file, tmp_path, names, content, cause
):
    (tmp_path / "more.csv").write_text(content)
    ended = cli(
        "run",
        reviews_file,
        "--embeddings",
        names,
        "--unlabelled",
        tmp_path / "more.csv",
        "--out",
        tmp_path / "s",
    )
    assert ended.returncode == 2 and cause in ended.stderr
    assert not (tmp_path / "s").exists()


def test_a_study_adapts_once_on_no_held_out_text_and_tells_the_gain(
    reviews_file, reviews, tiny_bert, brief_training, tmp_path
):
    # The unlabelled file has every row of the study again, in capitals, and ten new texts.
    (more := tmp_path / "more.txt").write_text("\n".join(text.upper() for text in reviews[:160]), "utf-8")
    with brief_training(steps=4, checks=1) as patch:
        settings = {"encoder": tiny_bert, "fractions": [1], "device": "cpu"}
        report = core.run(reviews_file, embeddings=["adapted"], unlabelled=more, **settings)
        study = Study(report.path)
        train, dev = ({each.text for each in study.examples(study.rows(split))} for split in ("train", "dev"))
        learned, tested = pretraining_texts(study)
        assert {text.upper() for text in learned} == {text.upper() for text in (*train, *reviews[150:160])}
        assert set(tested) == dev

        assert report.contenders == {"bert": "BERT-tiny", "adapted-bert": "Adapted BERT-tiny"}
        (contrast,), scores = report.contrasts, {rung.embedding: rung.score for rung in report.ladder}
        assert contrast.gain.value == pytest.approx(scores["adapted-bert"] - scores["bert"])
        assert contrast.gain.low < contrast.gain.value < contrast.gain.high
        assert f"on {len(learned)} texts" in contrast.message

        timed = {"bert": 2, "adapted-bert": 1}  # by chance, as they do the same work
        costs = {key: Footprint(median_ms=ms, disk_bytes=1) for key, ms in timed.items()}
        write.save_record(study.path / layout.COSTS, Costs(machine="any", models=costs))
        assert [rung.embedding for rung in core.report(study.path).ladder] == ["bert", "adapted-bert"]

        more.write_text("Another text.")
        with pytest.raises(
            core.WorthitError, match="not the text that this study's models have learned from"
        ):
            core.extend(study.path, embeddings=["finetuned:adapted"], unlabelled=more)
        export_study(study.path, tmp_path / "study.zip")
        patch.setattr("core.training.adapting.continue_pretraining", None)
        copy = Study(
            core.extend(import_study(tmp_path / "study.zip", "copy"), fractions=["1/2"], device="cpu").path
        )
    assert len(copy.runs) == 4
    assert copy.contender("adapted-bert") == study.contender("adapted-bert")
