"""Tables that hold tagged sentences: a token a row, lists of tokens and tags, or character spans."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from ..corpus import Example
from ..errors import DataError
from . import limits, names
from .cells import cell_list
from .character_spans import is_span, tokenise
from .options import ReadOptions
from .table import Table, UnlabelledError
from .tags import looks_like_tags, parse_tag, to_iob2
from .wording import listed, quoted

_CHUNK_TYPES = {"NP", "VP", "PP"}
_LONGEST_UNBROKEN = 500  # tokens; a whole file longer than this is not one sentence
_COUNTER = re.compile(r"(sentence\W*)?\d+(\.0)?", re.IGNORECASE)


@dataclass(frozen=True)
class TaggedColumns:
    layout: Literal["token rows", "lists", "spans"]
    text: int
    tags: int


def find_tagged_columns(table: Table, options: ReadOptions) -> TaggedColumns | None:
    """None where the table holds no tags and the user has not said that it does."""
    if options.task in ("sentence", "pair") or options.text_b or options.target == "number":
        return None
    text, label = table.chosen(options.text, "--text"), table.chosen(options.label, "--label")
    candidates = [label] if label is not None else [at for at in range(table.width) if at != text]
    for column in candidates:
        if any(is_span(item) for cell in _list_cells(table, column) for item in cell_list(cell) or ()):
            return TaggedColumns("spans", _text_column(table, text, column, names.TEXT), column)
    insists = options.task == "tagging" or table.format == "conll"
    for layout, values in (("token rows", Table.sample), ("lists", _items)):
        tagged = [column for column in candidates if looks_like_tags(values(table, column))]
        if tagged:
            tags = _entity_column(table, tagged)
            text = _text_column(table, text, tags, names.TOKEN)
            if layout == "lists":
                return TaggedColumns("lists", text, tags)
            if insists or _holds_single_words(table, text):
                return TaggedColumns("token rows", text, tags)
            return None
    named = label if label is not None else table.named(*names.TAG, *names.SPANS)
    if named is not None and (tokens := table.named("tokens", "words")) is not None:
        if (
            _list_cells(table, named)
            and _list_cells(table, tokens)
            and any(len(_split(c)) > 1 for c in table.sample(named))
        ):
            return TaggedColumns("lists", tokens if text is None else text, named)
    is_io = named is not None and table.named("token", "word") is not None and "O" in table.sample(named)
    if not insists and not is_io:
        return None
    if table.width < 2:
        raise UnlabelledError("It has tokens but no tags. Add a column of tags such as B-PER and O.")
    tags = table.width - 1 if named is None else named
    text = _text_column(table, text, tags, names.TOKEN)
    if set(table.sample(tags)) <= {"[]", ""}:
        return TaggedColumns("spans", text, tags)
    return TaggedColumns("token rows" if _holds_single_words(table, text) else "lists", text, tags)


def tagged_examples(table: Table, columns: TaggedColumns) -> list[Example]:
    table.notes.append(
        f"text in {table.shown(columns.text)}, character spans in {table.shown(columns.tags)}"
        if columns.layout == "spans"
        else f"tokens in {table.shown(columns.text)}, tags in {table.shown(columns.tags)}"
    )
    if columns.layout == "spans":
        return list(_from_spans(table, columns))
    sentences = list((_from_lists if columns.layout == "lists" else _from_token_rows)(table, columns))
    has_outside = _check_tags(table, sentences)
    return [
        _example(table, s.number, tuple(s.tokens), to_iob2(s.tags, has_outside), s.extra) for s in sentences
    ]


@dataclass(slots=True)
class _Sentence:
    number: int
    tokens: list[str]
    tags: list[str]
    extra: dict[str, str]


def _example(
    table: Table, number: int, tokens: tuple[str, ...], tags: tuple[str, ...], extra: dict[str, str]
) -> Example:
    text = " ".join(tokens)
    limits.refuse_long_text(text, f"{table.unit} {number}")
    return Example(text, tokens=tokens, tags=tags, extra=extra)


def _list_cells(table: Table, column: int) -> list[str]:
    """Some non-empty lists, from anywhere: entities can be rare."""
    cells = (row[column] for row in table.rows)
    if not any(cell.startswith("[") for cell in table.sample(column)):
        return []
    return [cell for cell in cells if len(cell) > 2 and cell.startswith("[")][:20]


def _split(cell: str) -> list[str]:
    items = cell_list(cell)
    return cell.split() if items is None else ["" if item is None else str(item) for item in items]


def _items(table: Table, column: int) -> list[str]:
    return [item for cell in table.sample(column)[:50] for item in _split(cell)]


def _holds_single_words(table: Table, column: int) -> bool:
    cells = table.sample(column)
    return 10 * sum(" " in cell for cell in cells) <= len(cells)


def _entity_column(table: Table, tagged: list[int]) -> int:
    """CoNLL-2003's chunk tags look just like entity tags."""
    entities = [
        at
        for at in tagged
        if not _CHUNK_TYPES & {parse_tag(tag)[1] for tag in _items(table, at) + table.sample(at)}
    ]
    entities = [at for at in entities if set(table.sample(at)) != {"O"}] or entities or tagged
    named = table.named(*names.TAG)
    column = named if named is not None and named in entities else entities[-1]
    if len(entities) > 1:
        table.warnings.append(
            f"Several columns hold tags ({listed(map(table.shown, entities))}); "
            f"used {table.shown(column)}. Pass --label to choose another."
        )
    return column


