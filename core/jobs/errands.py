"""Short work that needs torch or spaCy, done in a subprocess while the caller waits."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter

from ..data.options import ReadOptions
from ..interpreter import ask, python_command
from ..paths import require_writable
from ..training.progress import Preflight
from ..training.request import RunArguments, Source


def preflight(arguments: RunArguments) -> Preflight:
    """Checks the data and times a little of the work. Models that are not here yet are downloaded first."""
    require_writable("estimate a study")
    return TypeAdapter(Preflight).validate_python(_ask("preflight", arguments.checked()))


def attach(
    study_path: Path,
    data: str | Path,
    dev: str | Path | None = None,
    test: str | Path | None = None,
    options: ReadOptions | None = None,
    *,
    config: str | None = None,
    splits: Mapping[str, str] | None = None,
) -> Path:
    """Puts the text back into a study, and returns its folder."""
    require_writable("attach text")
    return Path(str(_ask("attach", (study_path, Source(data, dev, test, options, config, splits)))))


def measure(study_path: Path) -> None:
    """Times the study's saved models on this machine."""
    require_writable("measure costs")
    _ask("measure", study_path)


def _ask(errand: str, question: object) -> object:
    return ask(python_command("jobs.worker", "answer", errand), question)
