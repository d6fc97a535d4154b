"""Questions with their passages, in the forms that the embeddings read: a vector for every word of both."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from ...shipping.runtime.passage import PASSAGE_WORD, within_limits
from ...tasks.base import Task
from .inputs import Inputs, Words
from .pieces import Pieces, PieceSplitter


def inputs_for(task: Task, texts: pa.Table) -> Inputs:
    return (_PassageInputs if task.reads_passages else Inputs)(texts, task.per_word)


class _PassageInputs(Inputs):
    """An answer is a run of words, so they are split by a rule that needs no model, and no passage is cut."""

    @cached_property
    def words(self) -> Words:
        numbers: dict[str, int] = {}
        ids, lengths = [], []
        for texts in zip(*self.columns, strict=True):
            question, passage = map(PASSAGE_WORD.findall, texts)
            ids.append(np.array([numbers.setdefault(w, len(numbers)) for w in question + passage], np.int32))
            lengths.append([len(question), len(passage)])
        return Words(list(numbers), ids, np.array(lengths), 0)

    def pieces(self, encoder: PieceSplitter) -> list[Pieces]:
        every = encoder.split_words([self.words.vocabulary])[0]
        assert every.word_starts is not None
        of_word, split = [each.tolist() for each in np.split(every.ids, every.word_starts[1:])], []
        for words, (asked, _) in zip(self.words.ids, self.words.lengths, strict=True):
            own = [of_word[word] for word in words]
            ids, sizes, kept = within_limits([own[:asked], own[asked:]], encoder.limit)
            split.append(Pieces(ids.astype(np.int32), kept, (sizes.cumsum() - sizes).astype(np.int32)))
        return split
