"""Short work that needs torch or spaCy, done in a subprocess while the caller waits."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from ...analysis.decision import Decision, Terms
from ...interpreter import in_fresh_process
from ...paths import require_writable
from ...store.read import Study
from ...training.attach import attach_text
from ...training.progress import Preflight
from ...training.request import RunArguments, Source, build_request


def preflight(arguments: RunArguments) -> Preflight:
    """Checks the data and times a little of the work. Models that are not here yet are downloaded first."""
    require_writable("estimate a study")
    return in_fresh_process(_preflight, arguments.checked())


def attach(study_path: Path, data: str | Path, **reading: Any) -> Path:
    """Puts the text back into a study, and returns its folder. `reading` is the rest of a `Source`."""
    require_writable("attach text")
    return in_fresh_process(_attach, study_path, Source(data, **reading))


def measure(study_path: Path) -> None:
    """Times the study's saved models on this machine."""
    require_writable("measure costs")
    in_fresh_process(_measure, study_path)


def ship(study_path: Path, key: str, terms: Terms) -> tuple[str, bytes]:
    """What was shipped, in a few sentences, and its folder as a zip file."""
    require_writable("ship a model")
    with tempfile.TemporaryDirectory(prefix="worthit-") as scratch:
        folder = Path(scratch, key)
        summary = in_fresh_process(_ship, study_path, folder, key, terms)
        return summary, Path(shutil.make_archive(str(folder), "zip", scratch, key)).read_bytes()


def _ship(study_path: Path, folder: Path, key: str, terms: Terms) -> str:
    from ...shipping.delivery.folder import ship

    return ship(Decision(Study(study_path), terms), folder, key).summary


def _preflight(arguments: RunArguments) -> Preflight:
    request = build_request(arguments)  # first, so that bad data need not wait for torch

    from ...models.nn.device import pick_device
    from ...training.estimate import estimate

    return estimate(request, pick_device(request.arguments.device))


def _attach(study_path: Path, source: Source) -> Path:
    return attach_text(Study(study_path), source)


def _measure(study_path: Path) -> None:
    from ...shipping.serving.footprints import measure_again

    measure_again(Study(study_path))
