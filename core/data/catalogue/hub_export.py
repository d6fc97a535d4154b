"""Saving a Hub dataset as one Parquet file a split.

It runs in a fresh process, because `datasets` reads its settings once on import, and may load torch.
"""

import os
from itertools import accumulate
from pathlib import Path
from typing import Any

from ...downloads import DownloadError, retried
from ...errors import DataError
from .. import limits

_MEDIA = ("Audio", "Image", "Video", "Pdf", "Nifti")
_SETTINGS = {
    "HF_HUB_ETAG_TIMEOUT": "10",
    "HF_HUB_DOWNLOAD_TIMEOUT": "30",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def export(name: str, revision: str, config: str, folder: Path, most_bytes: int) -> dict[str, Any]:
    """The `config` and its `splits`, or only the `configs` to choose from."""
    os.environ.update(_SETTINGS)
    os.chdir(folder)  # where no local folder has the dataset's name
    try:
        return retried(lambda: _export(name, revision, config, folder, most_bytes))
    except DownloadError as error:
        problem = f"The Hub {error}."
    except DataError as error:
        problem = error.finding.cause
    except Exception as error:  # `datasets` has no common base for what a repository can do wrong
        problem = f"It cannot be loaded ({' '.join(str(error.__cause__ or error).split())[:300]})."
    raise DataError(f"{name}: {problem}", "Save the rows you need as a file, and give its path.")


def _export(name: str, revision: str, config: str, folder: Path, most_bytes: int) -> dict[str, Any]:
    import datasets
    from fsspec.core import url_to_fs

    datasets.disable_progress_bars()
    datasets.config.USE_PARQUET_EXPORT = False  # asks a second host, for figures that the files give
    where = {"revision": revision, "cache_dir": str(folder / "work")}
    try:
        builder = datasets.load_dataset_builder(name, config or None, **where)
    except ValueError:
        configs = datasets.get_dataset_config_names(name, revision=revision)
        if config in configs or (not config and len(configs) < 2):
            raise
        return {"configs": configs}
    # Known before any download. The card's own figure may be missing or out of date.
    files = (url_to_fs(file) for files in (builder.config.data_files or {}).values() for file in files)
    for total in accumulate(system.size(path) or 0 for system, path in files):
        limits.refuse_past(total, most_bytes, "bytes")
    builder.download_and_prepare(verification_mode="no_checks")
    splits = builder.as_dataset()
    for split, rows in splits.items():
        _with_class_names(rows).to_parquet(folder / f"{split}.parquet")
    labels = {split: rows.data["label"] for split, rows in splits.items() if "label" in rows.features}
    withheld = [split for split in labels if all(label.as_py() == -1 for label in labels[split])]
    configs = list(builder.builder_configs)
    return {"config": builder.config.name, "configs": configs, "splits": list(splits), "withheld": withheld}


def _with_class_names(rows: Any) -> Any:
    """Drops media too. Lists of tags keep their numbers, which the Parquet reader names."""
    import datasets

    for column, feature in list(rows.features.items()):
        if type(feature).__name__ in _MEDIA:
            rows = rows.remove_columns(column)
        elif isinstance(feature, datasets.ClassLabel):
            names = dict(enumerate(feature.names))  # so that -1, a withheld label, has none
            cells = [names.get(code, "") for code in rows.data.column(column).to_pylist()]
            order = rows.column_names
            rows = rows.remove_columns(column).add_column(column, cells).select_columns(order)
    return rows
