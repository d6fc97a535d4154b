"""What every kind of contender tells the rest of the code, so that nothing else switches on it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar, get_args

from ...corpus import Example, Kind
from ...errors import ModelError
from ...scoring import Array, Gold, Predictions
from ...shipping.export.steps import Exported
from ...store.models import SavedModel
from ...study import Contender, Manifest, Method, Recipe, Role, Split
from ...tasks import task_of
from ...tasks.base import Level, LossName, Task
from ..embeddings.known import MOST_PIECES
from ..fitting.folds import Solver
from ..fitting.work import Plan, Work
from .workspace import Workspace

Advance = Callable[[float], None]  # is told the share that is done
Weights = Mapping[str, Array]
RUNG_PREFIX = "probe:"
LINEAR_LEVELS: tuple[Level, ...] = (
    "row",
    "word",
)  # which a linear model can answer, so they get a first look
_MOST_KEY_CHARACTERS = 100


@dataclass(frozen=True)
class Choice:
    """What a name among the embeddings stands for."""

    key: str
    family: str
    source: str
    cross_validated: bool = False
    depth: int | None = None  # the layers to keep, where the name says so


class Model(ABC):
    """A trained model. It answers raw text, and needs no study."""

    def __init__(self, saved: SavedModel) -> None:
        self.card, self.weights, self.task = saved.card, saved.weights, task_of(saved.card.dataset)

    @abstractmethod
    def predict(self, examples: Sequence[Example]) -> Predictions: ...

    def export(self, folder: Path, int8: bool) -> Exported:
        """Writes what it needs to answer without worthit. `int8` is a wish, which only some models can meet."""
        raise ModelError(f"{self.card.contender.name} has no form that runs without worthit.")

    def avoid_bf16(self) -> None:
        """Call it before `predict`, for answers that do not depend on the processor."""
        return

    def read(self, example: Example) -> Example:
        """Typed text, with its words as training would have had them."""
        if self.card.word_rule is None or example.tokens:
            return example
        return Example(example.text, tokens=self.card.word_rule.split(example.text))

    def decide(self, outputs: Array, examples: Sequence[Example]) -> Predictions:
        return self.task.decide(outputs, self.task.offsets(examples))


class ContenderKind(ABC):
    """Importing a kind loads no torch."""

    family: ClassVar[str]  # as a study stores it
    role: ClassVar[Role]
    method: ClassVar[Method] = "head"  # a taught kind's assignments bring a teacher's answers
    reads_windows: ClassVar[bool] = False  # all of a text that is longer than its encoder takes at once
    is_adapted: ClassVar[bool] = False  # its encoder's pretraining is continued before its first run
    title: ClassVar[str]  # its contenders' name, with {} for that of a pretrained model
    # The tasks that it applies to.
    levels: ClassVar[tuple[Level, ...]] = get_args(Level)
    losses: ClassVar[tuple[LossName, ...]] = get_args(LossName)
    reads: ClassVar[tuple[Kind, ...]] = get_args(Kind)

    def parse(self, name: str, bert: str) -> Choice | None:
        """None for a name of another kind. `bert` is the encoder that the name bert stands for."""
        return Choice(name, self.family, name) if name == self.family else None

    def applies(self, task: Task) -> bool:
        return task.level in self.levels and task.loss in self.losses and task.dataset.kind in self.reads

    def load(self, source: str, stored: Contender | None, workspace: Workspace) -> object:
        """Its pretrained model, if it has one. That must be the one that a `stored` contender was trained on."""
        return None

    def contenders(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        """The new ones that a name stands for, cheapest first. Only a linear kind gives several."""
        return [self.contender(choice, self.title)]

    @abstractmethod
    def model(self, saved: SavedModel, device: str) -> Model: ...

    def work(self, contender: Contender, plan: Plan, fraction: Fraction) -> Work:
        """Of one run, with its features at hand."""
        return Work()

    def feature_work(self, contender: Contender, plan: Plan, rows: int) -> Work:
        return Work()

    def recipe(self, manifest: Manifest) -> Recipe:
        return manifest.recipe

    def most_pieces(self, task: Task, stored: Contender | None = None) -> int | None:
        """A model that was trained on the start of its texts goes on reading only that."""
        if stored:
            return stored.most_pieces
        return MOST_PIECES if self.reads_windows and task.dataset.kind == "sentence" else None

    def contender(self, choice: Choice, name: str, **facts: Any) -> Contender:
        usual = {"key": choice.key, "role": self.role, "source": choice.source, "revision": "1"}
        usual |= {"family": self.family, "method": self.method}
        return Contender(name=name, cross_validated=choice.cross_validated, **usual | facts)


@dataclass(frozen=True)
class Assignment:
    """All that a contender's runs need, but its features. It can go to another machine.

    The features hold the training rows first, then dev and test, so a contender knows nothing of folds.
    """

    contender: Contender
    fraction: Fraction
    seeds: tuple[int, ...]
    n_train: int
    task: Task
    recipe: Recipe
    gold: dict[Split, Gold]
    rows: dict[Split, range]
    targets: Array | None = None  # a student's, for every training item
    gentle: bool = False  # the usual recipe has ended under the encoder's own probe

    @property
    def needed_rows(self) -> list[int]:
        return [*self.rows["dev"], *self.rows["test"], *range(self.n_train)]


@dataclass(frozen=True)
class Fit:
    on_dev: Predictions | None  # None without dev rows
    on_test: Predictions
    weights: Weights
    facts: Mapping[str, Any] = field(default_factory=dict)  # further fields of its `Run`


class TrainedKind(ContenderKind):
    """Trained on the rows that it is given, one run at a time: on the paper's split, or on a fold."""

    loads_last: ClassVar[bool] = False  # it is matched to the other contenders

    def embed(self, contender: Contender, workspace: Workspace) -> Any:
        """The features that it fits on, for every row. By default they are the raw texts."""
        return workspace.inputs.columns

    def prepare(self, features: Any, rows: Sequence[int], advance: Advance) -> None:
        """Does the slow work on these rows' features ahead of `fit`."""
        return

    def needs_dev(self, task: Task) -> bool:
        """Whether a fold must spare some of its training rows to tune on."""
        return True

    def fits_seeds_together(self, device_type: str) -> bool:
        return True

    @abstractmethod
    def fit(self, job: Assignment, features: Any, device: str, advance: Advance) -> Iterator[Fit]:
        """One for each seed."""

    def constants(self, contender: Contender, workspace: Workspace) -> Weights:
        """What its model must know of the study's texts, to be stored with the weights."""
        return {}


class LinearKind(ContenderKind):
    """A linear model on fixed features, which is solved for all folds at once."""

    method = "linear"
    levels = LINEAR_LEVELS

    @abstractmethod
    def features(
        self, rungs: Sequence[Contender], workspace: Workspace, gold: Gold, basis: Array, advance: Advance
    ) -> Iterator[Solver]:
        """Each rung's, behind the solver that suits them. `basis` are the rows that may be learned from."""


def key_for(prefix: str, name: str) -> str:
    return f"{prefix}-{re.sub(r'[^a-z0-9]+', '-', name.lower()).strip('-')}"[:_MOST_KEY_CHARACTERS]


def plain_choice(family: str, name: str) -> Choice | None:
    """For a kind that is both held out and a rung, under one name."""
    wanted = name.removeprefix(RUNG_PREFIX)
    return Choice(family, family, family, wanted != name) if wanted == family else None
