"""What pretrained models do with one or two sentences, for the page on why context matters."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch

from ..errors import DataError, ModelError
from ..models.embeddings.contextual import NO_REMOTE_CODE, Encoder
from ..models.embeddings.static import StaticVectors
from ..scoring import Array

MASK = "[MASK]"
CHOSEN_SHARE = 0.15
_GUESSES = 5
Change = Literal["masked", "swapped", "kept"]
_CHANGES: dict[Change, float] = {"masked": 0.8, "swapped": 0.1, "kept": 0.1}


@dataclass(frozen=True)
class Likeness:
    """Cosines. Some models give any two words a high one, so `other_words` is the yardstick."""

    same_word: float | None  # None where the model has no vector for it
    other_words: float | None


@dataclass(frozen=True)
class Token:
    text: str
    segment: int
    change: Change | None = None
    original: str = ""
    guess: str = ""


def static_likeness(vectors: StaticVectors, word: str, first: str, second: str) -> Likeness:
    return _likeness(word, first, second, lambda text: vectors.lookup(_words(word).findall(text)))


def _plain(text: str) -> str:
    return text.replace("’", "'")


def _words(word: str) -> re.Pattern[str]:
    """The one that is asked about stays whole, even with an apostrophe or a hyphen in it."""
    return re.compile(rf"(?<!\w){re.escape(_plain(word))}(?!\w)|\w+", re.IGNORECASE)


def _likeness(word: str, first: str, second: str, embed: Callable[[str], Array]) -> Likeness:
    """`embed` gives a row for each word of a sentence."""
    texts, wanted = (_plain(first), _plain(second)), _plain(word).casefold()
    words = [np.array([each.casefold() for each in _words(word).findall(text)]) for text in texts]
    if not all(wanted in each for each in words):
        raise DataError(
            f"'{word}' must be one word that is in both sentences. Change the word or a sentence."
        )
    one, other = (
        rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9) for rows in map(embed, texts)
    )
    cosines, differ = one @ other.T, words[0][:, None] != words[1]
    if not differ.any():
        raise DataError("The sentences have no other word. Add some context to each.")
    place = tuple(int(np.argmax(each == wanted)) for each in words)
    known = one.any(1)[:, None] & other.any(1)
    return Likeness(
        float(cosines[place]) if known[place] else None,
        float(cosines[differ & known].mean()) if (differ & known).any() else None,
    )


class Reader:
    """One encoder, which threads may share. All but `likeness` need a BERT with its pretraining heads."""

    def __init__(self, source: str) -> None:
        self._encoder = Encoder(source, torch.device("cpu"))
        self._tokenizer, self._lock = self._encoder.tokenizer, threading.Lock()
        self.name = self._encoder.name

    def likeness(self, word: str, first: str, second: str) -> Likeness:
        return _likeness(word, first, second, lambda text: self._word_vectors(word, text))

    def tokens(self, first: str, second: str | None = None) -> list[Token]:
        fed = self._feed(first, second)
        names = self._tokenizer.convert_ids_to_tokens(fed["input_ids"][0].tolist())
        return [Token(*each) for each in zip(names, fed["token_type_ids"][0].tolist(), strict=True)]

    def fill(self, text: str) -> list[list[tuple[str, float]]]:
        """The likeliest pieces for each [MASK]."""
        fed = self._feed(text)
        masked = fed["input_ids"][0] == self._tokenizer.mask_token_id
        if not masked.any():
            raise DataError(f"The text has no {MASK}. Write {MASK} in place of a word.")
        best = self._outputs(fed).prediction_logits[0, masked].softmax(-1).topk(_GUESSES)
        names = map(self._tokenizer.convert_ids_to_tokens, best.indices.tolist())
        return [list(zip(*each, strict=True)) for each in zip(names, best.values.tolist(), strict=True)]

    def masked(self, first: str, second: str | None, seed: int) -> list[Token]:
        """The input as pretraining would corrupt it, with BERT's guess at each chosen piece."""
        fed, clean, rng = self._feed(first, second), self.tokens(first, second), np.random.default_rng(seed)
        ids, name = fed["input_ids"][0], self._tokenizer.convert_ids_to_tokens
        real = [at for at, segment in enumerate(fed.sequence_ids()) if segment is not None]
        changes: dict[int, Change] = {}
        for at in rng.permutation(real)[: max(1, round(CHOSEN_SHARE * len(real)))].tolist():
            changes[at] = list(_CHANGES)[rng.choice(len(_CHANGES), p=list(_CHANGES.values()))]
            if changes[at] != "kept":
                swap = int(rng.choice(self._word_ids))
                ids[at] = self._tokenizer.mask_token_id if changes[at] == "masked" else swap
        guesses = name(self._outputs(fed).prediction_logits[0].argmax(-1).tolist())
        return [
            Token(name(int(ids[at])), token.segment, changes[at], token.text, guesses[at])
            if at in changes
            else token
            for at, token in enumerate(clean)
        ]

    def follows(self, first: str, second: str) -> float:
        """The probability that the second sentence came right after the first."""
        return float(self._outputs(self._feed(first, second)).seq_relationship_logits[0].softmax(-1)[0])

    @cached_property
    def _word_ids(self) -> Array:
        """Without the vocabulary's unused and special entries."""
        return np.sort([number for piece, number in self._tokenizer.get_vocab().items() if piece.isalpha()])

    @cached_property
    def _with_heads(self) -> Any:
        from transformers import BertForPreTraining

        load: Any = BertForPreTraining.from_pretrained  # its annotation omits the loading report
        model, loading = load(
            self._encoder.folder, dtype=torch.float32, output_loading_info=True, **NO_REMOTE_CODE
        )
        if loading["missing_keys"]:
            raise ModelError(
                f"{self.name} was published without its pretraining heads. Choose another model."
            )
        return model.eval()

    def _feed(self, first: str, second: str | None = None) -> Any:
        with self._lock:
            return self._tokenizer(
                first, second, truncation=True, max_length=self._encoder.limit, return_tensors="pt"
            )

    def _outputs(self, fed: Any) -> Any:
        with self._lock, torch.inference_mode():
            return self._with_heads(**fed)

    def _word_vectors(self, word: str, text: str) -> Array:
        words = np.reshape([found.span() for found in _words(word).finditer(text)], (-1, 2))
        fed = self._feed(text)
        start, end = np.array(fed.encodings[0].offsets).reshape(-1, 2).T
        covers = (start < words[:, 1:]) & (end > words[:, :1])  # [words, pieces]
        with self._lock, torch.inference_mode():
            states = self._encoder.model(**fed).last_hidden_state[0].numpy()
        return np.asarray(covers @ states)
