"""The user's data with their decisions applied: the files that went in, or a table of their cells."""

import io
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from zipfile import ZIP_DEFLATED, ZipFile

from ..data.assemble import read_corpus
from ..data.tables.cells import flag
from ..data.write_back import Cell, Changes, Relabel, example_positions, rewritten
from ..errors import DataError, Option
from ..store.commands import read_options
from ..store.library import safe_name
from ..store.memo import remembered
from ..store.notes import RowDecision, review_of
from ..store.originals import originals
from ..store.read import Study
from ..store.source import SourceFile, read_source, source_files
from .export import csv_of, inert

log = logging.getLogger("worthit")
TABLE_LACKS = (
    "A CSV has the rows and columns as they were read, all as text. It lacks the file's own layout and types, other "
    "sheets, the names of numbered classes and tasks without an annotation. Of tagged text it has only tokens and tags."
)
Decisions = Mapping[int, RowDecision]  # by row
Files = dict[str, tuple[str, bytes]]  # by split: a name, and the content


def corrected_files(study: Study) -> list[SourceFile]:
    decisions = review_of(study).by_row()
    return [_corrected(file, _source(study), decisions) for file in _source(study)]


def corrected_data(study: Study, name: str) -> bytes:
    """In the format that the name's ending says."""
    wanted, own, table = (
        PurePath(each).suffix.lower() for each in (name, own_name(study), table_name(study))
    )
    is_own = bool(originals(study.path)) and wanted == own
    if is_own and (files := corrected_originals(study)):
        return _packed([*files.values()])
    if wanted == table == ".zip":
        if is_own:
            log.warning("The decisions could not be written into the files as they came. %s", TABLE_LACKS)
        return corrected_table(study)
    if wanted in (".csv", ".tsv") and table != ".zip":
        (file,) = corrected_files(study)
        return written(file if wanted == table else replace(file, separator="," if table == ".tsv" else "\t"))
    fix = f"Name it like {table_name(study)}. {TABLE_LACKS}"
    if not is_own and download_name(study) != table_name(study):
        fix = f"Name it like {own_name(study)} for the format that went in, or like {table_name(study)}. {TABLE_LACKS}"
    cause = "cannot be written with these decisions." if is_own else "has an ending that cannot be written."
    raise DataError(cause, fix, what=Option("corrected", name))


def corrected_originals(study: Study, decisions: Decisions | None = None) -> Files | None:
    """None where the study has no copy of its files, or their format cannot take the decisions."""
    decisions = review_of(study).by_row() if decisions is None else decisions
    options, files = read_options(study.manifest), _source(study)
    with suppress(DataError):
        corpus = read_corpus("", paths, options) if (paths := originals(study.path)) else None
        # Another release may read them otherwise.
        if corpus and [each.cells for each in source_files(corpus, ())] == [each.cells for each in files]:
            changes = {
                file.split: _changes(file, files, decisions, example_positions(corpus, file.split))
                for file in files
            }
            return rewritten(corpus, options, changes)
    return None


def corrected_table(study: Study, for_spreadsheet: bool = False) -> bytes:
    """One, or a zip of one for each split that was given. A guard against formulas would alter the texts."""
    files = corrected_files(study)
    return _packed([(f"{file.split}.{ending(file)}", written(file, for_spreadsheet)) for file in files])


def own_name(study: Study) -> str:
    files = [*originals(study.path).values()]
    return f"{safe_name(study.dataset.name)}-corrected{files[0].suffix if len(files) == 1 else '.zip'}"


def table_name(study: Study) -> str:
    files = _source(study)
    return f"{safe_name(study.dataset.name)}-corrected.{ending(files[0]) if len(files) == 1 else 'zip'}"


@remembered
def download_name(study: Study) -> str:
    """In the format that went in, if a row can be dropped from that."""
    is_writable = corrected_originals(study, {0: RowDecision(action="drop", rows=(0,))})
    return own_name(study) if is_writable else table_name(study)


def _packed(files: Sequence[tuple[str, bytes]]) -> bytes:
    if len(files) == 1:
        return files[0][1]
    packed, are_distinct = io.BytesIO(), len(dict(files)) == len(files)
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for number, (name, content) in enumerate(files, 1):
            archive.writestr(name if are_distinct else f"{number}/{name}", content)
    return packed.getvalue()


