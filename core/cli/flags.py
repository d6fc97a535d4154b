"""The arguments and flags that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal

from typer import Argument, Option

from ..corpus import TaskName
from ..data.catalogue.entries import CATALOGUE
from ..data.options import FORMATS, ReadOptions
from ..errors import WorthitError

Command = Callable[..., None]


def _reading(explanation: str, *flags: str) -> Any:
    return Option(*flags, help=explanation, rich_help_panel="When the file is misread", show_default=False)


Data = Annotated[
    str, Argument(help=f"A file, a folder of splits, a Hub id, or one of: {', '.join(CATALOGUE)}.")
]
StudyName = Annotated[str, Argument(help="A study's folder, or its name in `studies`.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Encode and train on this Ray cluster: HOST:PORT, or auto.")
]
Device = Annotated[str, Option(help="auto (CUDA, then MPS, then CPU), cpu, mps, cuda or cuda:N.")]
Dev = Annotated[str | None, Option(help="A dev file. Without one, dev rows are taken from DATA.")]
Test = Annotated[str | None, Option(help="A test file. Without one, test rows are taken from DATA.")]
Config = Annotated[str | None, Option(help="The config of a Hub dataset that has several.")]
Splits = Annotated[str | None, Option(help="A Hub dataset's splits, as train=NAME,dev=NAME,test=NAME.")]
Encoder = Annotated[str | None, Option(help="A Hub id or a folder to use in place of BERT-base.")]
Unlabelled = Annotated[
    str | None,
    Option(metavar="FILE", help="Texts without labels, on which the best model teaches cheaper ones."),
]
Minutes = Annotated[
    float | None, Option(help="Stop after so long, with the best answer so far. It can be resumed.")
]
_READING = {
    "task": Annotated[TaskName | None, _reading("The kind of task.")],
    "target": Annotated[
        Literal["class", "number"] | None, _reading("Whether labels are classes or numbers.")
    ],
    "text": Annotated[str | None, _reading("The text column, by name or by number from 1.")],
    "text_b": Annotated[str | None, _reading("The second text column of a pair.")],
    "label": Annotated[str | None, _reading("The label column.")],
    "format": Annotated[str | None, _reading(f"One of: {', '.join(FORMATS)}.")],
    "separator": Annotated[str | None, _reading("A character, or tab, comma, semicolon, pipe or space.")],
    "encoding": Annotated[str | None, _reading("Such as utf-8 or cp1252.")],
    "header": Annotated[
        bool | None, _reading("Whether the first row names the columns.", "--header/--no-header")
    ],
    "quoting": Annotated[bool | None, _reading("Whether quotes enclose fields.", "--quoting/--no-quoting")],
    "sheet": Annotated[str | None, _reading("The sheet of a workbook, by name or by number from 1.")],
    "language": Annotated[
        str | None, _reading("The text's language, such as de or German, or mul for several.")
    ],
}
KNOWN_TO_A_MODEL = ("task", "target", "language")


def reading_flags(*left_out: str) -> Callable[[Command], Command]:
    """Gives a command a flag for each field of `ReadOptions`, which it gets as `options`."""
    names = [name for name in _READING if name not in left_out]

    def with_flags(command: Command) -> Command:
        @wraps(command)
        def called(**given: Any) -> None:
            options = ReadOptions(**{name: given.pop(name) for name in names})
            command(options=options, **given)

        own = [each for each in signature(command).parameters.values() if each.name != "options"]
        flags = [Parameter(n, Parameter.KEYWORD_ONLY, default=None, annotation=_READING[n]) for n in names]
        vars(called)["__signature__"] = Signature([*own, *flags])
        return called

    return with_flags


def split_names(splits: str | None) -> dict[str, str] | None:
    if splits is None:
        return None
    pairs = [pair.partition("=") for pair in splits.split(",")]
    names = {split.strip(): name.strip() for split, _, name in pairs}
    if len(names) < len(pairs) or not all(equals for _, equals, _ in pairs):
        raise WorthitError(
            f"--splits {splits} does not name each split once. Write it like train=train,test=validation."
        )
    return names
