"""Reading all of a study, to find out now what a page would otherwise trip over later."""

import numpy as np
import pyarrow.parquet as pq

from ..errors import StudyError
from ..scoring import Array
from ..study import FULL
from ..tasks.base import Task
from . import layout
from .read import SPLIT_ORDER, Study

_MOST_RUNS = 20_000


def verify_study(study: Study, most_bytes: int) -> None:
    """Raises StudyError, or one of read.DAMAGE."""

    def require(holds: object, what: str) -> None:
        if not holds:
            raise StudyError(f"The study {study.path} is damaged: {what}. Restore it from a copy.")

    manifest, rows = study.manifest, study.dataset.rows
    planned = len(manifest.fractions) * len(manifest.trained) * len(manifest.seeds)
    require(0 < planned <= _MOST_RUNS, f"it plans {planned:,} runs")
    require(all(0 < fraction <= 1 for fraction in manifest.fractions), "a fraction is out of range")
    require(manifest.commands, "it has no command")
    require(all(rows.get(split, 0) > 0 for split in SPLIT_ORDER), "a split has no rows")
    for file in study.path.rglob("*.parquet"):
        footer = pq.read_metadata(file)
        size = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
        require(max(size, 8 * footer.num_rows) <= most_bytes, f"{file.name} unpacks to too much")

    require(len(study.content_ids()) == sum(rows.values()), f"{layout.EXAMPLES} has the wrong length")
    items = {split: len(study.gold(split).values) for split in SPLIT_ORDER}
    require(all(_known(study.task, study.gold(s).values) for s in SPLIT_ORDER), "a label is out of range")
    if study.has_text:
        require(study.all_texts.schema.names == layout.TEXT_SCHEMA.names, f"{layout.TEXTS} has other columns")
        require(len(study.all_texts) == sum(rows.values()), f"{layout.TEXTS} has the wrong length")
    stored = [
        (f, key, seed)
        for f, key, seed in study.planned
        if layout.run_folder(study.path, key, f, seed).is_dir()
    ]
    require(stored == [(r.fraction, r.contender, r.seed) for r in study.runs], "a run is in the wrong folder")
    for run in study.runs:
        require(run.dev_score is not None, "a run has no dev score")
        values = study.predictions(run, "dev").values
        require(len(values) == items["dev"] and _known(study.task, values), "a run's predictions do not fit")
        values = study.predictions(run).values
        require(len(values) == items["test"] and _known(study.task, values), "a run's predictions do not fit")
        metrics = study.metric_values(run.fraction).values()
        require(metrics and all(len(each) == items["test"] for each in metrics), "its metrics do not fit")
        folder = layout.run_folder(study.path, run.contender, run.fraction, run.seed)
        if run.fraction == FULL and (folder / layout.MODEL).exists():
            study.weights(run)
    for contender in set(manifest.contenders) - set(manifest.trained):
        values = study.predictions(study.runs_at(contender.key, FULL)[0]).values
        require(len(values) == items["test"] and _known(study.task, values), "given predictions do not fit")
    study.costs()
    require(
        study.diagnostic is None or "gold" in study.diagnostic.column_names, "its diagnostic has no labels"
    )


def _known(task: Task, values: Array) -> bool:
    return task.target == "number" or bool(np.all((values >= 0) & (values < task.outputs)))
