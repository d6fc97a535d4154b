"""Files that hold several tables: the sheets of a workbook, the keys of a JSON file, the files in a zip."""

from collections.abc import Mapping

from ...errors import Finding
from ..names import name_words, split_named
from ..options import ReadOptions
from ..tables.table import Part, Table
from ..wording import listed, quoted


def read_split_parts(parts: Mapping[str, Part], options: ReadOptions) -> Table | None:
    """Train's table, which leads to the others. None unless the parts are named after splits."""
    # The plainest name wins: train, and not oos_train.
    chosen = {split_named(name): name for name in sorted(parts, key=len, reverse=True)}
    chosen.pop(None, None)
    has_rival = any(split_named(name) and name not in chosen.values() for name in parts)
    if "train" not in chosen or (has_rival and len(name_words(chosen["train"])) > 1):  # train-0 and train-1
        return None
    table = parts[chosen["train"]](options)
    table.held_out = {
        split: (quoted(name), parts[name]) for split, name in chosen.items() if split and split != "train"
    }
    if unused := [quoted(name) for name in parts if name not in chosen.values()]:
        table.warnings.append(
            Finding(f"Read {listed(map(quoted, chosen.values()))}, and not {listed(unused)}.")
        )
    return table
