"""CoNLL-U, the format of Universal Dependencies: https://universaldependencies.org/format.html"""

import re

from ...errors import DataError
from .. import limits
from ..tables.table import Table
from ..wording import counted, quoted
from .conll import TITLE

_FIELDS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_LINE = re.compile(r"\d+([-.]\d+)?\s+\S.*\s([A-Z]+|_)(\s+\S+){2}\s+(\d+|_)(\s+\S+){3}.*")
_NO_TOKEN = re.compile(r"\d+[-.]\d+")  # the range of a contraction's words, or an empty node
_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=)?(.*)")
_LONGEST_SNIFFED = 2000


def looks_like_conllu(sample: list[str]) -> bool:
    lines = [line[:_LONGEST_SNIFFED] for line in sample if not line.startswith("#")]
    fitting = [line for line in lines if len(_cells(line)) == len(_FIELDS) and _LINE.fullmatch(line)]
    return 2 * len(fitting) > len(lines) and any(line.split()[0] == "1" for line in fitting)


def _cells(line: str) -> list[str]:
    """An editor may have turned its tabs into spaces."""
    return line.strip().split("\t") if "\t" in line.strip() else line.split()


def read_conllu(lines: list[str]) -> Table:
    names = [*_FIELDS, "sentence", "document"]
    limits.refuse_large_table(len(lines), len(names))
    table = Table(len(names), names, "conll", notes=["CoNLL-U"], annotated=list(range(len(_FIELDS))))
    sentence, document, skipped = 0, "", 0
    for number, line in enumerate(lines, 1):
        if not (line := line.strip().removeprefix("\ufeff")) or line.startswith("#"):
            if opening := _DOCUMENT.match(line):
                document = opening[1].strip() or f"line {number}"
            continue
        cells = _cells(line)
        if _NO_TOKEN.fullmatch(cells[0]):
            skipped += 1
        elif len(cells) == len(_FIELDS) and cells[0].isdecimal():
            sentence += cells[0] == "1"
            table.add(number, [*cells, str(sentence), document])
        elif not table.rows and not cells[0].isdecimal():
            table.warn_at(number, TITLE)
        else:
            raise DataError(
                f"Line {number} ({quoted(line)}) is no CoNLL-U token: it has {counted(len(cells), 'column')}.",
                f"Give each token its number and {len(_FIELDS) - 1} more, with tabs between them and _ for none.",
            )
    if skipped:
        table.notes.append(f"{counted(skipped, 'range or empty node', 'ranges and empty nodes')} skipped")
    return table
