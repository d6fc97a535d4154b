"""What a user asks for, checked and turned into what the runner needs. Importing this does not load torch."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from ..corpus import Corpus, HeadName, ScoreName
from ..data.catalogue.hub import HubOptions
from ..data.checks import check_corpus
from ..data.language import language_code, with_language
from ..data.load import load_corpus
from ..data.options import ReadOptions
from ..data.splits.making import Splits, make_splits
from ..errors import Option, WorthitError
from ..goal import Goal
from ..models.contenders import as_rung, has_first_look, is_taught
from ..models.contenders.adapted import plain_twin
from ..models.fitting.presets import LOOK, TUNE, WITHOUT_HEADS, preset_named
from ..store.commands import command_line
from ..study import DEFAULT_FRACTIONS, parse_fractions, require_positive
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
class Training:
    """What both `run` and `extend` can be asked for."""

    embeddings: Sequence[str] | None = None
    encoder: str | None = None
    preset: str | None = None
    fractions: Sequence[str | float | Fraction] = ()
    seeds: int | None = None  # in all
    unlabelled: str | Path | None = None
    minutes: float | None = None
    device: str = "auto"

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From a call's arguments, of which some are not fields."""
        return cls(**{each.name: values[each.name] for each in fields(cls) if each.name in values})

    def checked(self) -> Self:
        """In one spelling, so that equal requests compare equal. Reads no file."""
        names = None if self.embeddings is None else _names(self.embeddings, self.encoder)
        # With no names, the default students learn from it.
        if (
            self.unlabelled is not None
            and names
            and not any(plain_twin(each) or is_taught(each) for each in names)
        ):
            fix = (
                "Add one such as taught:minilm@2 or adapted:minilm to ",
                Option("embeddings"),
                ", or drop it.",
            )
            raise WorthitError("is for taught and adapted models.", *fix, what=Option("unlabelled"))
        require_positive(minutes=self.minutes)
        _require_range("seeds", self.seeds, 1, _MOST_SEEDS)
        shares = tuple(map(str, parse_fractions(_listed(self.fractions)))) if self.fractions else ()
        return replace(self, embeddings=names, fractions=shares)


@dataclass(frozen=True, kw_only=True)
class RunArguments(Training, Source):
    """The arguments of `api.run`, less `out`, `ray` and `on_progress`."""

    fractions: Sequence[str | float | Fraction] = DEFAULT_FRACTIONS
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
    extra_train: str | Path | None = None
    follows: str | None = None  # the folder of the study whose corrected data this is

    @property
    def goal(self) -> Goal:
        return Goal.model_validate(self, from_attributes=True)

    def checked(self) -> Self:
        arguments = super().checked()
        if arguments.embeddings == ():
            raise WorthitError("No embedding was named. Give at least one, such as bert,glove,random.")
        if not arguments.fractions:
            raise WorthitError("No training fraction was given. Give at least one, such as 1/16,1.")
        _require_range("seed", self.seed, 0)
        _require_range("max_train", self.max_train, 2)
        require_positive(max_ms=self.max_ms, max_mb=self.max_mb)
        if self.preset:
            preset_named(self.preset)
        return arguments

    def require_suited(self, task: Task | type[Task]) -> None:
        if self.preset == LOOK and not has_first_look(task):
            cause = f"does not apply to {task.title}, which no linear model can do."
            raise WorthitError(cause, "Choose another.", what=Option("preset", LOOK))


@dataclass(frozen=True, kw_only=True)
class Extension(Training):
    """What to add to a stored study. With nothing, it is a resume."""

    embeddings: Sequence[str] = ()

    def checked(self) -> Self:
        if self.preset not in (None, TUNE):
            fix = f"Give {TUNE}, or drop it."
            raise WorthitError("cannot be added to a study.", fix, what=Option("preset", self.preset))
        return super().checked()

    def command(self, study: Path) -> str:
        return command_line("extend", [study.resolve().name], {"seeds": self.seeds} | asdict(self))


@dataclass(frozen=True)
class Request:
    """Checked arguments, with their data read and split."""

    arguments: RunArguments
    corpus: Corpus
    splits: Splits
    head: HeadName

    def preset(self, device_type: str) -> str:
        return self.arguments.preset or default_preset(device_type)

    def described(self, **changes: object) -> "Request":
        """With these fields of its dataset."""
        return replace(self, splits=replace(self.splits, dataset=self.splits.dataset.replace(**changes)))

    @property
    def names(self) -> tuple[str, ...]:
        """The contenders that were asked for by name."""
        names, preset = self.arguments.embeddings or (), self.arguments.preset
        is_cross_validated = preset in WITHOUT_HEADS and has_first_look(task_type(self.corpus))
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
    held_out = (arguments.group_by, arguments.time_by, arguments.auto_split)
    splits = make_splits(corpus, arguments.seed, arguments.max_train, arguments.score, *held_out)
    positive = settled_goal(task_of(splits.dataset), Goal(), arguments.goal).positive
    heads = task_type(corpus).heads_for(corpus.kind)
    if head is not None and head not in heads:
        raise WorthitError(
            f"does not suit {corpus.name}.", f"Use one of: {', '.join(heads)}.", what=Option("head", head)
        )
    request = Request(arguments, corpus, splits, head or corpus.about.head or heads[0])
    return request.described(positive_label=positive) if positive else request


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


def _listed(values: Sequence[object]) -> list[str]:
    return values.split(",") if isinstance(values, str) else [str(value) for value in values]


def _require_range(flag: str, value: int | None, least: int, most: int = 2**31 - 1) -> None:
    if value is not None and not least <= value <= most:
        fix = f"Give a whole number from {least} to {most:,}."
        raise WorthitError("is out of range.", fix, what=Option(flag, str(value)))
