"""Where studies, caches and bundled files live."""

import os
from pathlib import Path

import platformdirs

BUNDLED = Path(__file__).parent / "bundled"
EXTRA_STUDIES = "WORTHIT_STUDIES"  # more study folders for the dashboard, separated as in PATH


def studies_dir() -> Path:
    return (_home() or platformdirs.user_data_path("worthit")) / "studies"


def cache_dir() -> Path:
    home = _home()
    return home / "cache" if home else platformdirs.user_cache_path("worthit")


def _home() -> Path | None:
    home = os.environ.get("WORTHIT_HOME")
    return Path(home).expanduser() if home else None
