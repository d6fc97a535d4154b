"""What every format becomes before any column has a meaning."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...errors import DataError, Finding, Option
from ..names import name_key
from ..options import ReadOptions
from ..wording import counted, listed, places, quoted

SAMPLE_ROWS = 2_000  # guesses look at this many rows, so they cost the same for any file
_SAMPLE_CHARACTERS = 1_000_000
EMPTY = Finding.of(
    "It is empty: there are no rows of data.", "Give a file with a text and a label on each row."
)

ListNames = Mapping[str, Sequence[str]]  # by column, what its integers stand for
Part = Callable[[ReadOptions], "Table"]  # a file, or one of the tables in a file, yet to be read


def opening_lines(lines: list[str], most: int = SAMPLE_ROWS) -> list[str]:
    """The first lines that are not blank, bounded in count and in size."""
    sample: list[str] = []
    room = _SAMPLE_CHARACTERS
    for line in filter(str.strip, lines):
        sample.append(line[:_SAMPLE_CHARACTERS])
        room -= len(line)
        if room <= 0 or len(sample) == most:
            break
    return sample


@dataclass
class Table:
    """Cells exactly as written. Every row has at least `width` cells; only delimited text can have more."""

    rows: list[list[str]]
    numbers: list[int]  # where each row starts in the file; a jump is a blank line
    width: int
    names: list[str] | None = None
    format: str = ""
    unit: str = "line"  # what `numbers` count
    separator: str | None = None
    notes: list[str] = field(default_factory=list)  # how the file was understood
    warnings: list[Finding] = field(default_factory=list)
    annotated: list[int] | None = None  # the only columns that can be the label, where the format tells
    text_lists: Sequence[int] = ()  # the column whose lists became rows, then the others that list texts
    blank: Sequence[int] = ()  # the numbers of the empty rows that a grid had below its header
    sheets: Sequence[str] = ()  # all of its workbook's
    class_names: ListNames = field(default_factory=dict)
    held_out: dict[str, tuple[str, Part]] = field(default_factory=dict)  # the file's dev and test, with names
    left_out: frozenset[int] = frozenset()  # the `numbers` of rows that gave no example
    places: list[tuple[int, int]] = field(default_factory=list)  # where each example starts and ends

    def last_line(self, row: list[str], number: int) -> int:
        return number + ("".join(row).count("\n") if self.format == "csv" else 0)

    def sample(self, column: int) -> list[str]:
        """Trimmed cells from well-formed rows all over the file, which may be sorted by label."""
        rows = self.rows[:: len(self.rows) // SAMPLE_ROWS + 1]
        well_formed = [row for row in rows if len(row) == self.width or not any(row[self.width :])]
        return [row[column].strip() for row in well_formed or rows]

    def name(self, column: int) -> str:
        return (self.names[column] if self.names else "") or f"column {column + 1}"

    def shown(self, column: int) -> str:
        return quoted(self.names[column]) if self.names and self.names[column] else self.name(column)

    def shown_all(self) -> str:
        return listed(map(self.shown, range(self.width)), most=12)

    def named(self, *wanted: str) -> int | None:
        """The column with the first of these names, in any case and punctuation."""
        names = self.names or []
        keys = [name_key(name) for name in names]
        for name in wanted:
            if name in names:
                return names.index(name)
            if name_key(name) and name_key(name) in keys:
                return keys.index(name_key(name))
        return None

    def with_name(self, columns: Iterable[int], wanted: Sequence[str]) -> list[int]:
        """In the order of `wanted`. A nested field such as data.text goes by its last part."""
        keys = {at: name_key(self.name(at).rpartition(".")[2]) for at in columns} if self.names else {}
        return [column for name in wanted for column, key in keys.items() if key == name]

    def chosen(self, choice: str | None, option: str) -> int | None:
        """The column that an option names. A header name wins over a position."""
        if choice is None:
            return None
        column = self.named(choice)
        if column is not None:
            return column
        if choice.isdecimal() and len(choice) < 9 and 1 <= int(choice) <= self.width:
            return int(choice) - 1
        raise DataError(
            f"is not one of its columns: {self.shown_all()}.",
            f"Give one of these, or a number from 1 to {self.width}.",
            what=Option(option, quoted(choice)),
        )

    def warn(self, numbers: list[int], what: str, noun: str = "row") -> None:
        """Reports rows by count and place. `what` has {} where the count goes."""
        if numbers:
            sentence = what.replace("{}", counted(len(numbers), noun), 1)
            self.warnings.append(Finding(f"{sentence} ({places(self.unit, numbers)})."))


class UnlabelledError(DataError):
    """A file has texts but no labels, as the official test files of many benchmarks do."""
