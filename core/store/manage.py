"""Renaming and deleting the user's own studies."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..errors import StudyError
from ..paths import is_bundled, require_writable
from . import job_board, layout, write
from .atomic import PARTIAL
from .library import checked_name, is_study


def rename_study(path: Path, new_name: str) -> Path:
    require_writable("rename a study")
    path = path.resolve()
    target = path.with_name(checked_name(new_name))
    with _idle(path, "renamed") as jobs:
        if target != path:
            require_free(target, jobs)
            path.rename(target)
    return target


def delete_study(path: Path) -> None:
    """Works on a damaged study too. Files that the user put beside the study's own are kept."""
    require_writable("delete a study")
    link, path = path, path.resolve()
    with _idle(path, "deleted"):
        bin_ = path / f"{PARTIAL}{uuid.uuid4().hex[:12]}"
        # The manifest goes first, which needs no free space and ends the study in one step.
        (path / layout.MANIFEST).rename(bin_)
        for name in (bin_.name, *layout.PARTS):
            part = path / name
            shutil.rmtree(part) if part.is_dir() and not part.is_symlink() else part.unlink(missing_ok=True)
        (path / write.LOCK).unlink(missing_ok=True)
        if not any(path.iterdir()):
            path.rmdir()
        if link.is_symlink():
            link.unlink()


def require_free(target: Path, jobs: Mapping[str, job_board.Job]) -> None:
    """A queued job has no folder yet, but its name is taken."""
    if os.path.lexists(target) or any(j.active and j.ticket.study == target.resolve() for j in jobs.values()):
        raise StudyError(f"The name '{target.name}' is taken in {target.parent}. Choose another name.")


@contextmanager
def _idle(study: Path, changed: str) -> Iterator[dict[str, job_board.Job]]:
    """Refuses a bundled or busy study, and afterwards forgets the jobs that point at it."""
    if is_bundled(study):
        raise StudyError(
            f"{study.name} is bundled with worthit, and cannot be {changed}. Choose one of your own."
        )
    if not is_study(study):
        raise StudyError(f"{study} is not a study, so it was not {changed}. `worthit studies` lists them.")
    with job_board.board() as jobs:
        own = [job for job in jobs.values() if job.ticket.study == study]
        if any(job.active for job in own):
            raise StudyError(f"{study.name} is training, and cannot be {changed}. Wait for it, or cancel it.")
        with write.locked(study):
            pass  # not held, since Windows moves no folder with an open file in it
        try:
            yield jobs
        except OSError as error:
            raise StudyError(
                f"{study} cannot be {changed}: {error.strerror}. Check its permissions."
            ) from error
        for job in own:
            job_board.remove(job.folder)
