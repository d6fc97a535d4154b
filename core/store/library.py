"""Finding studies by name or path."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import StudyError
from ..paths import BUNDLED, studies_dir
from . import layout
from .read import Study


@dataclass(frozen=True)
class StudyEntry:
    name: str
    path: Path
    bundled: bool


def list_studies(extra: tuple[Path, ...] = ()) -> list[StudyEntry]:
    """Bundled studies, the user's own, then those in or at each `extra` folder. Names are unique."""
    entries: dict[str, StudyEntry] = {}
    for root in (BUNDLED / "studies", studies_dir(), *extra):
        root = root.resolve()
        for folder in [root] if is_study(root) else sorted(filter(is_study, root.glob("*"))):
            if any(entry.path == folder for entry in entries.values()):
                continue
            name, copy = folder.name, 1
            while name in entries:
                copy += 1
                name = f"{folder.name}~{copy}"
            entries[name] = StudyEntry(name, folder, folder.is_relative_to(BUNDLED.resolve()))
    return list(entries.values())


def is_study(folder: Path) -> bool:
    return (folder / layout.MANIFEST).is_file()


def open_study(name_or_path: str | Path) -> Study:
    path = Path(name_or_path).expanduser()
    if is_study(path):
        return Study(path)
    entries = list_studies()
    for entry in entries:
        if entry.name == str(name_or_path):
            return Study(entry.path)
    raise StudyError(
        f"'{name_or_path}' is neither a study folder nor the name of a study. "
        f"Give the folder that `run --out` wrote, or one of: {', '.join(entry.name for entry in entries)}."
    )


def last_change(study: Path) -> int:
    """Moves whenever a run, the manifest or the diagnostic results land, since each is renamed into a folder."""
    return max(path.stat().st_mtime_ns for path in (study, study / layout.MANIFEST, *study.glob("runs/*")))
