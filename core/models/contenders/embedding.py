"""What the kinds with an embedding share: a stored model reads new texts by the very code that read its study's."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from ...corpus import Example
from ...errors import ModelError
from ...shipping.export.steps import Exported, Step
from ...store.models import SavedModel
from ...study import Contender
from ...tasks.base import Task
from ..embeddings.inputs import Inputs, inputs_for
from ..embeddings.parser import Parser
from ..embeddings.texts import text_table
from .base import ContenderKind, Model
from .workspace import Workspace


class EmbeddingKind(ContenderKind):
    needs_words: ClassVar[bool] = False  # and not raw text
    joins_pairs: ClassVar[bool] = False  # into one sequence of vectors

    @abstractmethod
    def export(self, contender: Contender, workspace: Workspace, folder: Path, int8: bool) -> Exported:
        """What turns texts, or their words, into vectors."""

    def sequences(self, task: Task) -> int:
        """Of vectors, for one row."""
        return task.joined_sequences if self.joins_pairs else task.texts_per_row


Kind = TypeVar("Kind", bound=EmbeddingKind)


class EmbeddingModel(Model, Generic[Kind]):
    """Words are split by the tokenizer that its training had."""

    def __init__(self, kind: Kind, saved: SavedModel, device: str) -> None:
        super().__init__(saved)
        card, self.kind, self.contender = saved.card, kind, saved.card.contender
        parses = kind.needs_words and card.parser and not self.task.word_steps
        self._parser = Parser(card.dataset.language) if parses else None
        if self._parser and self._parser.name != card.parser:
            raise ModelError(
                f"{card.contender.name} was trained on the words of {card.parser}, and the parser here is "
                f"{self._parser.name}. Point WORTHIT_PARSER at the first, or unset it if that is the default."
            )
        self.workspace = Workspace(self.task, self.inputs([]), card.seed, device, weights=saved.weights)

    def inputs(self, examples: Sequence[Example]) -> Inputs:
        return inputs_for(self.task, text_table(examples, self._parser))

    def avoid_bf16(self) -> None:
        self.workspace.allows_bf16 = False

    def export(self, folder: Path, int8: bool) -> Exported:
        words = [*map(Step, self.task.word_steps)] if self.kind.needs_words else []
        if self._parser:
            from ...shipping.export.words import export_tokenizer

            words = [export_tokenizer(folder, self._parser)]
        vectors = self.kind.export(self.contender, self.workspace, folder, int8)
        return replace(vectors, steps=[*words, *vectors.steps, self.export_head(folder)])

    @abstractmethod
    def export_head(self, folder: Path) -> Step: ...
