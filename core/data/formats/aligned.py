"""A folder of line-aligned files, as SNIPS and ATIS come: seq.in, seq.out and label."""

from pathlib import Path

from ...errors import DataError
from ..files.content import plain_or_packed, read_bytes
from ..files.decoding import decode
from ..options import ReadOptions
from ..tables.table import Table
from .records import cell_text


def is_aligned_folder(path: Path) -> bool:
    return plain_or_packed(path / "seq.in") is not None


def is_aligned_file(path: Path) -> bool:
    return path.name.removesuffix(".gz") in ("seq.in", "seq.out", "label") and is_aligned_folder(path.parent)


def read_aligned(folder: Path, options: ReadOptions) -> Table:
    """Intents by default; slots with --task tagging, or where there are no intents."""
    wants_slots = options.task == "tagging" or not plain_or_packed(folder / "label")
    target = "seq.out" if wants_slots else "label"
    texts, answers = (_lines(folder, name, options) for name in ("seq.in", target))
    if len(texts) != len(answers):
        raise DataError(
            f"seq.in has {len(texts):,} lines and {target} has {len(answers):,}. "
            "Give each one line per example."
        )
    table = Table([], list(range(1, len(texts) + 1)), 2, format="aligned", notes=[f"seq.in with {target}"])
    pairs = zip(texts, answers, strict=True)
    if wants_slots:
        table.names = ["tokens", "tags"]
        table.rows = [[cell_text(text.split()), cell_text(tags.split())] for text, tags in pairs]
    else:
        table.names = ["text", "label"]
        table.rows = [[" ".join(text.split()), label] for text, label in pairs]
        if plain_or_packed(folder / "seq.out"):
            table.notes.append("--task tagging reads the slots instead")
    return table


def _lines(folder: Path, name: str, options: ReadOptions) -> list[str]:
    path = plain_or_packed(folder / name)
    if path is None:
        raise DataError(f"It has no file {name}. Put one beside seq.in, with a line per example.")
    return decode(read_bytes(path), options.encoding).text.rstrip("\n").split("\n")
