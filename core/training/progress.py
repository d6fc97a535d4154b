"""What training tells its callers. Importing this does not load torch."""

from collections.abc import Callable
from dataclasses import dataclass

from ..store.read import Study
from ..study import Outlook, Split


@dataclass(frozen=True)
class Progress:
    message: str
    done: float = 0  # runs, with a share for the one under way
    total: int = 0  # 0 until the plan is known
    seconds_left: float | None = None
    answered: bool = False  # the study's report has a new recommendation
    share: float = 0  # of this command's time. One run may take a thousand times as long as another.


Tell = Callable[[Progress], None]
Judge = Callable[[Study], Outlook]


@dataclass(frozen=True)
class ContenderCheck:
    name: str
    coverage: float | None  # share of running words that have a vector; None where all do
    truncated_rows: int
    seconds: float


@dataclass(frozen=True)
class Preflight:
    """What a study would cost here. Past `sampled_rows`, coverage and truncation are scaled from a sample."""

    rows: dict[Split, int]
    contenders: tuple[ContenderCheck, ...]
    seconds: float
    disk_bytes: int  # the study, and its features
    device: str
    sampled_rows: int
    first_answer_seconds: float | None = None
    tuning_seconds: float = 0  # of `seconds`, for the fine-tuned and taught models
    fine_tuning_seconds: float | None = None  # what fine-tuning would add, where it was not asked for
