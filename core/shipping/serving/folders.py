"""A model in the form that is shipped: writing its folder, and running that in a fresh process."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...corpus import Example
from ...errors import ModelError
from ...interpreter import cause_of_death
from ...models.contenders import load_model
from ...scoring import Array
from ...store.costs import Footprint
from ...store.models import SavedModel
from ...tasks.base import Task
from ..export.program import Stage, write_program

_ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
Rounds = Sequence[Sequence[Example]]


@dataclass(frozen=True)
class FolderRun:
    answers: list[dict[str, Any]]
    footprint: Footprint


@contextmanager
def scratch_folder(saved: SavedModel, int8: bool) -> Iterator[tuple[Path, Stage]]:
    try:
        with tempfile.TemporaryDirectory(prefix="worthit-") as name:
            stage = Stage(saved, load_model(saved, "cpu").export(Path(name), int8))
            write_program(Path(name), [stage])
            yield Path(name), stage
    except OSError as error:
        raise ModelError(
            f"Cannot write {saved.card.contender.name} under {tempfile.gettempdir()}: {error.strerror or error}.",
            "Free some space there.",
        ) from error


def run_folder(folder: Path, answer: Sequence[Example] = (), time: Rounds = ()) -> FolderRun:
    asked = {"answer": [*map(_as_sent, answer)], "time": [[*map(_as_sent, rows)] for rows in time]}
    ended = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("folder_process.py"), folder / "predict.py"],
        input=json.dumps(asked).encode(),
        env=os.environ | _ONE_CORE,
        capture_output=True,
        check=False,
    )
    if ended.returncode:
        cause = cause_of_death(ended.stderr.decode(errors="replace"))
        raise ModelError(f"The model does not run in the form that is shipped. {cause}")
    found = json.loads(ended.stdout.splitlines()[-1])
    return FolderRun(found.pop("answers"), Footprint(disk_bytes=size_of(folder), **found))


def values_of(task: Task, answers: Sequence[dict[str, Any]]) -> Array:
    """A folder's answers as a study stores them: a value for each item."""
    return np.array([value for answer in answers for value in task.from_shipped(answer)])


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _as_sent(example: Example) -> str | tuple[str, ...]:
    return example.tokens or (example.text if example.text_b is None else example.texts)
