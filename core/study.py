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
    family: Literal["contextual", "static", "random"]
    source: str
    revision: str
    dimension: int
    coverage: float | None = None  # share of the dataset's running words that have a vector
    rms_norm: float | None = None  # over the dataset's distinct words that have a vector
    truncated_rows: int = 0


class Architecture(Record):
    head: HeadName
    width: int  # filters per kernel width, or LSTM units per direction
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
    optimiser: Literal["adam", "sgd"] = "adam"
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


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    dataset: Dataset
    preset: str
    recipe: Recipe
    contenders: tuple[Contender, ...]
    fractions: tuple[Fraction, ...]
    seed: int  # draws the splits, the subsets and the random embedding
    seeds: tuple[int, ...]  # one per repeat: initial weights, batch order and dropout
    parser: str | None
    commands: tuple[str, ...]  # the one that made the study, then any that extended it
    created: str
    versions: dict[str, str]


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
    rate: float
    dev_score: float
    score: float
    trials: tuple[RateTrial, ...]
    flags: tuple[Flag, ...]
    seconds: float
    device: str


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
