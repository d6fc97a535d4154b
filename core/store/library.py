"""Finding studies by name or path."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from ..errors import StudyError
from ..paths import BUNDLED, additions_dir, is_bundled, studies_dir
from . import layout
from .read import Study

_NAME = re.compile(r"[^\W_]([\w .-]{0,78}[\w-])?")
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # reserved on Windows
_MOST_NAME_BYTES = 200
StudyRef = str | os.PathLike[str] | Study  # its name, its folder, its `Report`, or itself
SHOWCASE = "banking77"  # the reference study that a new user meets first


@dataclass(frozen=True)
class StudyEntry:
    name: str
    path: Path
    bundled: bool


def list_studies(extra: tuple[Path, ...] = ()) -> list[StudyEntry]:
    """Bundled studies, the user's own, then those in or at each `extra` folder. Names are unique.

    A bundled study gives way, so that one added by a later release never takes the name of a user's.
    """
    roots = {root: is_bundled(root) for root in (BUNDLED / "studies", studies_dir(), *extra)}
    bundled = {folder: shipped for root, shipped in roots.items() for folder in _studies_in(root, shipped)}
    names: dict[Path, str] = {}
    for folder in sorted(bundled, key=bundled.__getitem__):
        others = (f"{folder.name}~{copy}" for copy in count(2))
        wanted = chain([folder.name], [f"{folder.name}~bundled"] * bundled[folder], others)
        names[folder] = next(name for name in wanted if name not in names.values())
    return [StudyEntry(names[folder], folder, bundled[folder]) for folder in bundled]


def opening_study(entries: Sequence[StudyEntry], extra: tuple[Path, ...]) -> str:
    """The first that the dashboard was started with, else the user's latest, else real data before a sample."""
    own = [entry for entry in entries if not entry.bundled and any(entry.path.glob(f"**/{layout.RUN}"))]
    candidates = chain(
        (entry for entry in entries if entry.path in extra),
        sorted(own, key=lambda entry: -(entry.path / layout.MANIFEST).stat().st_mtime),
        (entry for entry in entries if entry.bundled and entry.path.name == SHOWCASE),
        entries,
    )
    return next(candidates).name


def bundled_name(folder_name: str) -> str:
    """What a bundled study is called on this machine."""
    return f"{folder_name}~bundled" if is_study(studies_dir() / folder_name) else folder_name


def _studies_in(root: Path, bundled: bool) -> list[Path]:
    root = root.resolve()
    if is_study(root):
        return [root]
    found = sorted(filter(is_study, root.glob("[!.]*")))
    # The samples lead, as only they come with their text and models.
    return sorted(found, key=lambda folder: bundled and not (folder / layout.TEXTS).exists())


def is_study(folder: Path) -> bool:
    return (folder / layout.MANIFEST).is_file()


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


def usable_name(text: str) -> str:
    """The text itself, where it can name a study."""
    try:
        return checked_name(text)
    except StudyError:
        return safe_name(text)


def open_study(name_or_path: StudyRef) -> Study:
    if isinstance(name_or_path, Study):  # which keeps what has been worked out of it
        return name_or_path
    path = Path(name_or_path).expanduser()
    if os.path.isfile(path / layout.MANIFEST):  # noqa: PTH113, as pathlib raises on a name that is too long
        return Study(path)
    entries = list_studies()
    for entry in entries:
        if entry.name == str(name_or_path):
            return Study(entry.path)
    entries.sort(key=lambda entry: (entry.name != path.stem, entry.bundled))  # a data file names its study
    raise StudyError(
        f"'{name_or_path}' is neither a study folder nor the name of a study. "
        f"Give the folder that `run --out` wrote, or one of: {', '.join(entry.name for entry in entries)}."
    )


def last_change(study: Path) -> int:
    """Changes whenever a run, the manifest, the text or the diagnostic lands, since each is renamed into a folder."""
    added = additions_dir(study).glob("*") if is_bundled(study) else ()
    folders = chain.from_iterable(map(study.glob, ("runs/*", "look", "look/runs/*")))
    return hash(tuple(path.stat().st_mtime_ns for path in (study, study / layout.MANIFEST, *folders, *added)))
