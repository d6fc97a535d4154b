"""brat's standoff files: each document is a .txt, with its entities in an .ann of the same name."""

import json
import re
from pathlib import Path

from ...errors import DataError
from .. import limits
from ..files.content import folder_contents, read_bytes
from ..files.decoding import decode
from ..options import ReadOptions
from ..tables.table import Table
from ..wording import counted, listed, quoted

_ENTITY = re.compile(r"T\S*\s+(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\s(.*))?")


def is_brat_folder(path: Path) -> bool:
    return any(file.suffix == ".ann" for file in folder_contents(path))


def read_brat(path: Path, options: ReadOptions) -> Table | None:
    """A row a document, of a folder or of one pair of files. None where `path` is neither."""
    if path.is_dir() and is_brat_folder(path):
        files = folder_contents(path)
    elif path.suffix in (".txt", ".ann") and path.with_suffix(".ann").is_file():
        files = [path.with_suffix(".txt"), path.with_suffix(".ann")]
    else:
        return None
    annotated = {file for file in files if file.suffix == ".ann"}
    table = Table(3, ["text", "spans", "document"], "brat", "document", notes=["brat"])
    size = 0
    for number, file in enumerate(sorted(annotated), 1):
        if not file.with_suffix(".txt").is_file():
            raise DataError(f"{file.name} has no text beside it.", f"Add {file.stem}.txt.")
        contents = [read_bytes(each) for each in (file.with_suffix(".txt"), file)]
        limits.refuse_past(size := size + sum(map(len, contents)), limits.MAX_FILE_BYTES, "bytes")
        # brat itself reads and writes nothing but UTF-8.
        text, annotations = (decode(data, options.encoding or "utf-8").text for data in contents)
        entities = [_entity(line, file) for line in annotations.split("\n") if line.startswith("T")]
        if any(len(pieces) > 1 for pieces in entities):
            table.warn_at(number, "Took each piece of a discontinuous entity as an entity in {document}")
        table.add(number, [text, json.dumps([piece for pieces in entities for piece in pieces]), file.stem])
    if bare := [
        file.name for file in files if file.suffix == ".txt" and file.with_suffix(".ann") not in annotated
    ]:
        table.warn(f"Left out {counted(len(bare), 'text')} with no .ann: {listed(bare)}.")
    return table


def _entity(line: str, file: Path) -> list[dict[str, str | None]]:
    if not (match := _ENTITY.fullmatch(line)):
        raise DataError(
            f"{quoted(line)} in {file.name} is not an entity.", "Write it as T1 TYPE START END TEXT."
        )
    pieces = [piece.split() for piece in match[2].split(";")]
    covered = match[3] if len(pieces) == 1 else None
    return [{"start": start, "end": end, "label": match[1], "text": covered} for start, end in pieces]
