"""Rows that are learned from and never tested on: reading their files, and keeping them with the study."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..corpus import Example, digest
from ..data.rows import Rows, read_rows
from ..data.splits.copies import near_copies
from ..data.splits.trial import quick_model
from ..data.wording import counted, listed, quoted
from ..errors import DataError, Option, StudyError, use
from ..models.contenders import has_first_look, is_taught
from ..models.embeddings.inputs import inputs_for
from ..models.embeddings.parser import parser_for
from ..models.embeddings.texts import text_table
from ..scoring import SCORES, Array
from ..store import layout, write
from ..store.outputs import release_outputs
from ..store.read import Study
from ..study import NO_FOLD, AddedFile, Manifest
from ..tasks.base import Task
from .pool import Pool

log = logging.getLogger("worthit")

MOST_UNLABELLED = 20_000  # that a student learns from
_FEWEST_TRIED, _MOST_TRIED = 500, 3000  # of the study's own rows; in all


def unlabelled_file(given: str | Path | None, task: Task) -> AddedFile | None:
    if given is None:
        return None
    rows = _unlabelled_rows(path := Path(given).expanduser().resolve(), task)
    texts = [text.strip() for row in rows for text in row.texts]
    return AddedFile(path=str(path), texts=len(rows), fingerprint=digest(texts))


def extra_file(given: str | Path | None, task: Task) -> AddedFile | None:
    if given is None:
        return None
    if not has_first_look(task):
        raise DataError(f"does not apply to {task.title}.", "Drop it.", what=Option("extra_train"))
    rows = _extra_rows(path := Path(given).expanduser().resolve(), task).labelled
    fingerprint = digest([(row.content_id, task.encode(row)) for row in rows])
    return AddedFile(path=str(path), texts=len(rows), fingerprint=fingerprint)


def fingerprint_of(file: AddedFile | None) -> str | None:
    return file.fingerprint if file else None


def kept_unlabelled(stored: Manifest, wanted: Manifest) -> AddedFile | None:
    """All of a study's adapted and taught models learn from the same texts."""
    has_learned = any(each.adaptation or each.teachers for each in (*stored.contenders, *stored.rungs))
    if has_learned and fingerprint_of(wanted.unlabelled) not in (None, fingerprint_of(stored.unlabelled)):
        cause = "is not the text that this study's models have learned from."
        raise StudyError(cause, "Drop it, or run a new study.", what=Option("unlabelled"))
    return wanted.unlabelled or stored.unlabelled


def unchanged_rows(file: AddedFile, task: Task) -> list[Example]:
    """Of the unlabelled file."""
    _require_unchanged(file, unlabelled_file, task, ", or ", use("unlabelled"))
    return _unlabelled_rows(Path(file.path), task)


def require_teachable(manifest: Manifest) -> None:
    if _teaches(manifest) and manifest.unlabelled is None:
        raise DataError("A taught model learns from unlabelled texts.", use("unlabelled"), ".")
    if manifest.extra and not manifest.look:
        cause = "is for cross-validated models, and this study has none."
        raise DataError(cause, "Drop it, or drop ", Option("embeddings"), ".", what=Option("extra_train"))


def keep_added_rows(study: Study, earlier: Manifest | None) -> None:
    """The caller holds the study's lock. From then on, training needs neither file."""
    manifest, task = study.manifest, study.task
    release_outputs(*(file.path for file in (manifest.extra, manifest.unlabelled) if file))
    if manifest.extra and not (study.path / layout.EXTRA).exists():
        _require_unchanged(manifest.extra, extra_file, task)
        read = _extra_rows(Path(manifest.extra.path), task)
        if read.unknown:
            log.warning(
                "Left out of training: %s with a label that the study lacks.",
                counted(read.unknown, "extra row"),
            )
        table = _table(study, read.labelled, [*map(task.encode, read.labelled)], "extra row")
        write.save_table(study.path / layout.EXTRA, table)
    if manifest.extra and manifest.extra.trial is None:
        write.save_manifest(study.path, manifest.replace(extra=manifest.extra.replace(trial=_trial(study))))
    if earlier and fingerprint_of(earlier.unlabelled) != fingerprint_of(manifest.unlabelled):
        (study.path / layout.UNLABELLED).unlink(missing_ok=True)
    if manifest.unlabelled and _teaches(manifest) and not (study.path / layout.UNLABELLED).exists():
        rows = _as_inputs(study, unchanged_rows(manifest.unlabelled, task))
        blanks = [np.zeros(size) for size in np.diff(task.offsets(rows))]
        write.save_table(study.path / layout.UNLABELLED, _table(study, rows, blanks, "unlabelled text"))


