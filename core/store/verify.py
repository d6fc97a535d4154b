"""Reading all of a study, to find out now what a page would otherwise trip over later."""

from pathlib import Path

import pyarrow.parquet as pq

from ..errors import StudyError
from ..study import FULL, SPLIT_ORDER
from . import layout
from .costs import costs_of
from .files import read_table, reading
from .models import read_model
from .notes import kept_terms, review_of, saved_slices
from .plan import planned_runs
from .read import Study
from .stored import read_run

_MOST_RUNS = 20_000


def verify_study(study: Study, most_bytes: int) -> None:
    """Raises StudyError, or one of files.DAMAGE."""

    def require(holds: object, what: str) -> None:
        if not holds:
            raise StudyError(f"The study {study.path} is damaged: {what}. Restore it from a copy.")

    manifest, rows = study.manifest, study.dataset.rows
    look = manifest.look
    planned = len(manifest.fractions) * len(manifest.trained) * len(manifest.seeds)
    planned += len(look.fractions) * (len(look.rungs) + len(look.waiting)) if look else 0
    require(0 < planned <= _MOST_RUNS, f"it plans {planned:,} runs")
    require(manifest.commands, "it has no command")
    require(all(rows.get(split, 0) > 0 for split in SPLIT_ORDER), "a split has no rows")
    for file in study.path.rglob("*.parquet"):
        footer = pq.read_metadata(file)
        size = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
        require(max(size, 8 * footer.num_rows) <= most_bytes, f"{file.name} unpacks to too much")

    require(len(study.content_ids()) == sum(rows.values()), f"{layout.EXAMPLES} has the wrong length")
    everyone = (*manifest.contenders, *manifest.rungs)
    are_apart = all(each.cross_validated == (each in manifest.rungs) for each in everyone)
    require(are_apart and (not look or study.folds.present), "its first look does not fit")
    require(all(study.task.holds(study.gold(s).values) for s in SPLIT_ORDER), "a label is out of range")
    if study.has_text:
        require(study.all_texts.schema.names == layout.TEXT_SCHEMA.names, f"{layout.TEXTS} has other columns")
        require(len(study.all_texts) == sum(rows.values()), f"{layout.TEXTS} has the wrong length")
    for each, fraction, seed in planned_runs(manifest):
        if run := read_run(study.run_folder(each, fraction, seed)):
            is_own = run.contender in (each.key, each.family) and (run.fraction, run.seed) == (fraction, seed)
            require(is_own, "a run is in the wrong folder")
    # Reading a table of answers or metrics checks its length.
    for view in (study, *(study.view([each], "look") for each in manifest.rungs)):
        splits = SPLIT_ORDER[2 if view.cross_validated else 1 :]
        for run in view.runs:
            metrics = view.stored_metrics(run.fraction)
            fits = all(study.task.holds(view.predictions(run, split).values) for split in splits)
            require(fits, "a run's predictions do not fit")
            require(view.cross_validated or run.dev_score is not None, "a run has no dev score")
            require(view.cross_validated or metrics, "its metrics are missing")
    for each in manifest.given:
        study.predictions(study.runs_at(each.key, FULL)[0])
        values, task = study.given(each.key).values, study.task
        require(task.holds(values[values != task.unusable_value]), "given predictions do not fit")
    for file in study.path.rglob(layout.MODEL):
        with reading(file):
            read_model(file)
    for file in filter(Path.exists, (study.path / layout.EXTRA, study.path / layout.UNLABELLED)):
        require(read_table(file).schema.names == layout.ADDED_SCHEMA.names, f"{file.name} has other columns")
    for file in study.path.glob("adapted/*"):
        with reading(file):
            require(read_model(file)[0], f"{file.name} has no card")
    for read in (costs_of, kept_terms, review_of, saved_slices):
        read(study)
    if (diagnostic := study.diagnostic) is not None:
        require("gold" in diagnostic.column_names, "its diagnostic has no labels")
