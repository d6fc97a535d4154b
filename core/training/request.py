"""What a user asks for, checked and turned into what the runner needs. Importing this does not load torch."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from pathlib import Path

from ..corpus import Corpus, HeadName, ScoreName
from ..data.catalogue.hub import HubOptions
from ..data.checks import check_corpus
from ..data.language import language_code, with_language
from ..data.load import load_corpus
from ..data.options import ReadOptions
from ..data.splits.making import Splits, make_splits
from ..errors import Option, WorthitError
from ..goal import Goal
from ..models.contenders import as_rung, is_taught
from ..models.contenders.adapted import plain_twin
from ..models.fitting.presets import LOOK, TUNE, WITHOUT_HEADS, preset_named
from ..study import DEFAULT_FRACTIONS, Limits, parse_fractions
from ..tasks import task_of, task_type
from ..tasks.base import Task
from ..tasks.goals import settled_goal

_MOST_SEEDS = 1000


@dataclass(frozen=True)
class Source:
    """Where a dataset is, and how to read it."""

    data: str | Path
    dev: str | Path | None = None
    test: str | Path | None = None
    options: ReadOptions | None = None
    config: str | None = None
    splits: Mapping[str, str] | None = None

    def load(self) -> Corpus:
        """With the findings of the data checks among its warnings."""
        options, hub = self.options or ReadOptions(), HubOptions(self.config, self.splits)
        language = options.language and language_code(options.language)
        corpus = load_corpus(self.data, self.dev, self.test, replace(options, language=None), hub)
        corpus = with_language(corpus, language)
        return replace(corpus, findings=(*corpus.findings, *check_corpus(corpus)))


@dataclass(frozen=True, kw_only=True)
class RunArguments(Source):
    """The arguments of `api.run`, less `out` and `on_progress`."""

    embeddings: Sequence[str] | None = None
    encoder: str | None = None
    preset: str | None = None
    fractions: Sequence[str | float | Fraction] = DEFAULT_FRACTIONS
    seeds: int | None = None
    seed: int = 0
    max_train: int | None = None
    score: ScoreName | None = None
    head: HeadName | None = None
    group_by: str | None = None
    time_by: str | None = None
    auto_split: bool = True
    max_ms: float | None = None
    max_mb: float | None = None
    positive: str | None = None
    min_precision: float | None = None
    min_recall: float | None = None
    out_of_scope: str | None = None
    unlabelled: str | None = None
    extra_train: str | None = None
    minutes: float | None = None
    device: str = "auto"
    follows: str | None = None  # the folder of the study whose corrected data this is

    @property
    def goal(self) -> Goal:
        return Goal(**{name: getattr(self, name) for name in Goal.model_fields})

    def checked(self) -> "RunArguments":
        """In one spelling, so that equal requests compare equal. Reads no file."""
        names = None if self.embeddings is None else _names(self.embeddings, self.encoder)
        _require_learner(names, self.unlabelled)
        _require_minutes(self.minutes)
        if names == ():
            raise WorthitError("No embedding was named. Give at least one, such as bert,glove,random.")
        _require_range("seeds", self.seeds, 1, _MOST_SEEDS)
        _require_range("seed", self.seed, 0)
        _require_range("max_train", self.max_train, 2)
        Limits.checked(self.max_ms, self.max_mb)
        if self.preset:
            preset_named(self.preset)
        return replace(self, embeddings=names, fractions=_shares(self.fractions))

    def require_suited(self, task: Task | type[Task]) -> None:
        if self.preset == LOOK and not task.is_linear:
            cause = f"does not apply to {task.title}, which no linear model can do."
            raise WorthitError(cause, "Choose another.", what=Option("preset", LOOK))


@dataclass(frozen=True)
class Extension:
    """What to add to a stored study. With nothing, it is a resume."""

    seeds: int | None = None  # in all
    embeddings: Sequence[str] = ()
    fractions: Sequence[str | float | Fraction] = ()
    encoder: str | None = None
    device: str = "auto"
    unlabelled: str | None = None
    preset: str | None = None
    minutes: float | None = None

    def checked(self) -> "Extension":
        _require_range("seeds", self.seeds, 1, _MOST_SEEDS)
        shares = _shares(self.fractions) if self.fractions else ()
        _require_learner((names := _names(self.embeddings, self.encoder)) or None, self.unlabelled)
        _require_minutes(self.minutes)
        if self.preset not in (None, TUNE):
            raise WorthitError(
                "cannot be added to a study.", f"Give {TUNE}, or drop it.", what=Option("preset", self.preset)
            )
        return replace(self, embeddings=names, fractions=shares)

    def command(self, study: Path) -> str:
        return command_line("extend", [study.resolve().name], asdict(self))


@dataclass(frozen=True)
class Request:
    """Checked arguments, with their data read and split."""

    arguments: RunArguments
    corpus: Corpus
    splits: Splits
    head: HeadName

    def preset(self, device_type: str) -> str:
        return self.arguments.preset or default_preset(device_type)

    def in_language(self, language: str | None) -> "Request":
        """A study that is resumed keeps its own."""
        dataset = self.splits.dataset.model_copy(update={"language": language})
        return replace(self, splits=replace(self.splits, dataset=dataset))

    @property
    def names(self) -> tuple[str, ...]:
        """The contenders that were asked for by name."""
        names, preset = self.arguments.embeddings or (), self.arguments.preset
        is_cross_validated = preset in WITHOUT_HEADS and task_type(self.corpus).is_linear
        return tuple(as_rung(name, preset == TUNE) if is_cross_validated else name for name in names)

    def command(self, device_type: str) -> str:
        """The command that gives the same study, less --out and --device."""
        settled = replace(self.arguments, preset=self.preset(device_type))
        flags = asdict(replace(settled, splits=None))
        if settled.auto_split:
            del flags["auto_split"]
        splits = [f"{split}={name}" for split, name in (self.arguments.splits or {}).items()]
        data, options = flags.pop("data"), flags.pop("options") or {}
        files = {"dev": flags.pop("dev"), "test": flags.pop("test")}
        return command_line("run", [str(data)], {**files, **options, **flags, "splits": splits})


def default_preset(device_type: str) -> str:
    return "quick" if device_type == "cpu" else "standard"


def build_request(arguments: RunArguments) -> Request:
    arguments = arguments.checked()
    corpus, head = arguments.load(), arguments.head
    arguments.require_suited(task_type(corpus))
    splits = make_splits(
        corpus,
        arguments.seed,
        arguments.max_train,
        arguments.score,
        arguments.group_by,
        arguments.time_by,
        arguments.auto_split,
    )
    if positive := settled_goal(task_of(splits.dataset), Goal(), arguments.goal).positive:
        splits = replace(splits, dataset=splits.dataset.model_copy(update={"positive_label": positive}))
    heads = task_type(corpus).heads_for(corpus.kind)
    if head is not None and head not in heads:
        raise WorthitError(
            f"does not suit {corpus.name}.", f"Use one of: {', '.join(heads)}.", what=Option("head", head)
        )
    return Request(arguments, corpus, splits, head or corpus.about.head or heads[0])


def _names(embeddings: Sequence[str], encoder: str | None) -> tuple[str, ...]:
    """An adapted encoder brings the plain one, which its gain is measured against."""
    given = map(str.strip, _listed(embeddings))
    names = tuple(dict.fromkeys(each for name in given for each in (plain_twin(name), name) if each))
    if encoder and not any(
        name.rpartition(":")[2].partition("@")[0] in ("bert", "finetuned") for name in names
    ):
        fix = ("Add bert to ", Option("embeddings"), ", or drop it.")
        raise WorthitError("takes the place of bert.", *fix, what=Option("encoder", encoder))
    return names


def _require_learner(names: Sequence[str] | None, unlabelled: str | None) -> None:
    """With no names, the default students learn from it."""
    if unlabelled is not None and names and not any(plain_twin(name) or is_taught(name) for name in names):
        fix = ("Add one such as taught:minilm@2 or adapted:minilm to ", Option("embeddings"), ", or drop it.")
        raise WorthitError("is for taught and adapted models.", *fix, what=Option("unlabelled"))


def _require_minutes(minutes: float | None) -> None:
    if minutes is not None and not minutes > 0:
        raise WorthitError(
            "is out of range.", "Give a number above 0.", what=Option("minutes", f"{minutes:g}")
        )


def _shares(fractions: Sequence[str | float | Fraction]) -> tuple[str, ...]:
    return tuple(map(str, parse_fractions(_listed(fractions))))


def _listed(values: Sequence[object]) -> list[str]:
    return values.split(",") if isinstance(values, str) else [str(value) for value in values]


def _require_range(flag: str, value: int | None, least: int, most: int = 2**31 - 1) -> None:
    if value is not None and not least <= value <= most:
        raise WorthitError(
            "is out of range.",
            f"Give a whole number from {least} to {most:,}.",
            what=Option(flag, str(value)),
        )


def command_line(verb: str, subjects: Sequence[str], flags: Mapping[str, object]) -> str:
    words = ["worthit", verb, *subjects]
    for name, value in flags.items():
        flag = name.replace("_", "-")
        if isinstance(value, list | tuple):
            value = ",".join(value) or None
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None and name not in ("device", "minutes", "follows"):
            words += [f"--{flag}", str(value)]
    return shlex.join(words)