def _teaches(manifest: Manifest) -> bool:
    waiting = manifest.tuning.waiting if manifest.tuning else ()
    return any(map(is_taught, waiting)) or any(each.method == "taught" for each in manifest.rungs)


def _require_unchanged(
    stored: AddedFile, read: Callable[[str, Task], AddedFile | None], task: Task, *or_else: str | Option
) -> None:
    if not (path := Path(stored.path).resolve()).exists():  # an export keeps only its name
        raise DataError(f"The study learns from {path.name} too.", f"Put that at {path}", *or_else, ".")
    if stored.fingerprint != fingerprint_of(read(stored.path, task)):
        raise DataError(f"{stored.path} has changed since the study began.", "Put the earlier file back.")


def _unlabelled_rows(path: Path, task: Task) -> list[Example]:
    """Any labels are ignored. Single texts serve a study of pairs for continued pretraining."""
    try:
        return [*filter(None, read_rows(path, task).inputs)]
    except DataError:
        if task.texts_per_row == 1:
            raise
    return [*filter(None, read_rows(path).inputs)]


def _extra_rows(path: Path, task: Task) -> Rows:
    rows = read_rows(path, task)
    if not rows.labelled:
        spelt = listed(map(quoted, task.dataset.labels), most=3)
        fix = f"Give it the columns of the training file, and spell its labels alike{spelt and f': {spelt}'}."
        raise DataError(f"{path} has no column in which most labels are this study's.", fix)
    return rows


def _as_inputs(study: Study, rows: Sequence[Example]) -> list[Example]:
    """Distinct ones, with their words split as the study's were."""
    if len(rows[0].texts) < study.task.texts_per_row:
        cause = "holds single texts, and a taught model of this study reads pairs."
        raise DataError(cause, "Name its columns text and text_b.", what=Option("unlabelled"))
    if rule := inputs_for(study.task, study.all_texts).word_rule:
        split = (replace(row, tokens=row.tokens or rule.split(row.text)) for row in rows)
        rows = [row for row in split if row.tokens]
    distinct = {row.content_id: row for row in rows}
    return [distinct[each] for each in sorted(distinct)[:MOST_UNLABELLED]]


def _table(
    study: Study, rows: Sequence[Example], gold: Sequence[Sequence[float] | Array], noun: str
) -> pa.Table:
    bare = [replace(row, extra={}) for row in rows]
    texts = text_table(bare, parser_for(study.task))
    folds = _folds_of_copies(study, rows)
    table = pa.Table.from_arrays(
        [*texts.columns, pa.array(map(list, gold)), pa.array(folds)], layout.ADDED_SCHEMA.names
    )
    if dropped := int((folds == NO_FOLD).sum()):
        log.warning("Left out of training: %s nearly the same as a tested row.", counted(dropped, noun))
    return table.cast(layout.ADDED_SCHEMA).filter(pa.array(folds != NO_FOLD))


def _trial(study: Study) -> tuple[float, float]:
    """Out of fold, on the rows of the folds. Of many rows it takes a sample, in their proportion."""
    pool = Pool(study)
    folds, share = pool.folds, _MOST_TRIED / len(pool.basis)
    own = folds.order[: max(_FEWEST_TRIED, int(share * len(folds.order)))]
    added = np.random.default_rng(0).permutation(len(folds.extra))[: max(_MOST_TRIED - len(own), 0)]
    gold, fold_of = pool.gold.take(own), np.append(study.folds.of_row, folds.extra)

    def score(rows: Array) -> float:
        answers = quick_model(study.task, pool.examples(rows), pool.gold.take(rows))(fold_of[rows])
        return round(SCORES[study.dataset.score](gold, answers[: len(gold.values)]), 1)

    return score(own), score(np.append(own, len(folds.rows) + added))


def _folds_of_copies(study: Study, rows: Sequence[Example]) -> Array:
    """For each row, the fold of its near copies in the study: -1 for none, and NO_FOLD where no model may see it."""
    own = study.folds
    family = near_copies([*study.examples(own.rows), *rows])
    lowest, highest = np.full(family.max() + 1, NO_FOLD), np.full(family.max() + 1, -1)
    np.minimum.at(lowest, family[: len(own.rows)], own.of_row)
    np.maximum.at(highest, family[: len(own.rows)], own.of_row)
    return np.where(lowest < highest, NO_FOLD, highest)[family[len(own.rows) :]].astype(np.int8)
