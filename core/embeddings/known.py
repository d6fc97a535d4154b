"""The encoders that have a short name or a pinned commit. Importing this does not load torch."""

from typing import NamedTuple


class KnownEncoder(NamedTuple):
    name: str
    commit: str
    key: str | None = None  # its name in --embeddings


BERT_UNCASED = "google-bert/bert-base-uncased"
BERT_CASED = "google-bert/bert-base-cased"
KNOWN_ENCODERS = {
    BERT_UNCASED: KnownEncoder("BERT-base", "86b5e0934494bd15c9632b12f734a8a67f723594"),
    BERT_CASED: KnownEncoder("BERT-base cased", "cd5ef92a9fb2f889e972770a36d4ed042daf221e"),
    "google/bert_uncased_L-2_H-128_A-2": KnownEncoder(
        "BERT-tiny", "30b0a37ccaaa32f332884b96992754e246e48c5f", "bert-tiny"
    ),
    "distilbert/distilbert-base-uncased": KnownEncoder(
        "DistilBERT", "12040accade4e8a0f71eabdb258fecc2e7e948be", "distilbert"
    ),
    "FacebookAI/roberta-base": KnownEncoder(
        "RoBERTa-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b", "roberta"
    ),
    "sentence-transformers/all-MiniLM-L6-v2": KnownEncoder(
        "MiniLM", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "minilm"
    ),
    "answerdotai/ModernBERT-base": KnownEncoder(
        "ModernBERT-base", "8949b909ec900327062f0ebf497f51aef5e6f0c8", "modernbert"
    ),
    "openai-community/gpt2": KnownEncoder("GPT-2", "607a30d783dfa663caf39e06633721c8d4cfcd7e", "gpt2"),
}
SHORT_NAMES = {known.key: source for source, known in KNOWN_ENCODERS.items() if known.key}


def full_source(name: str) -> str:
    """The Hub id behind a known encoder's short name, or behind its id without the owner."""
    ownerless = {source.rpartition("/")[2]: source for source in KNOWN_ENCODERS}
    return SHORT_NAMES.get(name) or ownerless.get(name, name)
