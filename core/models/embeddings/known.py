"""The encoders that have a short name or a pinned commit. Importing this does not load torch."""

from typing import NamedTuple


class KnownEncoder(NamedTuple):
    name: str
    commit: str
    licence: str  # as its page gives it
    key: str | None = None  # its name in --embeddings
    languages: str = "en"  # the codes of those that it was trained on
    window: int | None = None  # a sentence model's own length


MOST_PIECES = 16_384  # of a text that is read in windows; it bounds the memory of its vectors
BERT_UNCASED = "google-bert/bert-base-uncased"
BERT_CASED = "google-bert/bert-base-cased"
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_APACHE = "Apache 2.0"
KNOWN_ENCODERS = {
    BERT_UNCASED: KnownEncoder("BERT-base", "86b5e0934494bd15c9632b12f734a8a67f723594", _APACHE),
    BERT_CASED: KnownEncoder("BERT-base cased", "cd5ef92a9fb2f889e972770a36d4ed042daf221e", _APACHE),
    "google/bert_uncased_L-2_H-128_A-2": KnownEncoder(
        "BERT-tiny", "30b0a37ccaaa32f332884b96992754e246e48c5f", _APACHE, "bert-tiny"
    ),
    "distilbert/distilbert-base-uncased": KnownEncoder(
        "DistilBERT", "12040accade4e8a0f71eabdb258fecc2e7e948be", _APACHE, "distilbert"
    ),
    "FacebookAI/roberta-base": KnownEncoder(
        "RoBERTa-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b", "MIT", "roberta"
    ),
    "sentence-transformers/all-MiniLM-L6-v2": KnownEncoder(
        "MiniLM", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", _APACHE, "minilm", window=256
    ),
    "intfloat/e5-small-v2": KnownEncoder(
        "E5-small", "ffb93f3bd4047442299a41ebb6fa998a38507c52", "MIT", "e5-small"
    ),
    "sentence-transformers/all-mpnet-base-v2": KnownEncoder(
        "MPNet-base", "e8c3b32edf5434bc2275fc9bab85f82640a19130", _APACHE, "mpnet", window=384
    ),
    "answerdotai/ModernBERT-base": KnownEncoder(
        "ModernBERT-base", "8949b909ec900327062f0ebf497f51aef5e6f0c8", _APACHE, "modernbert"
    ),
    "openai-community/gpt2": KnownEncoder("GPT-2", "607a30d783dfa663caf39e06633721c8d4cfcd7e", "MIT", "gpt2"),
    MULTILINGUAL_MINILM: KnownEncoder(
        "Multilingual MiniLM",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        _APACHE,
        "multilingual-minilm",
        "mul ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb nl "
        "no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh",
        window=128,
    ),
    MULTILINGUAL_BERT: KnownEncoder(
        "Multilingual BERT",
        "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
        _APACHE,
        "multilingual-bert",
        "mul af an ar az ba be bg bn br bs ca ce cs cv cy da de el en es et eu fa fi fr fy ga gl gu he hi hr ht hu hy "
        "id io is it ja jv ka kk kn ko ky la lt lv mg mk ml mn mr ms my nb ne nl nn no oc pa pl pt ro ru sk sl sq sr "
        "su sv sw ta te tg th tl tr tt uk ur uz vi vo yo zh",
    ),
}
SHORT_NAMES = {known.key: source for source, known in KNOWN_ENCODERS.items() if known.key}


def knows(source: str, language: str) -> bool:
    """An encoder of the user's own is given the benefit of the doubt."""
    return source not in KNOWN_ENCODERS or language in KNOWN_ENCODERS[source].languages.split()


def is_english_only(source: str) -> bool:
    return source in KNOWN_ENCODERS and KNOWN_ENCODERS[source].languages == "en"


def full_source(name: str) -> str:
    """The Hub id behind a known encoder's short name, or behind its id without the owner."""
    ownerless = {source.rpartition("/")[2]: source for source in KNOWN_ENCODERS}
    return SHORT_NAMES.get(name) or ownerless.get(name, name)
