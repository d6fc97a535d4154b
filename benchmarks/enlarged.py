"""A study with as many test rows as a benchmark needs: a real study's, drawn again and again."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from core.store import layout, write
from core.store.read import Study


def enlarge(study: Study, test_rows: int, target: Path) -> Path:
    """For a study with one label per row."""
    rows = study.dataset.rows
    drawn = np.random.default_rng(0).integers(rows["test"], size=test_rows)

    def copy(file: Path, name: Path | str) -> None:
        """Every table ends with the test rows."""
        table = pq.read_table(file)
        before = len(table) - rows["test"]
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        table = table.take(np.concatenate([np.arange(before), before + drawn]))
        # A dictionary would make repeated texts quicker to read than distinct ones.
        shared = ["words.list.element", "split", "predicted"]
        pq.write_table(
            table, target / name, compression="zstd", use_dictionary=shared, write_page_checksum=True
        )

    copy(study.file(layout.TEXTS), layout.TEXTS)
    for file in study.path.rglob("*.parquet"):
        copy(file, file.relative_to(study.path))
    for file in study.path.rglob("*.json"):
        (target / file.relative_to(study.path)).write_bytes(file.read_bytes())
    dataset = study.dataset.model_copy(update={"rows": {**rows, "test": test_rows}})
    write.save_manifest(target, study.manifest.model_copy(update={"dataset": dataset}))
    return target
