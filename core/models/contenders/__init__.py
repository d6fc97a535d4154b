"""One file for each kind of contender, and the list of them. Importing this does not load torch."""

from collections.abc import Sequence

from ...data.language import is_english
from ...errors import ModelError, Option
from ...store.models import SavedModel
from ...study import Contender
from ...tasks.base import Task
from ..embeddings.known import MULTILINGUAL_BERT, MULTILINGUAL_MINILM, knows
from ..embeddings.pipelines import vectors_for
from .adapted import AdaptedFineTuned, AdaptedFrozen
from .base import LINEAR_LEVELS, RUNG_PREFIX, Choice, ContenderKind, LinearKind, Model, TrainedKind
from .elmo import ElmoProbe, FrozenElmo
from .encoders import FrozenEncoder
from .finetuned import FINE_TUNED, TUNED, FineTuned, Taught
from .majority import Majority
from .overlap import Overlap
from .probes import START_PREFIX, EncoderProbe, StartProbe
from .random import RandomVectors
from .setfit import SetFit
from .static import PooledVectors, WordVectors
from .taught_table import TaughtTable
from .tfidf import Tfidf
from .token_tables import Model2Vec, TokenTable

# The first kind that knows a name has it, so those that take any path or Hub id come last.
KINDS: list[ContenderKind] = [
    Majority(),
    Overlap(),
    Tfidf(),
    RandomVectors(),
    FrozenElmo(),
    ElmoProbe(),
    AdaptedFrozen(),
    AdaptedFineTuned(),
    FineTuned(),
    TaughtTable(),
    Taught(),
    SetFit(),
    TokenTable(),
    Model2Vec(),
    PooledVectors(),
    EncoderProbe(),
    StartProbe(),
    WordVectors(),
    FrozenEncoder(),
]
PAPER_NAMES = ("bert", "glove", "random", "tfidf", "majority")
LOOK_NAMES = (
    "probe:majority",
    "probe:tfidf",
    "probe:glove",
    "tokens:minilm",
    "probe:minilm",
    "probe:e5-small",
    "probe:bert",
)


def kind_of(contender: Contender | Choice) -> ContenderKind:
    for kind in KINDS:
        if kind.family == contender.family:
            return kind
    raise ModelError(
        f"'{contender.key}' is of the kind '{contender.family}', which this worthit cannot run. Upgrade worthit."
    )


def trained_kind(contender: Contender | Choice) -> TrainedKind:
    if not isinstance(kind := kind_of(contender), TrainedKind):
        raise ModelError(f"'{contender.key}' can only be a linear model of the first look.")
    return kind


def linear_kind(contender: Contender | Choice) -> LinearKind:
    if not isinstance(kind := kind_of(contender), LinearKind):
        raise ModelError(f"'{contender.key}' cannot be a rung of the first look.")
    return kind


def resolve(name: str, task: Task, bert: str) -> Choice:
    if (choice := _parsed(name, bert)) is None:
        raise ModelError(
            f"'{name}' is neither a known embedding nor a vector file.",
            "In ",
            Option("embeddings"),
            ", use bert, finetuned, setfit, elmo, glove, random, tfidf, majority, an encoder's short name, folder or "
            "Hub id (owner/name), or the path of a GloVe, word2vec or fastText file. finetuned:, tuned:, taught:, "
            "adapted:, probe:, start: and tokens: take an encoder, and probe: also ELMo or word vectors.",
        )
    if not kind_of(choice).applies(task) or (choice.cross_validated and not has_first_look(task)):
        raise ModelError(
            f"{choice.key} does not apply to {task.full_title}.",
            "Leave it out of ",
            Option("embeddings"),
            ".",
        )
    return choice


def has_first_look(task: Task | type[Task]) -> bool:
    return task.level in LINEAR_LEVELS


def applies(name: str, task: Task) -> bool:
    """An unknown name is left for `resolve` to refuse."""
    choice = _parsed(name)
    return choice is None or kind_of(choice).applies(task)


def as_rung(name: str, tunes: bool) -> str:
    """The cross-validated form of a name. Unless the study `tunes`, that must be a linear model."""
    tuned = name.replace("finetuned", "tuned", 1)
    if tunes and f"{name}:".startswith(FINE_TUNED) and _parsed(tuned):
        return tuned
    choice = _parsed(name)
    if choice is None or choice.cross_validated:
        return name
    if _parsed(RUNG_PREFIX + name) is None:
        raise ModelError(
            f"{name} is not part of a first look.", "Leave it out, or choose another ", Option("preset"), "."
        )
    return RUNG_PREFIX + name


def key_of(name: str) -> str | None:
    """Of a name that loads as one contender."""
    return choice.key if (choice := _parsed(name)) else None


def paper_names(task: Task, device_type: str) -> tuple[str, ...]:
    tuned = ("finetuned",) if device_type == "cuda" else ()
    return tuple(
        name for name in _in_language((*PAPER_NAMES, "overlap", *tuned), task) if applies(name, task)
    )


def look_names(task: Task, long_texts: bool = False) -> tuple[str, ...]:
    """With long texts, the smallest encoder first reads only their start."""
    names = [name for name in _in_language(LOOK_NAMES, task) if name not in task.idle_rungs]
    if long_texts:
        at = next(at for at, name in enumerate(names) if EncoderProbe().parse(name, "bert"))
        names.insert(at, START_PREFIX + names[at].removeprefix(RUNG_PREFIX))
    return tuple(name for name in names if applies(name, task))


def tuning_names(task: Task, device_type: str, teaches: bool) -> tuple[list[str], list[str]]:
    """Those that a default run trains, cheapest first, and those that it trains if the answer hangs on them."""
    small, thirds = "minilm", (2, 4)
    if not is_english(task.dataset.language or "en"):
        small, thirds = "multilingual-minilm", (4, 8)
    if not has_first_look(task):  # so they are tested on the paper's split
        return [FINE_TUNED + (small if device_type == "cpu" else "bert"), "overlap"], []
    sure, optional = [], [f"{TUNED}bert"]
    if _in_language(["minilm"], task):
        sure = [*(f"{TUNED}{small}@{depth}" for depth in thirds), TUNED + small]
        students = [
            name for depth in (0, *thirds) if teaches and applies(name := f"taught:{small}@{depth}", task)
        ]
        sure, optional = [*sure, *students[:-1]], [*optional, *students[-1:]]
    return (sure, optional) if device_type == "cpu" else ([*sure, *optional], [])


def is_taught(name: str) -> bool:
    return (choice := _parsed(name)) is not None and kind_of(choice).method == "taught"


def load_model(saved: SavedModel, device: str) -> Model:
    return kind_of(saved.card.contender).model(saved, device)


def _in_language(names: Sequence[str], task: Task) -> list[str]:
    """With GloVe and MiniLM replaced by what the language has, or left out. What bert stands for is settled later."""
    if is_english(language := task.dataset.language or "en"):
        return list(names)
    # Where neither encoder knows the language, both are tried, and a finding says so.
    only_bert = knows(MULTILINGUAL_BERT, language) and not knows(MULTILINGUAL_MINILM, language)
    own = {
        "glove": vectors_for(language),
        "minilm": None if only_bert else "multilingual-minilm",
        "e5-small": None,
    }
    parts = (name.rpartition(":") for name in names)
    return [how + colon + model for how, colon, usual in parts if (model := own.get(usual, usual))]


def _parsed(name: str, bert: str = "bert") -> Choice | None:
    return next(filter(None, (kind.parse(name, bert) for kind in KINDS)), None)
