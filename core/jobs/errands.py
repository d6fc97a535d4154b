"""Short work that needs torch or spaCy, done in a subprocess while the caller waits."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import to_json

from ..data.options import ReadOptions
from ..engine.progress import Preflight
from ..engine.request import RunArguments, Source
from ..errors import DataError, ModelError, StudyError, WorthitError
from ..paths import require_writable
from .interpreter import cause_of_death, worker_command

_ERRORS = {error.__name__: error for error in (DataError, ModelError, StudyError)}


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
    """Puts the text back into a study. Returns its folder, which for a bundled study is a new copy."""
    require_writable("attach text")
    return Path(str(_ask("attach", (study_path, Source(data, dev, test, options, config, splits)))))


def _ask(errand: str, question: object) -> object:
    ended = subprocess.run(
        worker_command("answer", errand), input=to_json(question), capture_output=True, check=False
    )
    try:
        reply = json.loads(ended.stdout.splitlines()[-1])
    except (IndexError, ValueError):
        raise WorthitError(f"{cause_of_death(ended.stderr.decode(errors='replace'))} Try again.") from None
    if "error" in reply:
        raise _ERRORS.get(reply["error"], WorthitError)(reply["message"])
    return reply["answer"]
