"""Renaming and deleting the user's own studies, and taking back what was added to one."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

from ..errors import StudyError
from ..paths import extra_studies, is_bundled, require_writable
from ..study import FULL, Manifest
from . import job_board, layout, uploads, write
from .atomic import PARTIAL, staged
from .commands import flags_in, naming
from .feature_owners import forget_features, owner_of
from .files import DAMAGE
from .library import checked_name, is_study, list_studies
from .plan import planned_runs, runs_folder
from .read import Study


def rename_study(path: Path, new_name: str) -> Path:
    require_writable("rename a study")
    path = path.resolve()
    target = path.with_name(checked_name(new_name))
    with _idle(path, "renamed") as jobs:
        if target != path:
            require_free(target, jobs)
            path.rename(target)
            retitle(target / layout.MANIFEST, target.name)
            for job in jobs.values():
                if job.ticket.study == path and (job.folder / job_board.BEFORE).exists():
                    _follow(job, target)
    return target


def _follow(job: job_board.Job, study: Path) -> None:
    """So that a stopped extension can still be resumed or withdrawn."""
    folder = job.folder.with_name(study.name)
    if not (folder.exists() and folder.samefile(job.folder)):
        job_board.remove(folder)
    job.folder.rename(folder)
    write.save_record(folder / job_board.TICKET, job.ticket.replace(study=study))
    retitle(folder / job_board.BEFORE, study.name)


def retitle(file: Path, name: str) -> None:
    """As plain JSON, so that the study keeps its format. A damaged one keeps its title."""
    with suppress(*DAMAGE):
        stored = json.loads(file.read_bytes())
        stored["dataset"]["title"], stored["commands"] = name, naming(stored["commands"], name)
        with staged(file) as scratch:
            scratch.write_text(json.dumps(stored, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def delete_study(path: Path) -> None:
    """With its upload and its cached vectors, unless another study has them too.

    Works on a damaged study too. Files that the user put beside the study's own are kept.
    """
    require_writable("delete a study")
    link, path = path, path.resolve()
    uploaded, owners = uploads.named_in(path / layout.MANIFEST), _owners(path)
    with _idle(path, "deleted"):
        bin_ = path / f"{PARTIAL}{uuid.uuid4().hex[:12]}"
        # The manifest goes first, which needs no free space and ends the study in one step.
        (path / layout.MANIFEST).rename(bin_)
        for name in (bin_.name, *layout.PARTS):
            part = path / name
            shutil.rmtree(part) if part.is_dir() and not part.is_symlink() else part.unlink(missing_ok=True)
        (path / layout.LOCK).unlink(missing_ok=True)
        if not any(path.iterdir()):
            path.rmdir()
        if link.is_symlink():
            link.unlink()
    uploads.forget_failed_starts(uploaded)
    uploads.clear_uploads(uploaded)
    others = (each.path for each in list_studies(extra_studies()) if not each.bundled)
    forget_features(owners[0] if owners else None, {each for other in others for each in _owners(other)})


def _owners(study: Path) -> list[str]:
    """Of its cached vectors: its dataset alone, and with its added rows."""
    with suppress(*DAMAGE):
        manifest = json.loads((study / layout.MANIFEST).read_bytes())
        return [manifest["dataset"]["fingerprint"], owner_of(manifest)]
    return []


def remove_predictions(path: Path, key: str) -> None:
    """Takes a compared model out of the study."""
    require_writable("remove a compared model")
    with write.locked(path):
        manifest = Study(path).manifest
        own = next((each for each in manifest.given if each.key == key), None)
        if own is None:
            raise StudyError(f"{path.name} has no compared model '{key}'. Reload the page.")
        contenders = tuple(each for each in manifest.contenders if each != own)
        commands = tuple(each for each in manifest.commands if flags_in(each).get("name") != own.name)
        write.save_manifest(path, manifest.replace(contenders=contenders, commands=commands))
        layout.given_file(path, key).unlink(missing_ok=True)


def restore_plan(path: Path, earlier: Manifest) -> None:
    """Drops the runs that were planned since `earlier`. Compared models, which have none, stay as they are."""
    with write.locked(path):
        now = (study := Study(path)).manifest
        commands = tuple(
            each for each in now.commands if each in earlier.commands or each.split()[1] != "extend"
        )
        contenders = (*earlier.trained, *now.given)
        write.save_manifest(
            path, earlier.replace(dataset=now.dataset, contenders=contenders, commands=commands)
        )
        planned = {study.run_folder(*each) for each in planned_runs(earlier)}
        # The planner's runs are in no plan, so they stay with their contender and their seed.
        for rung, seed in product(earlier.rungs, earlier.seeds):
            planned |= {*path.glob(f"{runs_folder(rung)}/*-seed{seed}-fold*")}
            planned.add(study.run_folder(rung, FULL, seed))
        if earlier.unlabelled != now.unlabelled:
            (path / layout.UNLABELLED).unlink(missing_ok=True)
        # A later contender of the same key would take them for its own.
        for folder in {*path.glob("runs/*/*"), *path.glob(f"{layout.LOOK}/runs/*/*")} - planned:
            shutil.rmtree(folder)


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
