"""What every task kind tells the rest of the code, so that nothing else switches on it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import pyarrow as pa

from ..corpus import Corpus, Example, HeadName, Kind, ScoreName, Target
from ..errors import ModelError
from ..scoring import NO_ANSWER, Array, Gold, Predictions, tally_classes
from ..study import Dataset
from .answers import Answer
from .units import Outcomes, UnitName, Units

MetricFamily = Literal["sentence", "tagging", "tokens", "questions"]
Level = Literal["row", "word", "span"]  # what one answer is about
LossName = Literal["softmax", "sigmoid", "squared"]
# From a label as another file has it to the study's own, if there is one.
Spelling = Callable[[str], str | None]
Shipped = tuple[type, dict[str, Any]]  # a class of `shipping.runtime`, and its settings
UNUSABLE = "no usable answer"  # stands after the labels, where `NO_ANSWER` finds it
_WORST_LOSS = 30.0  # of one item, so that a class that training lacks cannot decide a choice


class Task(ABC):
    target: ClassVar[Target]  # how its files are read
    variant: ClassVar[str] = ""  # tells it from another task with that target
    title: ClassVar[str]
    text_names: ClassVar[tuple[str, str]] = ("Text", "Second text")
    right_means: ClassVar[str] = "all of the answer is exactly right"  # what a confidence is the chance of
    assumes: ClassVar[str] = ""  # what the precision at a threshold takes for granted
    usable_answers: ClassVar[str] = "among the labels"  # what a given model's must be
    unusable_counts_as: ClassVar[str] = "wrong"
    unusable_value: ClassVar[int | None] = None  # where one is stored as no answer
    # Models, heads and metrics list the levels, losses and families that they serve.
    level: ClassVar[Level] = "row"
    loss: ClassVar[LossName] = "softmax"
    metric_family: ClassVar[MetricFamily] = "sentence"
    targets_by: ClassVar[tuple[ScoreName, ...]] = ()  # what an operating point may rank its models by
    bert: ClassVar[str] = "bert-base-uncased"  # for English
    idle_rungs: ClassVar[tuple[str, ...]] = ()  # of the usual first look, those that add nothing
    has_thresholds: ClassVar[bool] = False  # to choose on held-out rows
    cased: ClassVar[bool] = False  # capitals matter
    iob2: ClassVar[bool] = False  # not every order of its tags is valid
    # Classes of `shipping.runtime` that split words in the parser's place.
    word_steps: ClassVar[tuple[type, ...]] = ()
    error_title: ClassVar[str] = "Error rate (%)"
    error_unit: ClassVar[str] = "points"
    error_note: ClassVar[str] = ""  # what a slice's errors leave out
    class_noun: ClassVar[str] = "label"
    judged_as: ClassVar[str] = "rows"  # what a review finds wrong
    chance_score: ClassVar[ScoreName]  # one that is 0 for a model that learned nothing
    floor_name: ClassVar[str]  # of the model that gives every item the usual answer
    counted_as: ClassVar[str]  # what a chart of the labels shows
    fewest_rows: ClassVar[int] = 100  # under this, that nothing was learned is no sign of a misread file
    nothing: ClassVar[str] = ""  # what an empty answer is called

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.label_names = tuple(dataset.label_names.get(label, label) for label in dataset.labels)

    @classmethod
    def suits(cls, corpus: Corpus) -> bool:
        return corpus.target == cls.target

    @classmethod
    def heads_for(cls, kind: Kind) -> tuple[HeadName, ...]:
        """The heads that apply, the default first."""
        return ("bilstm",) if kind == "pair" else ("cnn", "bilstm")

    @classmethod
    def labels_in(cls, example: Example) -> set[str]:
        return set(example.tags)

    @classmethod
    def labels_of(cls, examples: Sequence[Example]) -> tuple[str, ...]:
        labels = {label for example in examples for label in cls.labels_in(example)}
        if all(label.removeprefix("-").isdecimal() for label in labels):
            return tuple(sorted(labels, key=lambda label: (int(label), label)))
        return tuple(sorted(labels))

    @classmethod
    @abstractmethod
    def scores_for(cls, labels: Sequence[str]) -> tuple[ScoreName, ...]:
        """The scores that apply, the default first."""

    @classmethod
    def default_score(cls, examples: Sequence[Example]) -> ScoreName:
        return cls.scores_for(cls.labels_of(examples))[0]

    @classmethod
    def strata(cls, examples: Sequence[Example]) -> Array:
        """A group id per example, which splits and subsets keep in proportion. By default, its rarest label's."""
        labels = list(map(cls.labels_in, examples))
        counts = Counter(name for own in labels for name in own)
        rank = {name: at for at, name in enumerate(sorted(counts, key=lambda name: (counts[name], name)))}
        return np.array([min((rank[name] for name in own), default=len(rank)) for own in labels])

    @classmethod
    def class_of(cls, example: Example) -> str:
        """Where a row has no one class, all rows are of the same."""
        return cls.title

    @classmethod
    def giveaways(cls, examples: Sequence[Example]) -> tuple[str, ...]:
        """The phrases that all but decide the label."""
        return ()

    @classmethod
    @abstractmethod
    def validate(cls, train: Sequence[Example], test: Sequence[Example]) -> None:
        """Raises DataError where nothing could be learned or scored."""

    @classmethod
    def has_none(cls, example: Example) -> bool:
        """Whether the right answer is an empty one, which a model may then give too."""
        return False

    @property
    def texts_per_row(self) -> int:
        return 2 if self.dataset.kind == "pair" else 1

    @property
    def full_title(self) -> str:
        return self.title + " of pairs" * (self.texts_per_row == 2)

    @property
    def input_form(self) -> tuple[str, str]:
        """What a line of input holds, and the same in Python."""
        if self.texts_per_row == 2:
            return "two texts with a tab between them", '["A text", "its pair"]'
        return "a text", '"A text"'

    def as_sent(self, text: str, text_b: str | None, words: Sequence[str]) -> Example:
        """A stored row as a user would send it: its text alone, or for tagging its tokens."""
        return Example(text, text_b=text_b)

    def as_raw_text(self, example: Example) -> Example:
        return Example(example.text, text_b=example.text_b)

    @property
    def joined_sequences(self) -> int:
        """Of vectors, from an encoder that reads a pair as one input."""
        return 1

    @property
    def scores(self) -> tuple[ScoreName, ...]:
        """The study's own score, then the others that apply."""
        return tuple(dict.fromkeys((self.dataset.score, *self.scores_for(self.dataset.labels))))

    @property
    def class_title(self) -> str:
        """Of its units' gold classes."""
        return self.class_noun.capitalize()

    @property
    @abstractmethod
    def summary(self) -> str:
        """What is to be predicted, in words that follow a count of rows."""

    @property
    def outputs(self) -> int:
        return len(self.dataset.labels)

    @property
    def items_per_vector(self) -> int:
        """How many items a model answers from one vector, and one value of a metric stands for."""
        return 1

    def vectors_in(self, words: float) -> float:
        """That a model answers from, in a row of so many words."""
        return 1

    def item_axes(self, words: int) -> tuple[int, ...]:
        """The shape of a row's items."""
        return ()

    def offsets(self, examples: Sequence[Example]) -> Array:
        """Where each one's items begin, and the last one's end."""
        sizes = (self.items_per_vector * (len(example.tokens) or 1) for example in examples)
        return np.cumsum([0, *sizes])

    @abstractmethod
    def encode(self, example: Example) -> list[float]:
        """The gold value of each of its items."""

    def stored(self, example: Example) -> list[float]:
        """What `gold` needs of it."""
        return self.encode(example)

    def gold_of(self, examples: Sequence[Example]) -> Gold:
        rows = [self.stored(example) for example in examples]
        return self.gold(np.concatenate(rows), np.cumsum([0, *map(len, rows)]))

    def answered(self, example: Example, answer: Answer) -> Example:
        """With the answer in place of its own."""
        return replace(example, label=answer.label or str(answer.value))

    def respelt(self, example: Example, spelling: Callable[[str], str]) -> Example:
        """With each class or type that it names as `spelling` gives it."""
        return replace(example, label=spelling(example.label))

    def unusable(self, answer: Example, spelling: Spelling) -> list[str]:
        """What another model's answer says that is not among the `usable_answers`."""
        return [name for name in self.labels_of([answer]) if spelling(name) is None]

    def from_given(self, answer: Example, spelling: Spelling, gold: Gold, row: int, usual: float) -> Array:
        """The values of another model's answer to that row of `gold`. What cannot be used is wrong."""
        first, last = (self._with_stand_in(answer, spelling, self.dataset.labels[at]) for at in (0, -1))
        return np.where(first == last, first, NO_ANSWER)

    def _with_stand_in(self, answer: Example, spelling: Spelling, label: str) -> Array:
        return np.array(self.encode(self.respelt(answer, lambda name: spelling(name) or label)))

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.dataset.labels)}

    def holds(self, values: Array) -> bool:
        """Whether these could be its gold or predicted values."""
        return bool(np.all((values >= 0) & (values < self.outputs)))

    def usual_answer(self, values: Array) -> float:
        return int(np.bincount(values).argmax())

    def prior(self, values: Array) -> Array:
        """The outputs of a model that reads no text."""
        shares = np.bincount(values, minlength=self.outputs) / len(values)
        return np.asarray(np.log(shares.astype(np.float32).clip(min=1e-9)))

    def centre(self, values: Array) -> float:
        """What a linear model takes from these values before it learns them."""
        return 0

    def even_odds(self, means: Array) -> Array | float:
        """Where ridge regression's outputs are undecided, for `targets` with these means."""
        return 0

    def thresholds(self, outputs: Array, values: Array) -> Array:
        """From held-out outputs: what to take from each before it is decided on."""
        return np.zeros(self.outputs, np.float32)

    def network_thresholds(self, held_out: Callable[[], Predictions], gold: Gold) -> Array | None:
        """The same, from a network's `held_out` answers. None, without asking for those, where it has none."""
        return None

    def item_weights(self, values: Array) -> Array:
        """How much each training item counts for a linear model."""
        return np.ones(len(values), np.float32)

    def handicap(self, values: Array) -> Array:
        """What to take from a network's outputs while it learns these values, where a linear model weighs them."""
        return np.zeros(self.outputs, np.float32)

    def targets(self, answers: Sequence[Predictions]) -> Array:
        """What a student learns from its teachers' answers, the best teacher's first. An entry per item."""
        return answers[0].values

    def hardened(self, targets: Array) -> Array:
        """The gold values that are nearest to these `targets`."""
        return targets

    def calibrate(self, outputs: Array, values: Array) -> tuple[float, float]:
        """The held-out loss of a linear model's outputs, and the factor on them that makes it least."""
        from scipy.optimize import minimize_scalar

        margins, weights = outputs - outputs.max(1, keepdims=True), self.item_weights(values)
        own = margins[np.arange(len(values)), values]

        def loss(log_factor: float) -> float:
            factor = np.float32(np.exp(log_factor))
            losses = np.log(np.exp(np.maximum(factor * margins, -_WORST_LOSS)).sum(1)) - factor * own
            return float(np.average(np.minimum(losses, _WORST_LOSS), weights=weights))

        best = minimize_scalar(loss, bounds=np.log([0.2, 30]), method="bounded", options={"xatol": 0.02})
        return float(best.fun), float(np.exp(best.x))

    @abstractmethod
    def decide(self, outputs: Array, offsets: Array) -> Predictions:
        """From a linear model's outputs, [items, outputs]."""

    @abstractmethod
    def answer(self, example: Example, values: Array, confidence: float | None) -> Answer:
        """One example's predicted items, as a caller gets them."""

    @abstractmethod
    def shipped_as(self, weights: Mapping[str, Array]) -> Shipped:
        """What turns a shipped model's outputs into its answer."""

    def from_shipped(self, answer: Mapping[str, Any]) -> list[float]:
        """The values of its items, from what a shipped model printed."""
        label = answer.get("guess", answer.get("label", answer.get("value")))
        return self.encode(Example("", str(label), tags=answer.get("tags", answer.get("labels", ()))))

    def from_folder(
        self, example: Example, answer: Mapping[str, Any], spelling: Mapping[str, str]
    ) -> list[float]:
        """The same, of a folder whose labels this task knows by their `spelling`. An abstention is no answer."""
        return self.from_shipped(answer)

    def check_shipped(
        self, examples: Sequence[Example], gold: Gold, answers: Sequence[Mapping[str, Any]]
    ) -> None:
        """Raises ModelError where a folder reads raw text so that it cannot give the `gold` answers."""
        return

    def tolerance(self, values: Array) -> float:
        """How far a shipped model's values may lie from these, and still be the same answer."""
        return 0

    def misses(self, gold: Gold, predicted: Array) -> Array:
        """Per item, whether it counts as wrong."""
        return np.asarray(predicted != gold.values)

    def written(self, units: Units, gold: Gold, values: Array, passages: Iterable[str]) -> Array:
        """Gold or predicted `values` as a string per unit, spelt as in the file."""
        return np.asarray(np.array((*self.dataset.labels, ""), object)[values])

    def row_classes(self, values: Array) -> list[str]:
        """Each row's, spelt as in the file. Empty unless a row has exactly one."""
        return []

    def labels_to_give(self, said: Sequence[str]) -> list[str]:
        """Of answers as the study spells them, those that a reviewer can give to a row."""
        return []

    def labelled_otherwise(self, gold: Gold, values: Array, row: int) -> Array:
        """Per row, whether its label contradicts what `values` say of this one. Tags of two texts never do."""
        return np.zeros(len(gold), bool)

    def should_agree(self, copies: Array, near_copies: Array) -> Array:
        """Of these two groupings of the rows, the one within which the answers must be the same."""
        return copies

    def pulls(
        self, example: Example, given: Array, ask: Callable[[list[Example]], list[Predictions]]
    ) -> tuple[float, ...]:
        """Per word, how far the `given` answer falls without it. Empty where there is no one number to trace."""
        return ()

    def named_classes(self, values: Array, rows: int) -> Any:
        """Sparse [rows, classes], with a 1 for each class or label of a row's answer."""
        from scipy.sparse import csr_array

        return csr_array((rows, 0))

    def answer_words(self, words: list[str], text_b: str) -> list[str]:
        """Of a stored row: the words that `describe` quotes."""
        return words

    def answer_range(self, value: int) -> range | None:
        """Of those words, the ones that a value stands for, if it picks any."""
        return None

    def as_labels(self, values: Array) -> Array:
        """As scikit-learn takes them, an entry for each row."""
        raise ModelError(
            f"An estimator cannot be fitted for {self.title}.", "Give a file of its predictions."
        )

    def from_label(self, example: Example, label: Any) -> Example:
        """With what scikit-learn predicts for it."""
        return replace(example, label=str(np.ravel(label)[0]))

    def describe(self, units: Units, unit: int, gold: Gold, values: Array, words: Sequence[str]) -> str:
        """What gold or predicted `values` say of one unit, for a reader."""
        return (*self.label_names, UNUSABLE)[int(values[unit])]

    def gold(self, values: Array, offsets: Array, groups: Array | None = None) -> Gold:
        labels, positive = self.dataset.labels, self.dataset.positive_label
        position = labels.index(positive) if positive in labels else 1
        return Gold(values.astype(np.int64), offsets, len(labels), position, groups)

    @abstractmethod
    def units(self, name: UnitName, gold: Gold) -> Units: ...

    def outcomes(self, units: Units, gold: Gold, predicted: Array) -> Outcomes:
        wrong = predicted != units.gold
        return Outcomes(predicted.astype(np.int64) % len(units.classes), wrong, 100.0 * wrong)

    def confusions(self, units: Units, gold: Gold, predicted: Array) -> Array | None:
        """What a confusion matrix counts, as [3, entries]: the unit, its gold class and the class that was given.

        None where a model predicts no class.
        """
        return np.stack([np.arange(len(units)), units.gold, self.outcomes(units, gold, predicted).predicted])

    def word_classes(self, train: Gold) -> tuple[Array, tuple[str, ...]]:
        """For the ambiguity metric: each item's class, and the classes' names.

        Where labels are independent, a row of 0 and 1 stands for an example's class.
        """
        return train.values, self.label_names

    def class_words(self, texts: pa.Table) -> pa.ChunkedArray:
        """Of each stored row, the words that may tell its class."""
        return texts["words"]

    def class_tally(self, gold: Gold, values: Array, groups: Array) -> Array:
        """[groups, 3, labels]: the hits, the answers and the gold items of each. A task may have no labels."""
        if not self.dataset.labels:
            return np.zeros((int(groups.max()) + 1, 3, 0))
        return tally_classes(gold, values, groups)

    def class_totals(self, gold: Gold, values: Array) -> Array:
        return np.asarray(self.class_tally(gold, values, np.zeros(len(gold), np.int64))[0])

    def support(self, gold: Gold) -> Array:
        """How many rows, entities or tokens have each label."""
        return np.asarray(self.class_totals(gold, gold.values)[2])

    def lacks_classes(self, train: Gold, rows: int) -> bool:
        """Whether the first `rows` examples miss a class that the whole training set has."""
        first = train.take(np.arange(len(train))[:rows])
        return bool(np.count_nonzero(self.support(first)) < np.count_nonzero(self.support(train)))

    def error_digits(self, gold: Gold) -> int:
        """The decimals that its values and errors are worth showing to."""
        return 1

    def usual_error(self, gold: Gold, predicted: Array) -> str:
        """For a card, where the score does not say how far off an answer is."""
        return ""

    def wrong_means(self, gold: Gold) -> str:
        return "wrong"


def count_of(things: Sequence[object], one: str, many: str = "") -> str:
    return f"{len(things):,} {one if len(things) == 1 else many or one + 's'}"


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(odds / odds.sum(1, keepdims=True))
