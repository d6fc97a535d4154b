"""Encoders that are published otherwise than BERT. Each is a tiny one with random weights, made here."""

import json
import shutil

import numpy as np
import pytest
import sentencepiece
import torch
from numpy.testing import assert_allclose
from transformers import AutoConfig, AutoModel

from core import paths
from core.models.embeddings.contextual import Encoder

CPU = torch.device("cpu")
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}


def test_debertas_bin_weights_and_sentencepiece_vocabulary_are_read_from_the_hub(tmp_path, monkeypatch):
    published, snapshot = tmp_path / "published", tmp_path / "commit"
    config = AutoConfig.for_model("deberta-v2", vocab_size=200, type_vocab_size=0, **TINY)
    config.save_pretrained(published)
    model = AutoModel.from_config(config).eval()
    torch.save(model.state_dict(), published / "pytorch_model.bin")
    (published / "tokenizer_config.json").write_text(json.dumps({"vocab_type": "spm"}))
    special = {"pad": "[PAD]", "bos": "[CLS]", "eos": "[SEP]", "unk": "[UNK]"}
    sentencepiece.SentencePieceTrainer.train(
        input=paths.BUNDLED / "data" / "reviews.csv",
        model_prefix=published / "spm",
        vocab_size=190,
        minloglevel=2,
        **{f"{name}_id": number for number, name in enumerate(special)},
        **{f"{name}_piece": piece for name, piece in special.items()},
    )

    def download(repo, revision, allow_patterns, local_files_only):
        snapshot.mkdir(exist_ok=True)
        for file in (file for pattern in allow_patterns for file in published.glob(pattern)):
            shutil.copy(file, snapshot)
        return snapshot

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    encoder, text = Encoder("owner/deberta", CPU), "The lamp is lovely."
    ids = [1, *sentencepiece.SentencePieceProcessor(str(published / "spm.model")).encode(text), 2]
    (pieces,) = encoder.split_texts([text])
    assert pieces.ids.tolist() == ids
    expected = model(torch.tensor([ids])).last_hidden_state[0].detach()
    assert_allclose(encoder.encode([pieces])[0], expected, atol=2e-3)


@pytest.mark.parametrize(
    ("kind", "positions", "limit"),
    [("bert", 64, 64), ("roberta", 64, 62), ("mpnet", 64, 62), ("roberta", 512, 510), ("roberta", 514, 512)],
)
def test_a_long_texts_windows_end_at_the_last_position_that_the_model_has(tmp_path, kind, positions, limit):
    config = AutoConfig.for_model(kind, vocab_size=8, max_position_embeddings=positions, **TINY)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("[UNK]\n[PAD]\n[CLS]\n[SEP]\n[MASK]\na\n")
    names = {"tokenizer_class": "BertTokenizer", "model_input_names": ["input_ids", "attention_mask"]}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(names))
    encoder = Encoder(str(tmp_path), CPU)
    text, words = encoder.encode([*encoder.split_texts(["a " * 600]), *encoder.split_words([["a"] * 600])])
    assert (encoder.limit, len(text), len(words)) == (limit, 602, 600)
    assert np.isfinite(text).all()
