"""For a host that can download nothing: an encoder of BERT-base's shape with random weights, for timing only."""

from pathlib import Path

from core.corpus import Corpus


def write_stand_in(parent: Path, corpus: Corpus) -> Path:
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = parent / "random-weights"
    words = sorted({word for example in corpus.train for word in example.text.lower().split()})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={word: number for number, word in enumerate(vocabulary)}).save_pretrained(folder)
    BertModel(BertConfig()).save_pretrained(folder)
    return folder
