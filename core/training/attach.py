"""Putting a dataset's text back into a study that was exported without it."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..corpus import NLI_LABELS, Corpus, Example
from ..data.catalogue.entries import CATALOGUE
from ..data.catalogue.fetch import find_local
from ..data.load import load_corpus
from ..data.options import ReadOptions
from ..errors import DataError, StudyError
from ..models.embeddings.parser import Parser, parser_for
from ..models.embeddings.texts import text_table, with_arcs
from ..paths import is_bundled
from ..store import layout, write
from ..store.commands import read_options
from ..store.originals import keep_originals
from ..store.outputs import release_outputs
from ..store.read import Study
from ..store.source import source_table
from .request import Source
from .source import in_stored_order

log = logging.getLogger("worthit")


def text_is_at_hand(study: Study) -> bool:
    """Whether a bundled study's missing text can be read from WORTHIT_DATA_DIR, with no download."""
    entry = CATALOGUE.get(study.dataset.name)
    if entry is None or study.has_text or not is_bundled(study.path):
        return False
    return any(find_local(edition.paths) for edition in entry.editions)


def attach_text(study: Study, source: Source) -> Path:
    """Returns the study's folder. A bundled study is left as it is, and its text goes to the cache."""
    if study.has_text:
        raise StudyError(f"The study {study.path} already has its text, so there is nothing to attach.")
    corpus, examples = _read(study, source)
    release_outputs(source.data, source.dev, source.test)
    new_parser = partial(Parser, study.dataset.language)
    parser = parser_for(study.task)
    if parser and parser.name != study.manifest.parser:
        log.warning(
            "The study's metrics come from %s, and its arcs now from %s.", study.manifest.parser, parser.name
        )
    texts, scored = (
        text_table(examples, parser),
        study.folds.rows if study.manifest.look else study.rows("test"),
    )
    if parser:
        texts = with_arcs(texts, scored, new_parser) or texts
    if is_bundled(study.path):
        _attach_diagnostic(study)
        write.save_table(study.additions / layout.SOURCE, source_table(corpus, examples))
        write.save_table(study.additions / layout.TEXTS, texts)
        return study.path
    with write.locked(study.path):
        if study.dataset.redacted:
            restored = {"redacted": False, "reading": corpus.reading, "warnings": corpus.warnings}
            restored["findings"] = corpus.findings
            if study.dataset.giveaways:
                restored["giveaways"] = study.task.giveaways(examples)
            dataset = study.dataset.model_copy(update=restored)
            write.save_manifest(study.path, study.manifest.replace(dataset=dataset))
        write.save_table(study.path / layout.SOURCE, source_table(corpus, examples))
        keep_originals(study.path, corpus)
        write.save_table(study.path / layout.TEXTS, texts)
    return study.path


def _read(study: Study, source: Source) -> tuple[Corpus, list[Example]]:
    """As the study's data was read, unless the user says otherwise or has since saved it another way."""
    if source.options in (None, ReadOptions()):
        with suppress(DataError):
            corpus = replace(source, options=read_options(study.manifest)).load()
            return corpus, in_stored_order(study, corpus)
    corpus = source.load()
    return corpus, in_stored_order(study, corpus)


def _attach_diagnostic(study: Study) -> None:
    table = study.diagnostic
    if table is None or "text" in table.column_names:
        return
    pairs = load_corpus("diagnostic").examples
    if [pair.label for pair in pairs] != [NLI_LABELS[gold] for gold in table["gold"].to_pylist()]:
        raise DataError(
            "The GLUE diagnostic set here is not the study's. Use the file that the catalogue names."
        )
    table = table.append_column("text", [[pair.text for pair in pairs]])
    table = table.append_column("text_b", [[pair.text_b for pair in pairs]])
    write.save_table(study.additions / layout.DIAGNOSTIC, table)