def _text_column(table: Table, chosen: int | None, tags: int, wanted: tuple[str, ...]) -> int:
    if chosen is not None:
        return chosen
    named = table.named(*wanted)
    if named is not None and named != tags and not _is_counter(table.sample(named)):
        return named
    others = [at for at in range(table.width) if at != tags]
    if not others:
        raise DataError("It has tags but no tokens. Add a column with the words, or pass --separator.")
    # Words vary more than parts of speech, and at least as much as their lemmas.
    return max(others, key=lambda at: (not _is_counter(table.sample(at)), len(set(table.sample(at)))))


def _is_counter(cells: list[str]) -> bool:
    return any(cells) and all(_COUNTER.fullmatch(cell) for cell in cells if cell)


def _other_cells(table: Table, row: list[str], columns: TaggedColumns) -> dict[str, str]:
    return {table.name(at): row[at] for at in range(table.width) if at not in (columns.text, columns.tags)}


def _from_spans(table: Table, columns: TaggedColumns) -> Iterator[Example]:
    textless, unlabelled, overlapped, cut = [], [], [], []
    # Label Studio leaves the cell empty where a finished task has no entities; others write [].
    empty_means_none = not any(row[columns.tags].strip() == "[]" for row in table.rows)
    blank = []
    for row, number in zip(table.rows, table.numbers, strict=True):
        text, cell, place = row[columns.text], row[columns.tags].strip(), f"{table.unit} {number}"
        items = cell_list(cell) if cell else []
        if items is None:
            raise DataError(
                f"{quoted(cell)} at {place} is not a list of entities. Write [[start, end, label]]."
            )
        if not text.strip():
            textless.append(number)
        elif not cell and not empty_means_none:
            unlabelled.append(number)
        else:
            limits.refuse_long_text(text, place)
            result = tokenise(text, items, place)
            blank += [number] * (not cell)
            overlapped += [number] * result.overlapped
            cut += [number] * result.cut_a_word
            yield _example(table, number, result.tokens, result.tags, _other_cells(table, row, columns))
    table.warn(textless, "Left out {} without text")
    table.warn(unlabelled, "Left out {} without an annotation")
    table.warn(blank, "Took {} without a list of spans to have no entities")
    table.warn(overlapped, "Kept the longest of overlapping entities in {}")
    table.warn(cut, "Split a word at the edge of an entity in {}; check the offsets")


def _from_lists(table: Table, columns: TaggedColumns) -> Iterator[_Sentence]:
    textless, unlabelled, blanks = [], [], []
    for row, number in zip(table.rows, table.numbers, strict=True):
        tokens, tags = _split(row[columns.text]), [tag.strip() for tag in _split(row[columns.tags])]
        if not "".join(tokens).strip():
            textless.append(number)
        elif not tags:
            unlabelled.append(number)
        elif len(tokens) != len(tags) or not all(tags):
            raise DataError(
                f"{table.unit.capitalize()} {number} has {len(tokens)} tokens and {sum(map(bool, tags))} tags. "
                "Give one tag for each token, or pass --task sentence if these are classes."
            )
        else:
            kept = [at for at, token in enumerate(tokens) if token.strip(" \t\n")]
            blanks += [number] * (len(kept) < len(tokens))
            extra = _other_cells(table, row, columns)
            yield _Sentence(number, [tokens[at] for at in kept], [tags[at] for at in kept], extra)
    table.warn(textless, "Left out {} without text")
    table.warn(unlabelled, "Left out {} without tags")
    table.warn(blanks, "Left out blank tokens in {}")


