from collections import Counter

import pytest
from transformers import AutoTokenizer, GPT2Config, GPT2Model, pipeline

from core.errors import WorthitError
from core.models.embeddings.static import glove_840b
from core.paper.primer import Reader, static_likeness

LOAN, RIVER = "The bank approved our loan.", "The bank of the river was muddy."


@pytest.fixture
def bert(tiny_bert):
    return Reader(tiny_bert)


@pytest.mark.slow
def test_only_a_bidirectional_model_is_moved_by_later_words(bert, tiny_bert, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny_bert)
    tokenizer.save_pretrained(tmp_path)
    GPT2Model(GPT2Config(vocab_size=len(tokenizer), n_embd=16, n_layer=1, n_head=2)).save_pretrained(tmp_path)
    left_to_right = Reader(str(tmp_path))
    assert static_likeness(glove_840b(), "Bank", LOAN, RIVER).same_word == pytest.approx(1)
    assert left_to_right.likeness("bank", LOAN, RIVER).same_word == pytest.approx(1, abs=1e-5)
    assert left_to_right.likeness("bank", LOAN, f"By the river, {RIVER}").same_word < 0.99
    found = bert.likeness("bank", LOAN, RIVER)
    assert found.other_words < found.same_word < 0.95


def test_the_input_has_special_tokens_and_two_segments(bert):
    found = [(token.text, token.segment) for token in bert.tokens("Hi", "Quokka")]
    assert found == [("[CLS]", 0), ("hi", 0), ("[SEP]", 0), ("quo", 1), ("##kka", 1), ("[SEP]", 1)]


def test_filling_a_mask_equals_the_librarys_pipeline(bert, tiny_bert):
    text = "She drank a cup of [MASK]."
    theirs = pipeline("fill-mask", tiny_bert, device="cpu")(text)
    assert bert.fill(text) == [
        [(each["token_str"], pytest.approx(each["score"], abs=1e-4)) for each in theirs]
    ]


@pytest.mark.slow
def test_masking_chooses_15_percent_and_treats_them_80_10_10(bert):
    changes = Counter()
    for seed in range(50):
        tokens = bert.masked("word " * 50, "other " * 50, seed)
        chosen = [token for token in tokens if token.change]
        assert len(chosen) == 15
        assert all(token.original in ("word", "other") for token in chosen)
        assert all((token.text == "[MASK]") == (token.change == "masked") for token in chosen)
        changes.update(token.change for token in chosen)
    assert [changes[name] / 750 for name in ("masked", "swapped", "kept")] == pytest.approx(
        [0.8, 0.1, 0.1], abs=0.04
    )


def test_a_sentence_that_follows_scores_above_a_stray_one(bert):
    first = "She forgot her umbrella at the office."
    assert (
        bert.follows(first, "She went back to get it.")
        > bert.follows(first, "Copper is a chemical element.") + 0.3
    )


def test_a_missing_word_or_mask_is_named(bert):
    with pytest.raises(WorthitError, match="'loan' must be one word that is in both"):
        bert.likeness("loan", LOAN, RIVER)
    with pytest.raises(WorthitError, match=r"no \[MASK\]"):
        bert.fill(LOAN)


def test_a_word_may_have_an_apostrophe_and_one_that_glove_lacks_has_no_cosine(bert):
    one, other = "I can’t see the zxqvw.", "The zxqvw can't fly."
    assert static_likeness(glove_840b(), "can't", one, other).same_word == pytest.approx(1)
    assert 0 < bert.likeness("can't", one, other).same_word < 1
    unknown = static_likeness(glove_840b(), "zxqvw", one, other)
    assert unknown.same_word is None and unknown.other_words > 0.2
