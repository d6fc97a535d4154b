"""A copy of the user's files with their decisions applied. Every other cell stays as it was."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from zipfile import ZIP_DEFLATED, ZipFile

from ..store.library import safe_name
from ..store.memo import remembered
from ..store.notes import RowDecision, review_of
from ..store.read import Study
from ..store.source import SourceFile, read_source
from .export import csv_of, inert


def corrected_files(study: Study) -> list[SourceFile]:
    decisions = review_of(study).by_row()
    return [_corrected(file, decisions) for file in _source(study)]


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


def _corrected(file: SourceFile, decisions: Mapping[int, RowDecision]) -> SourceFile:
    spellings: dict[str, Counter[tuple[str, ...]]] = {}
    for cells, label in zip(file.cells, file.labels, strict=True):
        spellings.setdefault(label, Counter())[tuple(cells[at] for at in file.label_columns)] += 1
    decimal_comma = any(
        "," in cells[0] and "," not in label for label, own in spellings.items() if label for cells in own
    )

    def spelt(label: str) -> tuple[str, ...]:
        """As the file most often does, which may be by a code, or by a 1 in a column of its own."""
        if label in spellings:
            return spellings[label].most_common(1)[0][0]
        return (label.replace(".", ",") if decimal_comma else label,)

    def kept() -> Iterator[tuple[list[str], int, str]]:
        for cells, row, label in zip(file.cells, file.rows, file.labels, strict=True):
            decision = decisions.get(row)
            if decision and decision.action == "relabel" and decision.label != label:
                new = dict(zip(file.label_columns, spelt(decision.label), strict=False))
                yield [new.get(at, cell) for at, cell in enumerate(cells)], row, decision.label
            elif not decision or decision.action != "drop":
                yield list(cells), row, label

    left = list(kept())
    return replace(
        file,
        cells=[each[0] for each in left],
        rows=[each[1] for each in left],
        labels=[each[2] for each in left],
    )