def _from_token_rows(table: Table, columns: TaggedColumns) -> Iterator[_Sentence]:
    starts = _sentence_starts(table, columns)
    if len(table.rows) > _LONGEST_UNBROKEN and not any(starts[1:]):
        raise DataError(
            f"Its {len(table.rows):,} tokens have no sentence breaks. "
            "Put a blank line after each sentence, or add a column named sentence_id."
        )
    sentence = _Sentence(0, [], [], {})
    blanks = []
    for row, number, is_start in zip(table.rows, table.numbers, starts, strict=True):
        if len(row) > table.width and any(row[table.width :]):
            row = _with_separator_token(table, row, columns.text, number)
        token, tag = row[columns.text].strip(" \t"), row[columns.tags].strip()
        if (is_start or token == "-DOCSTART-") and sentence.tokens:
            yield sentence
            sentence = _Sentence(0, [], [], {})
        if not token:
            blanks.append(number)
        elif token != "-DOCSTART-":
            if not tag:
                raise DataError(
                    f"The token {quoted(token)} at {table.unit} {number} has no tag. "
                    "Write O for a token outside any entity."
                )
            sentence.number = sentence.number or number
            sentence.tokens.append(token)
            sentence.tags.append(tag)
    if sentence.tokens:
        yield sentence
    table.warn(blanks, "Left out {} without a token")


def _with_separator_token(table: Table, row: list[str], column: int, number: int) -> list[str]:
    """An unquoted comma, or 1,000, as a token."""
    end = column + len(row) - table.width + 1
    return [*row[:column], (table.separator or "").join(row[column:end]), *row[end:]]


def _sentence_starts(table: Table, columns: TaggedColumns) -> list[bool]:
    """From a sentence column, filled on each token or on the first only; else from blank lines."""
    others = [at for at in range(table.width) if at not in (columns.text, columns.tags)]
    after_blank = [True, *(later - earlier > 1 for earlier, later in pairwise(table.numbers))]
    named = table.named(*names.SENTENCE_ID)
    if named in others:
        others = [named]
    elif any(after_blank[1:]):
        return after_blank
    best = after_blank
    for column in others:
        cells = [row[column].strip() for row in table.rows]
        filled = [cell for cell in cells if cell]
        runs = [value for value, _ in groupby(filled)]
        if column == named or (len(set(runs)) == len(runs) and 2 * len(runs) <= len(cells)):
            starts, current = [], None
            for cell in cells:
                starts.append(bool(cell) and cell != current)
                current = cell or current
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


def _check_tags(table: Table, sentences: list[_Sentence]) -> bool:
    """Refuses tags that cannot be read with certainty, and says whether any token lies outside entities."""
    first_seen: dict[str, int] = {}
    for sentence in sentences:
        for tag in sentence.tags:
            first_seen.setdefault(tag, sentence.number)
    bare = [tag for tag in first_seen if not parse_tag(tag)[0]]
    if bare and len(bare) == len(first_seen) and all(tag.lstrip("-").isdecimal() for tag in bare):
        raise DataError(
            f"Its tags are numbers ({listed(bare)}) with no names, so entities cannot be told from other "
            "tokens. Replace them with tags such as O, B-PER and I-PER."
        )
    has_outside = any(parse_tag(tag)[0] == "O" for tag in first_seen)
    if bare and any(parse_tag(tag)[0] in ("B", "I") and len(tag) > 2 for tag in first_seen):
        raise DataError(
            f"The tag {quoted(bare[0])} in the sentence at {table.unit} {first_seen[bare[0]]} has no B- or I- "
            "prefix, unlike the others. Write O, or a prefix and a type such as B-PER."
        )
    if bare:
        table.notes.append(
            "a run of one type is one entity" if has_outside else "each token is its own entity"
        )
    return has_outside
