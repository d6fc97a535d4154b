"""What every format becomes before any column has a meaning."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

from ...corpus import Example
from ...errors import DataError, Finding, Option, use
from .. import limits
from ..names import name_key, name_words, split_named
from ..options import ReadOptions
from ..wording import counted, listed, places, quoted
from .labels import label_key

SAMPLE_ROWS = 2_000  # guesses look at this many rows, so they cost the same for any file
_SAMPLE_CHARACTERS = 1_000_000
_NOUN = re.compile(r"\{([a-z ]+)\}")
TEXTLESS = "Left out {row} without text"
EMPTY = Finding.of(
    "It is empty: there are no rows of data.", "Give a file with a text and a label on each row."
)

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

    width: int = 0
    names: list[str] | None = None
    format: str = ""
    unit: str = "line"  # what `numbers` count
    rows: list[list[str]] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)  # where each row starts; a jump is a blank line
    last_lines: Mapping[int, int] = field(default_factory=dict)  # of the rows that take several
    separator: str | None = None
    notes: list[str] = field(default_factory=list)  # how the file was understood
    remarks: dict[Finding, list[int]] = field(default_factory=dict)  # warnings, with the rows they are about
    annotated: list[int] | None = None  # the only columns that can be the label, where the format tells
    maybe_uploaded: Sequence[int] = ()  # those of them that the format does not tell from other data
    text_lists: Sequence[int] = ()  # the column whose lists became rows, then the others that list texts
    blank: Sequence[int] = ()  # the numbers of the empty rows that a grid had below its header
    sheets: Sequence[str] = ()  # all of its workbook's
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column, what its numbers mean
    held_out: dict[str, tuple[str, Part]] = field(default_factory=dict)  # the file's dev and test, with names
    places: list[tuple[int, int]] = field(default_factory=list)  # where each example starts and ends

    @property
    def columns(self) -> range:
        return range(self.width)

    @property
    def possible_labels(self) -> Sequence[int]:
        return self.columns if self.annotated is None else self.annotated

    def numbered(self) -> Iterator[tuple[int, list[str]]]:
        return zip(self.numbers, self.rows, strict=True)

    def add(self, number: int, row: list[str]) -> None:
        self.numbers.append(number)
        self.rows.append(row)

    def keep(self, positions: Sequence[int]) -> None:
        self.rows, self.numbers = [self.rows[at] for at in positions], [self.numbers[at] for at in positions]

    def leave_out(self, is_unwanted: Callable[[list[str]], bool], what: str) -> None:
        self.warn_where(is_unwanted, what)
        self.keep([at for at, row in enumerate(self.rows) if not is_unwanted(row)])

    def place(self, number: int) -> str:
        return f"{self.unit} {number}"

    def placed(self, example: Example, number: int, last: int = 0) -> Example:
        """Notes where the next example stands: in one row, or from there to the row numbered `last`."""
        if len(example.text) + len(example.text_b or "") > limits.MAX_TEXT_CHARACTERS:
            limits.refuse_long_text(max(example.texts, key=len), self.place(number))
        self.places.append((number, last or self.last_lines.get(number, number)))
        return example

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
        return listed(map(self.shown, self.columns), most=12)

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

    def with_name(self, columns: Iterable[int], wanted: Iterable[str]) -> list[int]:
        """In the order of `wanted`. A nested field such as data.text goes by its last part."""
        keys = {at: name_key(self.name(at).rpartition(".")[2]) for at in columns} if self.names else {}
        return [column for name in wanted for column, key in keys.items() if key == name]

    def chosen(self, choice: str | None, option: str) -> int | None:
        """The column that an option names. A header name wins over a position."""
        if choice is None:
            return None
        if (column := self.named(choice)) is not None:
            return column
        if choice.isdecimal() and len(choice) < 9 and 1 <= int(choice) <= self.width:
            return int(choice) - 1
        raise DataError(
            f"is not one of its columns: {self.shown_all()}.",
            f"Give one of these, or a number from 1 to {self.width}.",
            what=Option(option, quoted(choice)),
        )

    def extras(self, *used: int | None) -> Callable[[list[str]], dict[str, str]]:
        """Gives a row's cells in the other columns that have a name or a value, each by a name of its own."""
        others: dict[str, int] = {}
        for at in self.columns:
            if at not in used and ((self.names and self.names[at]) or any(row[at] for row in self.rows)):
                others[f"{self.name(at)} ({at + 1})" if self.name(at) in others else self.name(at)] = at
        return lambda row: {name: row[at] for name, at in others.items()} if others else {}

    def names_of_numbers(self, column: int) -> dict[str, str]:
        return {str(code): name for code, name in enumerate(self.class_names.get(self.name(column), ()))}

    def with_class_names(self, column: int, examples: list[Example]) -> list[Example]:
        known = self.names_of_numbers(column)
        if not known:
            return examples
        return [replace(row, label=known.get(label_key(row.label), row.label)) for row in examples]

    def rejoined(self, row: list[str], text: int) -> list[str]:
        """A row that is too wide, with the separators put back into its text."""
        cells = list(row)
        while len(cells) > self.width and not cells[-1]:
            cells.pop()
        end = text + len(cells) - self.width + 1
        return [*cells[:text], (self.separator or "").join(cells[text:end]), *cells[end:]]

    def too_wide(self, number: int, row: list[str]) -> DataError:
        cause = (
            f"{self.place(number).capitalize()} has {counted(len(row), 'cell')} "
            f"where the others have {self.width}: {quoted((self.separator or ', ').join(row))}."
        )
        return DataError(cause, "Put quotes around texts that hold the separator, or ", use("separator"), ".")

    def warn(self, cause: str, *fix: str | Option) -> None:
        self.remarks[Finding(cause, fix)] = []

    def warn_at(self, number: int, what: str) -> None:
        """Rows with the same trouble share a warning. Their count goes before the noun that `what` has in braces."""
        self.remarks.setdefault(Finding(what), []).append(number)

    def warn_where(self, applies: Callable[[list[str]], bool], what: str) -> None:
        for number in compress(self.numbers, map(applies, self.rows)):
            self.warn_at(number, what)

    @property
    def warnings(self) -> list[Finding]:
        def with_rows(what: str, numbers: list[int]) -> Finding:
            counting = _NOUN.sub(lambda noun: counted(len(numbers), noun[1]), what)
            return Finding(f"{counting} ({places(self.unit, numbers)}).")

        return [with_rows(each.cause, numbers) if numbers else each for each, numbers in self.remarks.items()]


def read_split_parts(parts: Mapping[str, Part], options: ReadOptions) -> Table | None:
    """Train's table, which leads to the others. None unless the sheets, keys or files are named after splits."""
    # The plainest name wins: train, and not oos_train.
    chosen = {split: name for name in sorted(parts, key=len, reverse=True) if (split := split_named(name))}
    unused = [name for name in parts if name not in chosen.values()]
    has_rival = any(map(split_named, unused))
    if "train" not in chosen or (has_rival and len(name_words(chosen["train"])) > 1):  # train-0 and train-1
        return None
    table = parts[chosen["train"]](options)
    table.held_out = {
        split: (quoted(name), parts[name]) for split, name in chosen.items() if split != "train"
    }
    if unused:
        table.warn(f"Read {listed(map(quoted, chosen.values()))}, and not {listed(map(quoted, unused))}.")
    return table


class UnlabelledError(DataError):
    """A file has texts but no labels, as the official test files of many benchmarks do."""
