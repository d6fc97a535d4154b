"""The encoder and its feature cache, with a small real BERT, against transformers called directly."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from core.errors import ModelError, WorthitError
from core.models.embeddings import features as features_module
from core.models.embeddings.cache import FeatureCache, cache_file
from core.models.embeddings.contextual import Encoder
from core.models.embeddings.features import EncoderFeatures
from core.models.embeddings.layers import read_layers
from core.models.nn.batch import by_token_budget

CPU = torch.device("cpu")
TEXTS = ["Good.", "An unbelievably naïve plot, 日本語 and all 👍", "\u200b", "It says [SEP] on the box", "no"]
SECOND_TEXTS = ["It is not bad at all", "no", "Something", "It does", "\u200b"]


@pytest.fixture(scope="module")
def encoder():
    return Encoder("google/bert_uncased_L-2_H-128_A-2", CPU)


@pytest.fixture(scope="module")
def tokenizer(encoder):
    return AutoTokenizer.from_pretrained(encoder.folder)


@pytest.fixture(scope="module")
def reference(encoder, tokenizer):
    """The last layer for one input, alone and unpadded, and the word of each piece."""
    model = AutoModel.from_pretrained(encoder.folder)

    def last_layer(*texts, **options):
        inputs = tokenizer(*texts, return_tensors="pt", **options)
        with torch.no_grad():
            return model(**inputs).last_hidden_state[0].numpy(), inputs.word_ids()

    return last_layer


def assert_equal_in_fp16(vectors, expected):
    assert vectors.dtype == np.float16
    assert_allclose(vectors, expected, rtol=1e-3, atol=1e-4)


def word_means(reference, words):
    states, word_ids = reference(words, is_split_into_words=True)
    return np.array([states[np.array(word_ids) == word].mean(0) for word in range(len(words))])


@pytest.mark.parametrize("columns", [[TEXTS], [TEXTS, SECOND_TEXTS]], ids=["texts", "pairs"])
def test_vectors_equal_those_of_transformers_in_any_batch(encoder, reference, columns):
    pieces = encoder.split_texts(*columns)
    for example, batched, *texts in zip(pieces, encoder.encode(pieces), *columns, strict=True):
        expected, _ = reference(*texts)
        assert_equal_in_fp16(batched, expected)
        assert_equal_in_fp16(encoder.encode([example])[0], expected)


@pytest.mark.parametrize("rounded", [False, True], ids=["fp32", "products rounded to bf16"])
def test_a_rows_vectors_do_not_depend_on_its_batch(encoder, rounded):
    encoder = Encoder(encoder.source, CPU)
    for layer in encoder.model.modules():
        if rounded and isinstance(layer, torch.nn.Linear):
            layer.register_forward_hook(lambda layer, inputs, output: output.bfloat16().float())
    words = [
        "the",
        "plot",
        "is",
        "thin",
        "but",
        "the",
        "acting",
        "saves",
        "it",
        "from",
        "being",
        "a",
        "total",
        "waste",
        "of",
        "a",
        "long",
        "evening",
    ] * 3
    pieces = encoder.split_texts([" ".join(words[n % 5 : n]) for n in range(5, len(words))])
    for example, together in zip(pieces, encoder.encode(pieces), strict=True):
        assert_array_equal(encoder.encode([example])[0], together)


def test_one_pass_gives_what_each_cut_encoder_gives(encoder, reference):
    pieces, cut = encoder.split_texts(TEXTS), Encoder(encoder.source, CPU, depth=1)
    shallow, full = read_layers(encoder, pieces, [1, 2])
    assert len(cut.model.encoder.layer) == 1
    assert_array_equal(shallow, read_layers(cut, pieces, [1])[0])
    states = reference(TEXTS[1])[0]
    assert_allclose(full[1], np.concatenate([states[0], states.mean(0), states.max(0)]), atol=5e-3)


def test_a_pair_is_two_sequences_cut_after_the_first_separator(encoder):
    features = EncoderFeatures(encoder, encoder.split_texts(["a b c", "a"], ["d", "b c"]), None)
    assert features.batch(np.array([1, 0]), CPU).lengths.tolist() == [3, 3, 5, 2]


def test_a_text_is_cut_at_16384_pieces_and_a_pair_at_512(encoder, reference):
    pieces = encoder.split_texts(["word " * 16_383, "word " * 511, "word"])
    assert [(example.vectors, example.truncated) for example in pieces] == [
        (16_384, True),
        (513, False),
        (3, False),
    ]
    pair = ("word " * 600, "a short second text")
    (cut,) = encoder.split_texts(pair[:1], pair[1:])
    assert (cut.truncated, cut.second_text) == (True, 507)
    assert_equal_in_fp16(encoder.encode([cut])[0], reference(*pair, truncation=True, max_length=512)[0])


def test_a_words_vector_is_the_mean_of_its_pieces(encoder, reference):
    sentences = [["Unbelievably", "U.S.-based", "New York", "#", "日本語", "won"], ["Hi"]]
    for words, vectors in zip(sentences, encoder.encode(encoder.split_words(sentences)), strict=True):
        assert_equal_in_fp16(vectors, word_means(reference, words))


def test_a_word_with_no_wordpiece_keeps_its_place(encoder, reference):
    (vectors,) = encoder.encode(encoder.split_words([["\u200b", "in", "\u200b", "Paris", "\u00ad"]]))
    assert_equal_in_fp16(vectors, word_means(reference, ["[UNK]", "in", "[UNK]", "Paris", "[UNK]"]))


@pytest.mark.parametrize("length", [510, 511, 894, 895, 1400])
def test_windows_give_every_word_its_own_pieces(encoder, tokenizer, monkeypatch, length):
    def echo_ids(inputs, depths):
        assert all(len(pieces.ids) <= 512 and pieces.ids[[0, -1]].tolist() == [101, 102] for pieces in inputs)
        return np.stack([np.resize(pieces.ids, 512) for pieces in inputs])[:, None, :, None] / 16

    monkeypatch.setattr(encoder, "_layers", echo_ids)
    words = [str(number) for number in np.random.default_rng(0).integers(0, 100, length - 5)] + ["U.S.A"]
    (pieces,) = encoder.split_words([words])
    assert (len(pieces.ids), pieces.truncated) == (length, False)
    expected = [[np.mean(ids) / 16] for ids in tokenizer(words, add_special_tokens=False)["input_ids"]]
    assert_equal_in_fp16(encoder.encode([pieces])[0], expected)


def test_a_long_sentence_is_read_in_overlapping_windows(encoder, reference):
    words = [str(number % 97) for number in range(600)]
    (vectors,) = encoder.encode(encoder.split_words([words]))
    assert_equal_in_fp16(vectors[:447], reference(" ".join(words[:510]))[0][1:448])
    assert_equal_in_fp16(vectors[447:], reference(" ".join(words[384:]))[0][64:-1])


def test_bf16_vectors_are_close_to_fp32_ones(encoder, monkeypatch):
    pieces = encoder.split_texts(TEXTS)
    exact = np.concatenate(encoder.encode(pieces))
    monkeypatch.setattr("core.models.embeddings.contextual._has_bf16", lambda device: True)
    coarse = np.concatenate(encoder.encode(pieces))
    assert coarse.dtype == np.float16
    assert 0 < np.abs(coarse - exact).mean() < 0.02 * np.abs(exact).mean()


def test_cache_keys_tell_apart_whatever_is_encoded_differently(encoder):
    pieces = [
        *encoder.split_texts(["a b", "A  b", "a [SEP] b"]),
        *encoder.split_texts(["a"], ["b"]),
        *encoder.split_words([["a", "b"], ["a b"]]),
    ]
    keys = [example.key for example in pieces]
    assert [keys.index(key) for key in keys] == [0, 0, 2, 3, 4, 5]


@pytest.fixture
def folder(encoder, tmp_path):
    return shutil.copytree(encoder.folder, tmp_path / "my-bert")


def test_a_local_folder_gives_the_same_vectors_under_a_revision_of_its_content(encoder, folder):
    local, pieces = Encoder(str(folder), CPU), encoder.split_texts(TEXTS[:1])
    assert (local.name, local.dimension) == ("my-bert", 128)
    assert_array_equal(local.encode(local.split_texts(TEXTS[:1])), encoder.encode(pieces))
    with (folder / "vocab.txt").open("a") as vocabulary:
        vocabulary.write("newword\n")
    assert Encoder(str(folder), CPU).revision != local.revision


def without_second_layer(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {name: array for name, array in weights.items() if ".layer.1." not in name}
    save_file(kept, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        without_second_layer,
        lambda folder: (folder / "config.json").unlink(),
        lambda folder: (folder / "vocab.txt").unlink(),
        lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"),
    ],
    ids=["no folder", "missing weights", "no config", "no vocabulary", "damaged weights"],
)
def test_an_incomplete_model_is_refused_and_never_filled_in_at_random(folder, damage):
    damage(folder)
    with pytest.raises(ModelError, match=r"Cannot load the encoder '.*my-bert'"):
        _ = Encoder(str(folder), CPU).model


@pytest.fixture
def file(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("WORTHIT_HOME", str(tmp_path))
    return cache_file(encoder.revision)


@pytest.fixture
def one_pass(encoder, file, monkeypatch):
    """Opens the cache afresh and reads the texts twice. Gives their vectors, and how many were encoded."""
    encode = encoder.encode

    def read(texts=TEXTS):
        encoded = []
        monkeypatch.setattr(encoder, "encode", lambda batch: encoded.extend(batch) or encode(batch))
        with closing(FeatureCache(file, encoder.dimension)) as cache:
            features = EncoderFeatures(encoder, encoder.split_texts(texts), cache)
            features.prepare(range(len(texts)), lambda share: None)
            first, second = (features.batch(np.arange(len(texts)), CPU).vectors.numpy() for _ in range(2))
        assert_array_equal(first, second)
        return first, len(encoded)

    return read


def test_each_distinct_text_is_encoded_once(one_pass, reference):
    vectors, encoded = one_pass(TEXTS * 2)
    assert encoded == len(TEXTS)
    assert_equal_in_fp16(vectors.astype(np.float16), np.concatenate([reference(t)[0] for t in TEXTS * 2]))
    again, encoded = one_pass(TEXTS * 2)
    assert encoded == 0
    assert_array_equal(again, vectors)
    assert one_pass(["a new text", *TEXTS])[1] == 1


def test_features_too_large_for_memory_come_from_disk_unchanged(one_pass, file, monkeypatch):
    in_memory, _ = one_pass()
    file.unlink()
    reads, get = [], FeatureCache.get
    monkeypatch.setattr(FeatureCache, "get", lambda cache, key: reads.append(key) or get(cache, key))
    monkeypatch.setattr(features_module, "RESIDENT_BYTES", 0)
    from_disk, encoded = one_pass()
    assert_array_equal(from_disk, in_memory)
    assert (encoded, len(reads)) == (len(TEXTS), 3 * len(TEXTS))


@pytest.mark.parametrize(
    "damaged", ["zeroblob(length(vectors))", "substr(vectors, 1, 100)", "NULL", "CAST(x'ff' AS TEXT)"]
)
def test_a_damaged_entry_is_encoded_again(one_pass, file, damaged):
    vectors, _ = one_pass()
    with closing(sqlite3.connect(file)) as db, db:
        db.execute(f"UPDATE features SET vectors = {damaged} WHERE rowid = 2")
    mended, encoded = one_pass()
    assert encoded == 1
    assert_allclose(mended, vectors, rtol=1e-3, atol=1e-4)
    assert one_pass()[1] == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:16384] + b"\xff" * (len(data) - 16384),
        lambda data: data[:32768] + b"\xff" * 16384 + data[49152:],
    ],
    ids=["other content", "cut short", "every page but the first", "the table's page"],
)
@pytest.mark.parametrize("texts", [TEXTS, ["a new text"]], ids=["reading", "writing"])
def test_a_damaged_file_is_started_afresh(one_pass, reference, file, damage, texts):
    one_pass()
    file.write_bytes(damage(file.read_bytes()))
    vectors, encoded = one_pass(texts)
    assert encoded == len(texts)
    assert_equal_in_fp16(vectors.astype(np.float16), np.concatenate([reference(text)[0] for text in texts]))
    assert one_pass(texts)[1] == 0


def test_a_cache_that_cannot_be_written_says_how_to_move_it(file):
    file.parent.parent.write_text("a file where the cache folder should be")
    with pytest.raises(WorthitError, match=r"Cannot use the feature cache .* WORTHIT_HOME"):
        FeatureCache(file, 128)


def test_batches_are_longest_first_and_within_the_token_budget():
    batches = by_token_budget(np.array([2, 30, 5, 10, 2, 9, 5]), budget=20)
    assert [batch.tolist() for batch in batches] == [[1], [3, 5], [2, 6, 0, 4]]