@remembered
def has_formulas(study: Study) -> bool:
    rows = (row for file in _source(study) for row in (file.header, *file.cells))
    return any(inert(cell) is not cell for row in rows for cell in row)


@remembered
def _source(study: Study) -> list[SourceFile]:
    return read_source(study)


def ending(file: SourceFile) -> str:
    return "tsv" if file.separator == "\t" else "csv"


def written(file: SourceFile, for_spreadsheet: bool = False) -> bytes:
    rows = [file.header, *file.cells]
    return csv_of((map(inert, row) for row in rows) if for_spreadsheet else rows, file.separator)


def _corrected(file: SourceFile, files: Sequence[SourceFile], decisions: Decisions) -> SourceFile:
    dropped = _dropped(file, decisions)
    file = _relabelled(file, files, decisions)
    kept = [at for at in range(len(file.rows)) if at not in dropped]
    return replace(
        file,
        cells=[file.cells[at] for at in kept],
        rows=[file.rows[at] for at in kept],
        labels=[file.labels[at] for at in kept],
    )


def _changes(
    file: SourceFile, files: Sequence[SourceFile], decisions: Decisions, positions: Sequence[int]
) -> Changes:
    after, changes = _relabelled(file, files, decisions), dict[int, Relabel | None]()
    for at in (at for at, label in enumerate(after.labels) if label != file.labels[at]):
        cells = map(Cell, range(len(file.header)), file.header, file.cells[at], after.cells[at])
        changes[positions[at]] = Relabel(after.labels[at], [each for each in cells if each.old != each.new])
    return changes | {positions[at]: None for at in _dropped(file, decisions)}


def _dropped(file: SourceFile, decisions: Decisions) -> set[int]:
    return {at for at, row in enumerate(file.rows) if row in decisions and decisions[row].action == "drop"}


def _relabelled(file: SourceFile, files: Sequence[SourceFile], decisions: Decisions) -> SourceFile:
    """`files` are all of the study's, since a row may be given a class that its own file lacks."""
    moved = {
        at: each.label
        for at, each in enumerate(map(decisions.get, file.rows))
        if each and each.action == "relabel" and each.label != file.labels[at]
    }
    relabel = _with_moved_flags if len(file.label_columns) > 1 else _with_new_labels
    labels = [moved.get(at, label) for at, label in enumerate(file.labels)]
    return replace(relabel(file, [file, *files], moved), labels=labels)


def _with_new_labels(file: SourceFile, files: Sequence[SourceFile], moved: Mapping[int, str]) -> SourceFile:
    """Each is spelt as in the first file that has it, which may be by a code."""
    (column,), cells = file.label_columns, list(map(list, file.cells))
    decimal_comma = any(
        label and "," in row[column] and "," not in label
        for row, label in zip(cells, file.labels, strict=True)
    )
    spellings: dict[str, str] = {}
    for each in (each for each in files if len(each.label_columns) == 1):
        counts = Counter(zip(each.labels, (row[each.label_columns[0]] for row in each.cells), strict=True))
        spellings = dict(pair for pair, _ in reversed(counts.most_common())) | spellings
    for at, label in moved.items():
        cells[at][column] = spellings.get(label, label.replace(".", ",") if decimal_comma else label)
    return replace(file, cells=cells)


def _with_moved_flags(file: SourceFile, files: Sequence[SourceFile], moved: Mapping[int, str]) -> SourceFile:
    """Where each class has a column. A row's 1 changes places with a 0, however the file spells them."""
    header, columns, cells = list(file.header), list(file.label_columns), list(map(list, file.cells))
    names = {label: next(_columns_of(label, files), label) for label in set(moved.values())}
    for at, label in moved.items():
        row = cells[at]
        if names[label] not in (header[column] for column in columns):
            off = next(row[column] for column in columns if not flag(row[column]))
            columns.append(len(header))
            header.append(names[label])
            for each in cells:
                each.append(off)
        old = next(column for column in columns if flag(row[column]))
        new = next(column for column in columns if header[column] == names[label])
        row[old], row[new] = row[new], row[old]
    return replace(file, header=header, label_columns=columns, cells=cells)


def _columns_of(label: str, files: Sequence[SourceFile]) -> Iterator[str]:
    """The name of the class's column, in each file with a row of it."""
    for file in files:
        if len(file.label_columns) > 1 and label in file.labels:
            row = file.cells[file.labels.index(label)]
            yield next(file.header[column] for column in file.label_columns if flag(row[column]))
