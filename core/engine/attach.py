"""Putting a dataset's text back into a study that was exported without it."""

import logging
import shutil
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from ..corpus import Corpus, Example
from ..embeddings.parser import Parser
from ..errors import DataError, StudyError
from ..paths import studies_dir
from ..store import job_board, layout, write
from ..store.atomic import staged
from ..store.library import is_bundled
from ..store.manage import require_free
from ..store.read import SPLIT_ORDER, Study
from .request import Source
from .tables import text_table

log = logging.getLogger("worthit")


def attach_text(study: Study, source: Source) -> Path:
    """Returns the study's folder. A bundled study is left as it is, and a copy gets the text."""
    if study.has_text:
        raise StudyError(f"The study {study.path} already has its text, so there is nothing to attach.")
    corpus = source.load()
    examples = _in_stored_order(study, corpus)
    parser = None if study.task.per_word else Parser()
    if parser and parser.name != study.manifest.parser:
        log.warning(
            "The study's metrics come from %s, and its arcs now from %s.", study.manifest.parser, parser.name
        )
    first_test = study.rows("test").start
    texts = text_table([(examples[:first_test], False), (examples[first_test:], True)], parser)
    path = _own_copy(study.path) if is_bundled(study.path) else study.path
    with write.locked(path):
        if study.dataset.redacted:
            restored = {"redacted": False, "reading": corpus.reading, "warnings": corpus.warnings}
            dataset = study.dataset.model_copy(update=restored)
            write.save_manifest(path, study.manifest.model_copy(update={"dataset": dataset}))
        write.save_table(path / layout.TEXTS, texts)
    return path


def _in_stored_order(study: Study, corpus: Corpus) -> list[Example]:
    twins: dict[str, list[Example]] = defaultdict(list)
    for example in corpus.examples:
        twins[example.content_id].append(example)
    ids = study.content_ids()
    if missing := sum(content_id not in twins for content_id in ids):
        raise DataError(
            f"{corpus.name} lacks {missing:,} of the study's {len(ids):,} texts. Give the same files, with any "
            f"dev and test files, read in the same way. The study was made with: {study.manifest.commands[0]}"
        )
    golds = [study.gold(split) for split in SPLIT_ORDER]
    labels = [gold.values[start:end].tolist() for gold in golds for start, end in pairwise(gold.offsets)]
    # Rows with one text may differ in their other columns, so each goes to a stored row of its own label.
    unused: dict[object, list[Example]] = defaultdict(list)
    for content_id in set(ids):
        for example in reversed(twins[content_id]):
            unused[content_id, _encoded(study, example)].append(example)
    return [
        rows.pop() if (rows := unused[content_id, tuple(label)]) else twins[content_id][0]
        for content_id, label in zip(ids, labels, strict=True)
    ]


def _encoded(study: Study, example: Example) -> tuple[float, ...] | None:
    try:
        return tuple(study.task.encode(example))
    except (KeyError, ValueError):  # a label that the study does not know; the stored ones stand
        return None


def _own_copy(bundled: Path) -> Path:
    copy = studies_dir() / f"{bundled.name}-with-text"
    with job_board.board() as jobs:
        require_free(copy, jobs)
    with staged(copy) as folder:
        shutil.copytree(bundled, folder, copy_function=shutil.copyfile)
    return copy
