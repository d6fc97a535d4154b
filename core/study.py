"""What a study is: the records it stores, and its nested training subsets.

These models are the JSON of the stored format. A new field needs a default, so that older studies still open.
"""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from .corpus import HeadName, Kind, ScoreName, Target
from .errors import Finding, Option, WorthitError

FORMAT_VERSION = 3
FOLDS = 5
NO_FOLD = FOLDS  # of a test row that was given, and that no model learns from
DEFAULT_FRACTIONS = ("1/256", "1/64", "1/16", "1/4", "1")
FULL = Fraction(1)
KEY_PATTERN = r"^[a-z0-9][a-z0-9_-]*$"  # contender keys become folder names

Split = Literal["train", "dev", "test"]
SPLIT_ORDER: tuple[Split, ...] = ("train", "dev", "test")  # in the stored tables
# What a contender stands for in a decision. "given" is the user's own predictions.
Role = Literal["floor", "cheap", "contextual", "fine_tuned", "given"]
Method = Literal["linear", "head", "finetuned", "taught", "given"]  # how it is trained
Flag = Literal["missing_classes", "still_improving", "edge_rate", "second_recipe"]


def _stored_share(value: object) -> Fraction:
    """Only digits are taken, as parsing a fraction such as 1e999999999 would take hours."""
    if not re.fullmatch(r"\d+(/\d+)?", str(value)) or not 0 < (share := Fraction(str(value))) <= 1:
        raise ValueError("it is no share of the training rows")
    return share


