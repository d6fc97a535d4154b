"""Whether a request is for the study that its folder already holds."""

import logging
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..corpus import Example
from ..data.wording import quoted
from ..errors import DataError, Option, StudyError
from ..models.fitting.presets import preset_named
from ..store import write
from ..store.commands import split_options
from ..store.library import is_study
from ..store.read import Study
from ..study import SPLIT_ORDER, Split
from .added import extra_file, fingerprint_of
from .request import Request
from .source import in_stored_order, labelled_id

log = logging.getLogger("worthit")


def resumed(out: Path, request: Request, device_type: str) -> tuple[Study | None, Request]:
    """Any study that the request resumes, and the request with that study's splits and language."""
    if not is_study(out):
        if write.holds_other_files(out):
            raise StudyError(
                f"{out} exists and is not a study.", "Give ", Option("out"), " a new or empty folder."
            )
        return None, request
    study, arguments = Study(out), request.arguments
    request = with_stored_splits(request, study)
    recipe = preset_named(request.preset(device_type)).recipes[request.head]
    differences = {
        f"the seed {study.manifest.seed}": study.manifest.seed != arguments.seed,
        "other data, other splits or another cap on its rows": study.dataset.fingerprint
        != request.splits.dataset.fingerprint,
        f"the score {study.dataset.score}": arguments.score not in (None, study.dataset.score),
        f"{'other' if study.manifest.extra else 'no'} extra training rows": bool(arguments.extra_train)
        and fingerprint_of(extra_file(arguments.extra_train, study.task))
        != fingerprint_of(study.manifest.extra),
        "another language": bool(arguments.options and arguments.options.language)
        and study.dataset.language != request.corpus.language,
        f"another recipe (preset {study.manifest.preset})": study.manifest.recipe != recipe,
    }
    for what, differs in differences.items():
        if differs:
            resume = f", or resume that one with: worthit extend {shlex.quote(str(out))}"
            raise StudyError(f"{out} holds a study made with {what}.", "Give another ", Option("out"), resume)
    return study, request.described(language=study.dataset.language)


def with_stored_splits(request: Request, study: Study) -> Request:
    """Another version may draw splits in another way. So a study of the same rows, asked for alike, keeps its own."""
    drawn = request.splits.dataset
    if study.dataset.fingerprint == drawn.fingerprint or not _is_asked_alike(request, study):
        return request
    if (examples := _stored_examples(request, study)) is None:
        return request
    if drawn.related and not study.dataset.related:
        advice = "%s keeps its splits, which ignore %s and so flatter its scores. Run a new study."
        log.warning(advice, study.path, quoted(drawn.related.column))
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
