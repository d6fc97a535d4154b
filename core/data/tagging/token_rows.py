"""Tables with a token on each row, grouped into sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from ...errors import DataError
from .. import names
from ..tables.columns import Columns
from ..tables.table import Table
from ..wording import quoted

_LONGEST_UNBROKEN = 500  # tokens; a whole file longer than this is not one sentence


@dataclass(slots=True)
class Sentence:
    number: int
    tokens: list[str]
    tags: list[str]
    extra: dict[str, str]
    last: int = 0  # as `number` is its first line


def sentences_from_token_rows(table: Table, columns: Columns) -> Iterator[Sentence]:
    _gather_scattered_rows(table, columns)
    starts = _sentence_starts(table, columns)
    if len(table.rows) > _LONGEST_UNBROKEN and not any(starts[1:]):
        raise DataError(
            f"Its {len(table.rows):,} tokens have no sentence breaks.",
            "Put a blank line after each sentence, or add a column named sentence_id.",
        )
    sentence = Sentence(0, [], [], {})
    blanks = []
    # A document or a date, which splits can then follow.
    others = table.other_columns(columns.text, columns.label, *(table.annotated or ())) if table.names else {}
    for row, number, is_start in zip(table.rows, table.numbers, starts, strict=True):
        if len(row) > table.width and any(row[table.width :]):
            row = table.rejoined(row, columns.text)  # an unquoted comma, or 1,000, as a token
        token, tag = row[columns.text].strip(" \t"), row[columns.label].strip()
        if (is_start or token == "-DOCSTART-") and sentence.tokens:
            yield sentence
            sentence = Sentence(0, [], [], {})
        if not token or token.isspace():
            blanks.append(number)
        elif token != "-DOCSTART-":
            if not tag:
                raise DataError(
                    f"The token {quoted(token)} at {table.unit} {number} has no tag.",
                    "Write O for a token outside any entity.",
                )
            if not sentence.tokens:
                sentence.number, sentence.extra = number, {name: row[at] for name, at in others.items()}
            sentence.last = number
            sentence.tokens.append(token)
            sentence.tags.append(tag)
    if sentence.tokens:
        yield sentence
    table.warn_of(blanks, "Left out {} without a token")


def _gather_scattered_rows(table: Table, columns: Columns) -> None:
    """Brings the rows of a sentence together, as after a sort or a join. Ids may restart in each document."""
    named, document = table.named(*names.SENTENCE_ID), table.named(*names.DOCUMENT_ID)
    if (
        named is None
        or named in (columns.text, columns.label)
        or not all(row[named].strip() for row in table.rows)
    ):
        return
    keys = [("" if document is None else row[document], row[named].strip()) for row in table.rows]
    runs = [key for key, _ in groupby(keys)]
    order = {key: at for at, key in enumerate(dict.fromkeys(runs))}
    if len(order) == len(runs):
        return
    counts_up_and_restarts = all(order[later] in (0, order[earlier] + 1) for earlier, later in pairwise(runs))
    if counts_up_and_restarts and order[runs[-1]] and 2 * len(runs) <= len(keys):
        restarts = [table.numbers[at] for at in range(1, len(keys)) if keys[at] == keys[0] != keys[at - 1]]
        table.warn_of(restarts, "Took the sentence ids to start again at {}", table.unit)
        return
    position = table.named(*names.TOKEN_POSITION)
    places = ["" if position is None else row[position].strip().zfill(12) for row in table.rows]
    gathered = sorted(range(len(keys)), key=lambda at: (order[keys[at]], places[at]))
    apart = [
        table.numbers[later]
        for earlier, later in pairwise(gathered)
        if keys[earlier] == keys[later] and later != earlier + 1
    ]
    table.keep(gathered)
    table.warn_of(apart, "Joined {} to a sentence that starts elsewhere")


def _sentence_starts(table: Table, columns: Columns) -> list[bool]:
    """From a sentence column, filled on each token or on the first only; else from blank lines."""
    others = [at for at in table.columns if at not in (columns.text, columns.label)]
    after_blank = [True, *(later - earlier > 1 for earlier, later in pairwise(table.numbers))]
    named = table.named(*names.SENTENCE_ID)
    if named in others:
        others = [named]
    elif any(after_blank[1:]):
        return after_blank
    best, at = after_blank, table.named(*names.DOCUMENT_ID)
    is_filled = at is not None and all(row[at] for row in table.rows)
    documents = [row[at] if at is not None and is_filled else "" for row in table.rows]
    for column in others:
        cells = [row[column].strip() for row in table.rows]
        filled = [cell for cell in cells if cell]
        runs = [value for value, _ in groupby(filled)]
        if column == named or (len(set(runs)) == len(runs) and 2 * len(runs) <= len(cells)):
            starts, current = [], None
            for cell, document in zip(cells, documents, strict=True):
                starts.append(bool(cell) and (document, cell) != current)
                current = (document, cell) if cell else current
        elif all(cell.isdecimal() and len(cell) < 9 for cell in cells):  # positions that restart
            steps = list(pairwise(map(int, cells)))
            if not all(later in (earlier + 1, int(cells[0])) for earlier, later in steps):
                continue
            starts = [True, *(later <= earlier for earlier, later in steps)]
        else:
            continue
        if column == named or sum(starts) > sum(best):  # sentences are finer than documents
            best = starts
    return best
