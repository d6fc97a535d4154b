"""Tables with a token on each row, grouped into sentences."""

import sys
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter

from ...corpus import Example
from ...errors import DataError
from .. import names
from ..tables.columns import Columns
from ..tables.table import Table
from ..wording import quoted

_LONGEST_UNBROKEN = 500  # tokens; a whole file longer than this is not one sentence


def sentences_from_token_rows(table: Table, columns: Columns) -> Iterator[Example]:
    _gather_scattered_rows(table, columns)
    # Named columns may hold a document or a date, which splits can then follow. The others describe one token.
    of_tokens = (table.annotated or ()) if table.names else table.columns
    extras = table.extras(columns.text, columns.label, *of_tokens)
    for _, sentence in groupby(_tokens(table, columns), itemgetter(0)):
        _, numbers, rows, tokens, tags = zip(*sentence, strict=True)
        example = Example(" ".join(tokens), tokens=tokens, tags=tags, extra=extras(rows[0]))
        yield table.placed(example, numbers[0], last=numbers[-1])


def _tokens(table: Table, columns: Columns) -> Iterator[tuple[int, int, list[str], str, str]]:
    """Each with its sentence's number and its own, its row and its tag."""
    sentence, starts = 0, _sentence_starts(table, columns)
    if len(table.rows) > _LONGEST_UNBROKEN and not any(starts[1:]):
        cause = f"Its {len(table.rows):,} tokens have no sentence breaks."
        raise DataError(cause, "Put a blank line after each sentence, or add a column named sentence_id.")
    for row, number, is_start in zip(table.rows, table.numbers, starts, strict=True):
        if len(row) > table.width and any(row[table.width :]):
            row = table.rejoined(row, columns.text)  # an unquoted comma, or 1,000, as a token
        token, tag = row[columns.text].strip(" \t"), row[columns.label].strip()
        sentence += is_start or token == "-DOCSTART-"
        if not token.strip():
            table.warn_at(number, "Left out {row} without a token")
        elif token != "-DOCSTART-":
            if not tag:
                cause = f"The token {quoted(token)} at {table.place(number)} has no tag."
                raise DataError(cause, "Write O for a token outside any entity.")
            yield sentence, number, row, token, sys.intern(tag)


def _gather_scattered_rows(table: Table, columns: Columns) -> None:
    """Brings the rows of a sentence together, as after a sort or a join. Ids may restart in each document."""
    named, document = table.named(*names.SENTENCE_ID), table.named(*names.DOCUMENT_ID)
    if named is None or named in (columns.text, columns.label):
        return
    keys = [("" if document is None else row[document], row[named].strip()) for row in table.rows]
    runs = [key for key, _ in groupby(keys)]
    order = {key: at for at, key in enumerate(dict.fromkeys(runs))}
    if len(order) == len(runs) or not all(sentence for _, sentence in order):
        return
    counts_up_and_restarts = all(order[later] in (0, order[earlier] + 1) for earlier, later in pairwise(runs))
    if counts_up_and_restarts and order[runs[-1]] and 2 * len(runs) <= len(keys):
        for number, (before, key) in zip(table.numbers[1:], pairwise(keys), strict=True):
            if key == keys[0] != before:
                table.warn_at(number, f"Took the sentence ids to start again at {{{table.unit}}}")
        return
    position = table.named(*names.TOKEN_POSITION)
    places = ["" if position is None else row[position].strip().zfill(12) for row in table.rows]
    gathered = sorted(range(len(keys)), key=lambda at: (order[keys[at]], places[at]))
    for earlier, later in pairwise(gathered):
        if keys[earlier] == keys[later] and later != earlier + 1:
            table.warn_at(table.numbers[later], "Joined {row} to a sentence that starts elsewhere")
    table.keep(gathered)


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
