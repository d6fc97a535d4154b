"""Reading all of a study, to find out now what a page would otherwise trip over later."""

from collections.abc import Callable
from pathlib import Path

import pyarrow.parquet as pq

from ..errors import StudyError
from ..scoring import NO_ANSWER
from ..study import FULL, SPLIT_ORDER
from . import layout
from .costs import costs_of
from .files import read_table, reading
from .models import read_model
from .read import Study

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
    fractions = (*manifest.fractions, *(look.fractions if look else ()))
    require(all(0 < fraction <= 1 for fraction in fractions), "a fraction is out of range")
    kinds = (
        [each.cross_validated for each in manifest.rungs],
        [not each.cross_validated for each in manifest.contenders],
    )
    require(all(map(all, kinds)) and (study.has_folds or not look), "its first look does not fit")
    require(manifest.commands, "it has no command")
    require(all(rows.get(split, 0) > 0 for split in SPLIT_ORDER), "a split has no rows")
    for file in study.path.rglob("*.parquet"):
        footer = pq.read_metadata(file)
        size = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
        require(max(size, 8 * footer.num_rows) <= most_bytes, f"{file.name} unpacks to too much")

    require(len(study.content_ids()) == sum(rows.values()), f"{layout.EXAMPLES} has the wrong length")
    require(all(study.task.holds(study.gold(s).values) for s in SPLIT_ORDER), "a label is out of range")
    if study.has_text:
        require(study.all_texts.schema.names == layout.TEXT_SCHEMA.names, f"{layout.TEXTS} has other columns")
        require(len(study.all_texts) == sum(rows.values()), f"{layout.TEXTS} has the wrong length")
    for part in (study, study.view([c for c in manifest.rungs if not c.by_fold], "look" if look else "test")):
        _verify_runs(part, require)
    for contender in (each for each in manifest.rungs if each.by_fold):
        own = study.view([contender], "look")
        require(
            all(study.task.holds(own.predictions(run).values) for run in own.runs),
            "a run's predictions do not fit",
        )
    for file in study.path.rglob(layout.MODEL):
        with reading(file):
            read_model(file)
    for file in filter(Path.exists, (study.path / layout.EXTRA, study.path / layout.UNLABELLED)):
        require(read_table(file).schema.names == layout.ADDED_SCHEMA.names, f"{file.name} has other columns")
    for file in study.path.glob("adapted/*"):
        with reading(file):
            require(read_model(file)[0], f"{file.name} has no card")
    costs_of(study)
    require(
        study.diagnostic is None or "gold" in study.diagnostic.column_names, "its diagnostic has no labels"
    )


def _verify_runs(study: Study, require: Callable[[object, str], None]) -> None:
    """Reading a table of answers or metrics checks its length."""
    folders = {plan: study.run_folder(study.contender(plan[1]), plan[0], plan[2]) for plan in study.planned}
    stored = [plan for plan, folder in folders.items() if folder.is_dir()]
    require(stored == [(r.fraction, r.contender, r.seed) for r in study.runs], "a run is in the wrong folder")
    for run in study.runs:
        require(study.task.holds(study.predictions(run).values), "a run's predictions do not fit")
        metrics = study.stored_metrics(run.fraction)
        if not study.cross_validated:
            require(run.dev_score is not None, "a run has no dev score")
            require(study.task.holds(study.predictions(run, "dev").values), "a run's predictions do not fit")
            require(metrics, "its metrics are missing")
    for contender in set(study.manifest.contenders) - set(study.manifest.trained):
        study.predictions(study.runs_at(contender.key, FULL)[0])
        own, task = study.given(contender.key), study.task
        may_lack_an_answer = task.one_class or (task.per_word and not task.has_spans)
        fits = task.holds(own.values[own.values != NO_ANSWER] if may_lack_an_answer else own.values)
        require(fits, "given predictions do not fit")
