"""Runs in flair's environment. It reads its settings, then takes as many steps as each further line says."""

import json
import random
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

import flair
import torch
from flair.data import Dictionary, Sentence, get_spans_from_bio
from flair.embeddings import TokenEmbeddings
from flair.models import SequenceTagger


class Ready(TokenEmbeddings):  # type: ignore[misc]
    """The vectors are on the tokens already, as after flair's first epoch with stored embeddings."""

    def __init__(self, dimension: int) -> None:
        self.name, self.static_embeddings, self._dimension = "ready", True, dimension
        super().__init__()

    @property
    def embedding_length(self) -> int:
        return self._dimension

    def _add_embeddings_internal(self, sentences: list[Any]) -> None:
        raise AssertionError("Every token has its vector.")


def tagged(words: list[str], tags: list[str], dimension: int) -> Any:
    sentence = Sentence(words)
    for token, vector in zip(sentence, 0.4 * torch.randn(len(words), dimension), strict=True):
        token.set_embedding("ready", vector)
    for places, _, label in get_spans_from_bio(tags):
        sentence[places[0] : places[-1] + 1].add_label("ner", label)
    return sentence


def batches(sentences: list[Any]) -> Iterator[list[Any]]:
    while True:
        random.shuffle(sentences)
        yield from (sentences[start : start + 32] for start in range(0, len(sentences), 32))


def main() -> None:
    settings = json.loads(input())
    random.seed(0)
    torch.set_num_threads(settings["threads"])
    flair.device = torch.device(settings["device"])
    sentences = [tagged(words, tags, settings["dimension"]) for words, tags in settings["sentences"]]
    types = Dictionary(add_unk=False)
    types.span_labels = True
    for name in sorted({tag[2:] for _, tags in settings["sentences"] for tag in tags if tag != "O"}):
        types.add_item(name)
    model = SequenceTagger(
        Ready(settings["dimension"]),
        types,
        "ner",
        tag_format="BIO",
        hidden_size=settings["width"],
        reproject_embeddings=False,
        word_dropout=0,
    ).train()
    optimiser, coming = torch.optim.SGD(model.parameters(), settings["rate"]), batches(sentences)
    print("done", flush=True)
    for line in sys.stdin:
        for batch in islice(coming, int(line)):
            optimiser.zero_grad()
            loss, count = model.forward_loss(batch)
            (loss / count).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 5)
            optimiser.step()
        loss.item()  # waits for a GPU
        print("done", flush=True)


if __name__ == "__main__":
    main()
