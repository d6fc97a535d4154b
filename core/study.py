"""What a study is: the records it stores, and its nested training subsets.

These models are the JSON of the stored format. A new field needs a default, so that older studies still open.
"""

from collections.abc import Iterable
from fractions import Fraction
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from .corpus import HeadName, Kind, ScoreName
from .errors import WorthitError

FORMAT_VERSION = 1
DEFAULT_FRACTIONS = ("1/256", "1/64", "1/16", "1/4", "1")
FULL = Fraction(1)
KEY_PATTERN = r"^[a-z0-9][a-z0-9_-]*$"  # contender keys become folder names

Split = Literal["train", "dev", "test"]
Target = Literal["class", "number", "tags"]
Family = Literal["contextual", "finetuned", "static", "random", "tfidf", "majority", "given"]
Flag = Literal["missing_classes", "still_improving", "edge_rate"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Dataset(Record):
    name: str
    title: str
    kind: Kind
    target: Target
    labels: tuple[str, ...]  # classes or entity types as the file spells them; positions are the stored ids
    label_names: dict[str, str] = {}
    positive_label: str | None = None
    score: ScoreName
    rows: dict[Split, int]
    carved: tuple[Split, ...] = ()  # the splits that were taken from the training rows
    capped_from: int | None = None  # training rows before --max-train
    fingerprint: str  # of every split's texts and labels, in stored order
    credit: str = ""
    licence: str = ""
    note: str = ""
    reading: str = ""
    warnings: tuple[str, ...] = ()
    redacted: bool = False  # `reading` and `warnings` were left out of an export, as they may quote rows


class Contender(Record):
    key: str = Field(pattern=KEY_PATTERN)
    name: str  # of what was really loaded
    family: Family  # "contextual" is a frozen encoder, and "given" the user's own predictions
    source: str
    revision: str
    dimension: int  # 0 without an embedding
    coverage: float | None = None  # share of the dataset's running words that have a vector
    rms_norm: float | None = None  # over the dataset's distinct words that have a vector
    truncated_rows: int = 0
    notes: tuple[str, ...] = ()  # how given predictions fitted the test rows; they quote no text

    @property
    def is_contextual(self) -> bool:
        return self.family in ("contextual", "finetuned")

    @property
    def is_cheap(self) -> bool:
        """A real alternative, which the majority class is not."""
        return self.family in ("static", "random", "tfidf")


class Architecture(Record):
    head: HeadName | Literal["linear"]
    width: int = 0  # filters per kernel width, or LSTM units per direction
    layers: int = 1
    projection: int | None = None  # a linear map to this size in front of the LSTM
    dropout: float


class Plateau(Record):
    """Halve the rate after more than `patience` bad checks, and stop once it is under `floor`."""

    patience: int
    floor: float


class Recipe(Record):
    """How every head of a study is trained. Shares are shares of a run's step budget."""

    architecture: Architecture
    optimiser: Literal["adam", "adamw", "sgd"] = "adam"
    batch_size: int = 32
    rates: tuple[float, ...]  # the whole grid, ascending
    first_rates: tuple[float, ...]  # tried first; a neighbour joins while the best one has it untried
    passes: int
    repeat_subset: bool = False  # repeat a subset 1/fraction times in each pass
    min_steps: int = 0
    max_steps: int | None = None
    checks: int  # dev checks over the whole budget
    cull_shares: tuple[float, ...] = ()  # where the weaker rates are dropped
    patience_share: float | None = None
    plateau: Plateau | None = None
    average_weights: bool = False
    warmup_share: float | None = None  # the rate climbs for this long, and then falls to 0
    clip_norm: float = 5.0  # of the gradient, for all but the CNN
    output_boost: float = 1.0  # a fresh layer on a pretrained encoder learns this many times faster
    rates_for_dimension: int | None = None  # an encoder half as wide gets twice the rates

    def for_dimension(self, dimension: int) -> "Recipe":
        if self.rates_for_dimension is None:
            return self
        scale = self.rates_for_dimension / dimension
        scaled = {
            name: tuple(float(f"{rate * scale:.2g}") for rate in getattr(self, name))
            for name in ("rates", "first_rates")
        }
        return self.model_copy(update=scaled | {"rates_for_dimension": dimension})


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    dataset: Dataset
    preset: str
    recipe: Recipe  # for heads on frozen embeddings
    fine_tuning: Recipe | None = None
    contenders: tuple[Contender, ...]
    fractions: tuple[Fraction, ...]
    seed: int  # draws the splits, the subsets and the random embedding
    seeds: tuple[int, ...]  # one per repeat: initial weights, batch order and dropout
    parser: str | None
    commands: tuple[str, ...]  # the one that made the study, then any that extended it
    created: str
    versions: dict[str, str]

    @property
    def trained(self) -> tuple[Contender, ...]:
        """The contenders that have runs of their own."""
        return tuple(contender for contender in self.contenders if contender.family != "given")

    def without_text(self, notice: str) -> "Manifest":
        """Any warning may quote a row, and the reading may name a first row that was taken for a header."""
        if self.dataset.redacted:
            return self
        left = {"redacted": True, "reading": "", "warnings": (notice,) if self.dataset.warnings else ()}
        return self.model_copy(update={"dataset": self.dataset.model_copy(update=left)})

    def recipe_for(self, contender: Contender) -> Recipe:
        if contender.family == "finetuned" and self.fine_tuning is not None:
            return self.fine_tuning.for_dimension(contender.dimension)
        return self.recipe


class RateTrial(Record):
    rate: float
    steps: int
    best_step: int
    dev_score: float | None  # None when the loss was never finite


class Run(Record):
    """One contender at one fraction with one seed, after its learning-rate sweep."""

    contender: str = Field(pattern=KEY_PATTERN)
    fraction: Fraction
    seed: int
    n_train: int
    rate: float | None = None  # None for a model that has no learning rate
    penalty: float | None = None  # a linear model's C
    dev_score: float | None  # None for given predictions
    score: float
    trials: tuple[RateTrial, ...] = ()
    flags: tuple[Flag, ...] = ()
    seconds: float
    device: str


class Cost(Record):
    """One full-size model, from raw text to an answer, in a process of its own."""

    embedding: str
    median_ms: float  # for one row at a time
    p95_ms: float
    rows_per_second: float  # in batches
    memory_bytes: int
    device_bytes: int = 0  # GPU memory
    disk_bytes: int
    training_seconds: float
    timed_rows: int  # behind the two latencies
    device: str


class Costs(Record):
    machine: str
    measured: str
    models: tuple[Cost, ...]
    busy: bool = False  # other work was using the CPU
    fine_tuning_seconds: float | None = None  # an estimate for adding fine-tuning, where the study lacks it


def subset_size(n_train: int, fraction: Fraction) -> int:
    """Training rows are stored in one shuffled order, and each subset is a prefix of this length."""
    return max(1, round(n_train * fraction))


def parse_fraction(value: str | float | Fraction) -> Fraction:
    try:
        fraction = Fraction(str(value).strip())
    except (ValueError, ZeroDivisionError):
        raise WorthitError(f"'{value}' is not a fraction. Write it like 1/16 or 0.25.") from None
    if not 0 < fraction <= 1:
        raise WorthitError(f"The fraction {value} is out of range. Give one above 0 and at most 1.")
    return fraction


def parse_fractions(values: Iterable[str | float | Fraction]) -> tuple[Fraction, ...]:
    fractions = tuple(sorted({parse_fraction(value) for value in values}))
    if not fractions:
        raise WorthitError("No training fraction was given. Give at least one, such as 1/16,1.")
    return fractions
