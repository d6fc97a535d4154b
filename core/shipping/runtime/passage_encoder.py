import numpy as np

from .base import Array
from .encoders import Encoder, word_means
from .passage import PASSAGE_WORD, passage_windows, within_limits
from .windows import special_tokens


class PassageEncoder(Encoder):
    """The vector of each word of a question and of its passage, which is read in overlapping windows."""

    def __call__(self, texts: list[str]) -> list[Array]:
        probe = self._tokenizer.encode("a", "a")
        frame, second_segment = special_tokens(probe), probe.type_ids[probe.sequence_ids.index(1)]
        pieces = [[self._pieces(word) for word in PASSAGE_WORD.findall(text)] for text in texts]
        (ids, sizes, asked), kept = within_limits(pieces, self._limit), []
        for window, second, wanted in passage_windows(ids, sizes[:asked].sum(), frame, self._limit):
            segments = second_segment * (np.arange(len(window), dtype=np.int64) >= second)
            kept.append(self._vectors(window, segments)[wanted])
        return np.split(word_means(np.concatenate(kept), sizes), [asked])
