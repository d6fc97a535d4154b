"""A command's flags are the keyword arguments of its operation in the API, which also has their defaults."""

from collections.abc import Callable, Collection
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal

from typer import Argument, Option

from ..corpus import TaskName
from ..data.options import FORMATS, ReadOptions
from ..errors import WorthitError

Command = Callable[..., None]
StudyName = Annotated[str, Argument(help="A study's folder, or its name in `studies`.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
KNOWN_TO_A_MODEL = ("task", "target", "language")


def flag(kind: Any, explanation: str, *spellings: str, **more: Any) -> Any:
    return Annotated[kind | None, Option(*spellings, help=explanation, **more)]


def _reading(kind: Any, explanation: str, *spellings: str) -> Any:
    return flag(kind, explanation, *spellings, rich_help_panel="When the file is misread")


_SHARED = {
    "dev": flag(str, "A dev file. Without one, dev rows are taken from DATA."),
    "test": flag(str, "A test file. Without one, test rows are taken from DATA."),
    "config": flag(str, "The config of a Hub dataset that has several."),
    "splits": flag(str, "A Hub dataset's splits, as train=NAME,dev=NAME,test=NAME."),
    "encoder": flag(str, "A Hub id or a folder to use in place of BERT-base."),
    "unlabelled": flag(
        str, "Texts without labels, on which the best model teaches cheaper ones.", metavar="FILE"
    ),
    "minutes": flag(float, "Stop after so long, once a model has a score. It can be resumed."),
    "device": flag(str, "auto (CUDA, then MPS, then CPU), cpu, mps, cuda or cuda:N."),
    "ray": flag(str, "Encode and train on this Ray cluster: HOST:PORT, or auto.", metavar="ADDRESS"),
    "margin": flag(
        float, "The gain that would pay for a slower model: the study's, which is 2 points at first."
    ),
    "max_ms": flag(
        float, "Your budget: the median milliseconds for one row on one core, or a cascade's mean."
    ),
    "max_mb": flag(float, "Your budget: the model's megabytes on disk."),
    "positive": flag(str, "The class to catch.", metavar="LABEL"),
    "min_precision": flag(
        float,
        "Catch all that can be of --positive at this precision. Without that, abstain to keep it. 0 lifts it.",
        metavar="POINTS",
    ),
    "min_recall": flag(
        float, "Catch this much of --positive, as precisely as can be. 0 lifts it.", metavar="POINTS"
    ),
}
_READING = {
    "task": _reading(TaskName, "The kind of task."),
    "target": _reading(Literal["class", "number"], "Whether labels are classes or numbers."),
    "text": _reading(str, "The text column, by name or by number from 1."),
    "text_b": _reading(str, "The second text column of a pair."),
    "label": _reading(str, "The label column."),
    "format": _reading(str, f"One of: {', '.join(FORMATS)}."),
    "separator": _reading(str, "A character, or tab, comma, semicolon, pipe or space."),
    "encoding": _reading(str, "Such as utf-8 or cp1252."),
    "header": _reading(bool, "Whether the first row names the columns.", "--header/--no-header"),
    "quoting": _reading(bool, "Whether quotes enclose fields.", "--quoting/--no-quoting"),
    "sheet": _reading(str, "The sheet of a workbook, by name or by number from 1."),
    "language": _reading(str, "The text's language, such as de or German, or mul for several."),
}


def flags_of(
    operation: Callable[..., object], without: Collection[str] = (), **own: Any
) -> Callable[[Command], Command]:
    """Adds the operation's keywords to a command, which gets them as `**flags`, ready to be passed on.

    `own` describes those that are not shared. `options` becomes the reading flags, less those in `without`.
    """
    keywords, described = signature(operation).parameters, _SHARED | own
    reading = [name for name in _READING if "options" in keywords and name not in without]
    added = [
        _parameter(name, each.default, described[name])
        for name, each in keywords.items()
        if name in described
    ]
    added += [_parameter(name, None, _READING[name]) for name in reading]

    def with_flags(command: Command) -> Command:
        @wraps(command)
        def called(**given: Any) -> None:
            if reading:
                given["options"] = ReadOptions(**{name: given.pop(name) for name in reading})
            if given.get("splits") is not None:
                given["splits"] = split_names(given["splits"])
            command(**given)

        *declared, _ = signature(command).parameters.values()
        vars(called)["__signature__"] = Signature([*declared, *added])
        return called

    return with_flags


def _parameter(name: str, default: Any, annotation: Any) -> Parameter:
    typed = ",".join(default) if isinstance(default, tuple) else default
    return Parameter(name, Parameter.KEYWORD_ONLY, default=typed, annotation=annotation)


def split_names(splits: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in splits.split(",")]
    names = {split.strip(): name.strip() for split, _, name in pairs}
    if len(names) < len(pairs) or not all(equals for _, equals, _ in pairs):
        raise WorthitError(
            f"--splits {splits} does not name each split once. Write it like train=train,test=validation."
        )
    return names
