"""Finding studies by name or path."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import StudyError
from ..paths import BUNDLED, studies_dir
from . import layout
from .read import Study

_NAME = re.compile(r"[^\W_]([\w .-]{0,78}[\w-])?")
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # reserved on Windows
_MOST_NAME_BYTES = 200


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
        for folder in [root] if is_study(root) else sorted(filter(is_study, root.glob("[!.]*"))):
            if any(entry.path == folder for entry in entries.values()):
                continue
            name, copy = folder.name, 1
            while name in entries:
                copy += 1
                name = f"{folder.name}~{copy}"
            entries[name] = StudyEntry(name, folder, is_bundled(folder))
    return list(entries.values())


def is_study(folder: Path) -> bool:
    return (folder / layout.MANIFEST).is_file()


def is_bundled(folder: Path) -> bool:
    return folder.resolve().is_relative_to(BUNDLED.resolve())


def require_own(study: Study, change: str) -> None:
    if is_bundled(study.path):
        raise StudyError(
            f"{study.path.name} is bundled with worthit. Export it and import the copy, then {change} that."
        )


def checked_name(name: str) -> str:
    """A study's name becomes a folder's, on any system."""
    if not _NAME.fullmatch(name) or _DEVICE_NAME.match(name) or len(name.encode()) > _MOST_NAME_BYTES:
        raise StudyError(
            f"{name[:100]!r} cannot name a study. Use up to 80 letters, digits, spaces, dots, - and _, "
            "starting with a letter or a digit, such as reviews-2."
        )
    return name


def safe_name(text: str, otherwise: str = "study") -> str:
    """The nearest name that `checked_name` accepts."""
    name = re.sub(r"[^\w-]+", "-", text).strip("-_")[:60].encode()[:_MOST_NAME_BYTES].decode(errors="ignore")
    return f"{otherwise}-{name}" if _DEVICE_NAME.match(name) else name or otherwise


def open_study(name_or_path: str | Path) -> Study:
    path = Path(name_or_path).expanduser()
    if os.path.isfile(path / layout.MANIFEST):  # noqa: PTH113, as pathlib raises on a name that is too long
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
