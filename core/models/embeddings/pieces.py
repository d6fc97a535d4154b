"""From texts to wordpieces, and from those to the windows that an encoder takes. Importing this does not load torch."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...scoring import Array
from ...shipping.runtime.passage import passage_windows
from ...shipping.runtime.windows import Frame, special_tokens, windows_of
from .known import MOST_PIECES


@dataclass(frozen=True, slots=True)
class Pieces:
    """One example as the encoder reads it."""

    ids: Array
    second_text: int | None = None  # where the second text of a pair starts
    word_starts: Array | None = None  # for tagging, where `ids` has no special tokens and any length
    truncated: bool = False

    @property
    def vectors(self) -> int:
        return len(self.ids if self.word_starts is None else self.word_starts)

    @property
    def lengths(self) -> list[int]:
        """Of each text, in vectors."""
        return (
            [self.vectors]
            if self.second_text is None
            else [self.second_text, self.vectors - self.second_text]
        )

    @property
    def key(self) -> bytes:
        words = None if self.word_starts is None else self.word_starts.tolist()
        content = repr((self.ids.tolist(), self.second_text, words))
        return hashlib.blake2b(content.encode(), digest_size=16).digest()


class PieceSplitter:
    tokenizer: Any
    limit: int  # of the pieces in one window

    @property
    def unknown(self) -> int:
        return int(self.tokenizer.unk_token_id or 0)

    def split_texts(self, texts: Sequence[str], second_texts: Sequence[str] | None = None) -> list[Pieces]:
        """Every wordpiece of a text or a pair, special tokens included. A pair is cut to one window."""
        uncut = self.tokenizer(list(texts), second_texts and list(second_texts), verbose=False)
        split, most = [], self.limit if second_texts else MOST_PIECES
        for row, encoding in enumerate(uncut.encodings):
            truncated = len(encoding.ids) > most
            if truncated:
                second = second_texts[row] if second_texts else None
                encoding = self.tokenizer(texts[row], second, truncation=True, max_length=most).encodings[0]
            ids, segments = np.array(encoding.ids or [self.unknown], np.int32), encoding.sequence_ids
            start = (segments.index(1) if 1 in segments else len(ids) - 1) if second_texts else None
            split.append(Pieces(ids, start, truncated=truncated))
        return split

    def cut(self, pieces: Pieces, most: int | None) -> Pieces:
        """A text's first pieces, or with None its first window. Tagged words are never cut."""
        most, after = most or self.limit, self._frame[1]
        if pieces.word_starts is not None or len(pieces.ids) <= most:
            return pieces
        return Pieces(np.array([*pieces.ids[: most - len(after)], *after], np.int32), truncated=True)

    def split_words(self, sentences: Sequence[Sequence[str]]) -> list[Pieces]:
        """The wordpieces of ready-made words. A word that yields none is read as the unknown token."""
        words = sorted({word for sentence in sentences for word in sentence})
        # The space marks a word's start for byte-level tokenizers, and is nothing to the others.
        encoded = self.tokenizer([f" {word}" for word in words], add_special_tokens=False, verbose=False)
        pieces_of = {
            word: ids or [self.unknown] for word, ids in zip(words, encoded["input_ids"], strict=True)
        }
        split = []
        for sentence in sentences:
            pieces = [pieces_of[word] for word in sentence]
            starts = np.cumsum([0, *map(len, pieces[:-1])], dtype=np.int32)
            split.append(Pieces(np.concatenate(pieces, dtype=np.int32), word_starts=starts))
        return split

    def windows(self, pieces: Pieces) -> Iterator[tuple[Pieces, slice | Array]]:
        """What to feed, and which outputs to keep. Windows overlap, so no kept piece lacks context."""
        if pieces.word_starts is not None and pieces.second_text is not None:  # a question, counted in words
            asked = int(pieces.word_starts[pieces.second_text])
            for ids, second, wanted in passage_windows(pieces.ids, asked, self._pair_frame, self.limit):
                yield Pieces(ids, second), wanted
        elif pieces.word_starts is None and len(pieces.ids) <= self.limit:
            yield pieces, slice(len(pieces.ids))
        else:
            for ids, kept in windows_of(pieces.ids, self._frame, self.limit, pieces.word_starts is None):
                yield Pieces(ids), kept

    @cached_property
    def _frame(self) -> Frame:
        return special_tokens(self.tokenizer("a").encodings[0])

    @cached_property
    def _pair_frame(self) -> Frame:
        return special_tokens(self.tokenizer("a", "a").encodings[0])
