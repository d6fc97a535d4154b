"""A study that is resumed keeps its splits, which an earlier release may have drawn in another way."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..corpus import Example
from ..data.wording import quoted
from ..errors import DataError
from ..store.commands import split_options
from ..store.library import is_study
from ..store.read import Study
from ..study import SPLIT_ORDER, Split
from .request import Request
from .source import in_stored_order, labelled_id

log = logging.getLogger("worthit")


def with_stored_splits(request: Request, out: Path) -> Request:
    """Unchanged, unless `out` holds a study of the same rows that was asked for in the same way."""
    if not is_study(out):
        return request
    study, drawn = Study(out), request.splits.dataset
    if study.dataset.fingerprint == drawn.fingerprint or not _is_asked_alike(request, study):
        return request
    if (examples := _stored_examples(request, study)) is None:
        return request
    if drawn.related and not study.dataset.related:
        advice = "%s keeps its splits, which ignore %s and so flatter its scores. Run a new study."
        log.warning(advice, out, quoted(drawn.related.column))
    return replace(request, splits=replace(request.splits, dataset=study.dataset, examples=examples))


def _is_asked_alike(request: Request, study: Study) -> bool:
    arguments, stored, drawn = request.arguments, study.dataset, request.splits.dataset
    whole_train = stored.capped_from or stored.rows["train"]
    named = {name: column for name in ("group_by", "time_by") if (column := getattr(arguments, name))}
    if named:
        is_split_alike = named == split_options(study.manifest) and _has_its_columns(request, study)
    elif stored.related:
        is_split_alike = arguments.auto_split
    else:
        is_split_alike = split_options(study.manifest) in ({}, {"auto_split": arguments.auto_split})
    return (
        is_split_alike
        and stored.carved == drawn.carved
        and stored.rows["train"] == min(arguments.max_train or whole_train, whole_train)
        and whole_train + stored.rows["dev"] + stored.rows["test"] == len(request.corpus.examples)
    )


def _has_its_columns(request: Request, study: Study) -> bool:
    """With other groups or dates, the stored splits would no longer keep them apart."""
    given = {(each.content_id, frozenset(each.extra.items())) for each in request.corpus.examples}
    return given.issuperset(
        zip(study.content_ids(), map(frozenset, study.all_texts["extra"].to_pylist()), strict=True)
    )


def _stored_examples(request: Request, study: Study) -> dict[Split, Sequence[Example]] | None:
    """The request's rows in the study's splits, or None where a text or a label differs."""
    try:
        rows = in_stored_order(study, request.corpus)
    except DataError:
        return None
    examples: dict[Split, Sequence[Example]] = {
        split: [rows[row] for row in study.span(split)] for split in SPLIT_ORDER
    }
    for split in ("dev", "test"):
        if split not in study.dataset.carved:
            examples[split] = request.splits.examples[split]
    found = [labelled_id(study, example) for own in examples.values() for example in own]
    return examples if found == study.labelled_ids() else None