Share = Annotated[Fraction, BeforeValidator(_stored_share)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Related(Record):
    """A column that was found to tie rows together, with a quick model's scores that show it."""

    column: str
    drifts: bool  # it holds dates, and the latest rows are held out; or else whole groups are
    score: ScoreName
    mixed: float  # with the column ignored
    apart: float  # with rows held out by it
    shared_with_test: float | None = None  # the share of given test rows whose value is in train too


class Dataset(Record):
    name: str
    title: str
    kind: Kind
    target: Target
    variant: str = ""  # of the task, where several share the target
    labels: tuple[str, ...]  # classes or entity types as the file spells them; positions are the stored ids
    label_names: dict[str, str] = {}
    positive_label: str | None = None
    allows_none: bool = False  # some training rows have none of the labels, or no answer
    score: ScoreName
    rows: dict[Split, int]
    carved: tuple[Split, ...] = ()  # the splits that were taken from the training rows
    related: Related | None = None  # what rows are held out by, where no column was named
    capped_from: int | None = None  # training rows before --max-train
    fingerprint: str  # of every split's texts and labels, in stored order
    credit: str = ""
    licence: str = ""
    note: str = ""
    reading: str = ""
    warnings: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()  # the same as records
    language: str | None = None  # ISO 639-1, or "mul" for a mixture; None where it is not clear
    giveaways: tuple[str, ...] = ()  # phrases that between them all but decide the label
    redacted: bool = False  # what may quote rows was left out of an export

    @property
    def unquoted(self) -> "Dataset":
        """Any warning may quote a row, and the reading may name a first row that was taken for a header."""
        return self.replace(reading="", warnings=(), findings=(), giveaways=())


class Adaptation(Record):
    """How an encoder's pretraining was continued."""

    texts: int
    steps: int
    next_sentence: bool  # that task was trained too
    fresh_head: bool  # the encoder came without a masked-word head, so one was fitted before the first loss
    loss_before: float  # of masked words in the dev texts, which it did not learn from
    loss_after: float
    seconds: float


class AddedFile(Record):
    """A file of further rows, which are learned from and never tested on."""

    path: str
    texts: int
    fingerprint: str
    trial: tuple[float, float] | None = None  # of labelled rows: a quick model's score without them, and with


class Usage(Record):
    """How an encoder's makers say that it is to be fed."""

    prefix: str = ""  # before each text
    window: int | None = None  # the most pieces to read at once, where that is fewer than it could


class Contender(Record):
    key: str = Field(pattern=KEY_PATTERN)
    name: str  # of what was really loaded
    family: str  # its kind, which only `contenders` reads
    role: Role
    method: Method = "head"
    source: str
    revision: str
    dimension: int = 0  # 0 without an embedding
    depth: int | None = None  # the encoder's layers that it runs
    base_name: str = ""  # of the pretrained model that a rung was cut from
    cross_validated: bool = False  # a rung of the ladder that begins with the first look
    english_only: bool = False  # as far as is known
    coverage: float | None = None  # share of the dataset's running words that have a vector
    rms_norm: float | None = None  # over the dataset's distinct words that have a vector
    truncated_rows: int = 0
    most_pieces: int | None = None  # of a text, which it reads in windows; None where it reads one window
    usage: Usage = Usage()
    endings: tuple[int, ...] = ()  # a rung on long texts also reads the means of so many last pieces
    reads_apart: bool = False  # a rung of a sentence model encodes each text of a pair alone
    adaptation: Adaptation | None = None
    teachers: tuple[str, ...] = ()  # the keys of a taught one's, the best first
    notes: tuple[str, ...] = ()  # how given predictions fitted the test rows; they quote no text

    @property
    def is_contextual(self) -> bool:
        return self.role in ("contextual", "fine_tuned")

    @property
    def by_fold(self) -> bool:
        """Whether it is trained one fold at a time, and so may have answered only some."""
        return self.cross_validated and self.method != "linear"

    @property
    def layers(self) -> int:
        """For estimates of its work. Where the depth is not known, as before it is loaded, that of BERT-base."""
        return 12 if self.depth is None else self.depth

    @property
    def size(self) -> int:
        """Of its computation, in no unit."""
        return self.layers * self.dimension**2 if self.is_contextual else self.dimension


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
    """How a network is trained. Shares are shares of a run's step budget."""

    architecture: Architecture
    optimiser: Literal["adam", "sgd"] = "adam"
    batch_size: int = 32
    rates: tuple[float, ...]  # the whole grid, ascending
    first_rates: tuple[float, ...]  # tried first; a neighbour joins while the best one has it untried
    passes: int
    repeat_subset: bool = False  # repeat a subset 1/fraction times in each pass
    min_passes: int = 3  # which max_steps never cuts below, however large the set
    min_steps: int = 0
    max_steps: int | None = None
    checks: int  # dev checks over the whole budget
    cull_shares: tuple[float, ...] = ()  # where the weaker rates are dropped
    patience_share: float | None = None
    plateau: Plateau | None = None
    average_weights: bool = False
    clip_norm: float = 5.0  # of the gradient, for all but the CNN


class Limits(Record):
    """What a model may cost: its median time for one row on one core, and its size on disk."""

    max_ms: float | None = None
    max_mb: float | None = None

    @classmethod
    def checked(cls, max_ms: float | None, max_mb: float | None) -> "Limits":
        require_positive(max_ms=max_ms, max_mb=max_mb)
        return cls(max_ms=max_ms, max_mb=max_mb)

    def updated(self, other: "Limits") -> "Limits":
        """An infinite limit lifts this one."""
        limits = self.model_dump() | other.model_dump(exclude_none=True)
        return Limits(**{name: None if value == math.inf else value for name, value in limits.items()})


class Look(Record):
    """The cross-validated models: the first look's linear ones, then those that are fine-tuned or taught."""

    rungs: tuple[Contender, ...] = ()
    waiting: tuple[str, ...] = ()  # names still to load, so that no answer waits for a later download
    skipped: tuple[str, ...] = ()  # names that were too dear for what they promised, or could not be loaded
    fractions: tuple[Share, ...]  # of the linear ones
    sample: int | None = None  # the rows that it is limited to


class Tuning(Record):
    """Fine-tuning and teaching that is asked for, and has not ended."""

    waiting: tuple[str, ...] = ()  # names still to load
    optional: tuple[str, ...] = ()  # names to load only if the answer hangs on them
    named: tuple[str, ...] = ()  # keys of those that the user chose, whose work has no limit
    fractions: tuple[Share, ...] = ()  # at which those are to be trained too


class Outlook(Record):
    """What the results so far say of further training. It is never stored."""

    chosen: str | None
    in_doubt: tuple[str, ...]  # fold-by-fold models that could change the answer, the likeliest first
    teachers: tuple[str, ...]
    under_probe: tuple[str, ...]
    worth_tuning: tuple[str, ...]  # sources of frozen encoders
    encoders_trail: bool


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    dataset: Dataset
    preset: str
    recipe: Recipe  # for heads on frozen embeddings
    contenders: tuple[Contender, ...]  # scored on the test split
    waiting: tuple[str, ...] = ()  # names of those that follow the first look
    look: Look | None = None
    tuning: Tuning | None = None
    encoder: str | None = None  # what stands for `bert`
    unlabelled: AddedFile | None = None
    extra: AddedFile | None = None
    budget: Limits = Limits()
    fractions: tuple[Share, ...]
    seed: int  # draws the splits, the subsets and the random embedding
    seeds: tuple[int, ...]  # one per repeat: initial weights, batch order and dropout
    # Sizes that an addition was not asked for: each with a contender's folder of runs, or with a seed.
    omitted: tuple[tuple[Share, str | int], ...] = ()
    parser: str | None
    commands: tuple[str, ...]  # the one that made the study, then any that extended it
    created: str
    versions: dict[str, str]

    @property
    def trained(self) -> tuple[Contender, ...]:
        """The contenders that have runs of their own."""
        return tuple(contender for contender in self.contenders if contender.role != "given")

    @property
    def given(self) -> tuple[Contender, ...]:
        return tuple(contender for contender in self.contenders if contender.role == "given")

    @property
    def rungs(self) -> tuple[Contender, ...]:
        return self.look.rungs if self.look else ()

    def without_text(self, notice: str) -> "Manifest":
        if self.dataset.redacted:
            return self
        warnings, giveaways = (
            (notice,) if self.dataset.warnings else (),
            ("…",) if self.dataset.giveaways else (),
        )
        return self.replace(
            dataset=self.dataset.unquoted.replace(redacted=True, warnings=warnings, giveaways=giveaways)
        )


class RateTrial(Record):
    rate: float
    steps: int
    best_step: int
    dev_score: float | None  # None when the loss was never finite


class Run(Record):
    """One contender at one fraction with one seed, after its learning-rate sweep."""

    contender: str = Field(pattern=KEY_PATTERN)
    fraction: Share
    seed: int
    n_train: int
    folds: tuple[int, ...] = ()  # that it answered, where it is trained fold by fold
    rate: float | None = None  # None for a model that has no learning rate
    penalty: float | None = None  # a linear model's C
    dev_score: float | None  # None for given predictions, and for a rung
    score: float
    trials: tuple[RateTrial, ...] = ()
    flags: tuple[Flag, ...] = ()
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
    return tuple(sorted({parse_fraction(value) for value in values}))


def require_positive(**options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not value > 0:
            raise WorthitError("is out of range.", "Give a number above 0.", what=Option(name, f"{value:g}"))
