"""Storing the user's files with their study, and bringing a rerun's new columns to it."""

from collections import defaultdict
from pathlib import Path

import pyarrow as pa

from ..corpus import Corpus, Example
from ..errors import DataError
from ..store import layout, write
from ..store.originals import keep_originals
from ..store.outputs import release_outputs
from ..store.read import Study
from ..store.source import source_table
from .request import Request


def keep_source(path: Path, request: Request) -> None:
    """The caller holds the study's lock, and has checked that the request has the study's rows."""
    study, given = Study(path), request.arguments
    release_outputs(given.data, given.dev, given.test)
    stored = [example for split in request.splits.examples.values() for example in split]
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
    # Rows with one text may differ in their other columns, so each goes to a stored row of its own label.
    unused: dict[object, list[Example]] = defaultdict(list)
    for content_id in set(ids):
        for example in reversed(twins[content_id]):
            unused[labelled_id(study, example)].append(example)
    return [unused[row].pop() if unused[row] else twins[row[0]][0] for row in study.labelled_ids()]


def labelled_id(study: Study, example: Example) -> tuple[str, tuple[float, ...]] | None:
    """As in `Study.labelled_ids`. None for a label that the study does not know."""
    try:
        return example.content_id, tuple(study.task.stored(example))
    except (KeyError, ValueError):
        return None
