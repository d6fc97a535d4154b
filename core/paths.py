"""Where studies, caches and bundled files live."""

import os
from pathlib import Path

import platformdirs

from .errors import WorthitError

BUNDLED = Path(__file__).parent / "bundled"
EXTRA_STUDIES = "WORTHIT_STUDIES"  # more study folders for the dashboard, separated as in PATH
READ_ONLY = "WORTHIT_READ_ONLY"


def data_dir() -> Path:
    return _home() or platformdirs.user_data_path("worthit")


def extra_studies() -> tuple[Path, ...]:
    return tuple(
        Path(folder).resolve() for folder in os.environ.get(EXTRA_STUDIES, "").split(os.pathsep) if folder
    )


def studies_dir() -> Path:
    return data_dir() / "studies"


def cache_dir() -> Path:
    home = _home()
    return home / "cache" if home else platformdirs.user_cache_path("worthit")


def features_dir() -> Path:
    return cache_dir() / "features"


def is_bundled(folder: Path) -> bool:
    return folder.resolve().is_relative_to(BUNDLED.resolve())


def additions_dir(bundled: Path) -> Path:
    """A bundled study never changes, so what this machine adds to it is kept here."""
    return cache_dir() / "bundled" / bundled.resolve().name


def read_only() -> bool:
    return os.environ.get(READ_ONLY, "").strip().lower() not in ("", "0", "false", "no")


def require_writable(action: str) -> None:
    if read_only():
        raise WorthitError(
            f"Cannot {action}: this worthit is read-only. Start it without --read-only or {READ_ONLY}."
        )


def _home() -> Path | None:
    home = os.environ.get("WORTHIT_HOME")
    return Path(home).expanduser().absolute() if home else None
