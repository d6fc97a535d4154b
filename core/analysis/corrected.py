"""A copy of the user's files with their decisions applied. Every other cell stays as it was."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from zipfile import ZIP_DEFLATED, ZipFile

from ..data.tables.cells import flag
from ..store.library import safe_name
from ..store.memo import remembered
from ..store.notes import RowDecision, review_of
from ..store.read import Study
from ..store.source import SourceFile, read_source
from .export import csv_of, inert


def corrected_files(study: Study) -> list[SourceFile]:
    decisions = review_of(study).by_row()
    return [_corrected(file, _source(study), decisions) for file in _source(study)]


def corrected_download(study: Study, for_spreadsheet: bool = False) -> bytes:
    """One table, or a zip of one for each split that was given. A guard against formulas would alter the texts."""
    files = corrected_files(study)
    if len(files) == 1:
        return written(files[0], for_spreadsheet)
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for file in files:
            archive.writestr(f"{file.split}.{ending(file)}", written(file, for_spreadsheet))
    return packed.getvalue()


def download_name(study: Study) -> str:
    files = _source(study)
    return f"{safe_name(study.dataset.name)}-corrected.{ending(files[0]) if len(files) == 1 else 'zip'}"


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


def _corrected(
    file: SourceFile, files: Sequence[SourceFile], decisions: Mapping[int, RowDecision]
) -> SourceFile:
    """`files` are all of the study's, since a row may be given a class that its own file lacks."""
    own = {at: decisions[row] for at, row in enumerate(file.rows) if row in decisions}
    moved = {
        at: each.label
        for at, each in own.items()
        if each.action == "relabel" and each.label != file.labels[at]
    }
    relabel = _with_moved_flags if len(file.label_columns) > 1 else _with_new_labels
    file = relabel(file, [file, *files], moved)
    kept = [at for at in range(len(file.rows)) if at not in own or own[at].action != "drop"]
    return replace(
        file,
        cells=[file.cells[at] for at in kept],
        rows=[file.rows[at] for at in kept],
        labels=[moved.get(at, file.labels[at]) for at in kept],
    )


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
