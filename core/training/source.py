"""Storing the user's files with their study, and bringing a rerun's new columns to it."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from ..corpus import Corpus, Example
from ..errors import DataError
from ..store import layout, write
from ..store.originals import keep_originals
from ..store.outputs import release_outputs
from ..store.read import Study
from ..store.source import source_table
from ..study import SPLIT_ORDER
from .request import Request


def keep_source(path: Path, request: Request) -> None:
    """The caller holds the study's lock, and has checked that the request has the study's rows."""
    study, given = Study(path), request.arguments
    release_outputs(given.data, given.dev, given.test)
    stored = (
        [example for split in request.splits.examples.values() for example in split]
        if study.has_folds
        else in_stored_order(study, request.corpus)
    )
    field = layout.TEXT_SCHEMA.field("extra")
    extra = pa.chunked_array([pa.array([list(each.extra.items()) for each in stored], field.type)])
    if not study.all_texts["extra"].cast(field.type).equals(extra):
        texts = study.all_texts.set_column(layout.TEXT_SCHEMA.get_field_index("extra"), field, extra)
        write.save_table(path / layout.TEXTS, texts)
    write.save_table(path / layout.SOURCE, source_table(request.corpus, stored))
    keep_originals(path, request.corpus)


def in_stored_order(study: Study, corpus: Corpus) -> list[Example]:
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
