"""Whether a table holds tagged sentences, and in which layout and columns."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ...errors import DataError, Finding, use
from .. import names
from ..options import ReadOptions
from ..tables.cells import cell_items, cell_list
from ..tables.table import SAMPLE_ROWS, Table, UnlabelledError
from ..wording import listed
from .character_spans import is_span
from .tags import is_tag, looks_like_tags, parse_tag

_LIST = ("[", "array([")
_CHUNK_TYPES = {"NP", "VP", "PP"}
_COUNTER = re.compile(r"(sentence\W*)?\d+(\.0)?", re.IGNORECASE)


@dataclass(frozen=True)
class TaggedColumns:
    layout: Literal["token rows", "lists", "spans"]
    text: int
    tags: int


def find_tagged_columns(table: Table, options: ReadOptions) -> TaggedColumns | None:
    """None where the table holds no tags and the user has not said that it does."""
    if options.task not in (None, "tagging") or options.text_b or options.target == "number":
        return None
    text, label = table.chosen(options.text, "text"), table.chosen(options.label, "label")
    insists = options.task == "tagging" or table.format == "conll"
    found = _by_content(table, text, label) or _by_name(table, text, label, insists)
    if found is None or insists:
        return found
    if found.layout == "token rows":
        return found if _holds_single_words(table, found.text) else None
    classes = table.named(*names.LABEL, "intent", "sentiment")
    if (
        label is None
        and classes is not None
        and classes in _possible_labels(table) - {found.tags}
        and _holds_classes(table, classes)
    ):
        cause = f"The entities in {table.shown(found.tags)} are not used."
        table.warnings.append(Finding.of(cause, "To read them instead, ", use("task", "tagging"), "."))
        return None
    return found


def _possible_labels(table: Table) -> set[int]:
    return set(range(table.width) if table.annotated is None else table.annotated)


def _by_content(table: Table, text: int | None, label: int | None) -> TaggedColumns | None:
    candidates = [label] if label is not None else sorted(_possible_labels(table) - {text})
    for column in candidates:
        if any(is_span(item) for cell in _list_cells(table, column) for item in cell_list(cell) or ()):
            return TaggedColumns("spans", _text_column(table, text, column, names.TEXT), column)
    listed_tags = [
        at for at in candidates if _holds_sequences(table, at) and looks_like_tags(_items(table, at))
    ]
    tagged = listed_tags or [at for at in candidates if looks_like_tags(table.sample(at))]
    if not tagged:
        return None
    tags = _entity_column(table, tagged)
    return TaggedColumns(
        "lists" if listed_tags else "token rows", _text_column(table, text, tags, names.TOKEN), tags
    )


def _holds_sequences(table: Table, column: int) -> bool:
    """One tag with a space in its type is no sequence."""
    return any(
        cell.startswith(_LIST) or any(map(is_tag, cell.split()[1:])) for cell in table.sample(column)[:50]
    )


def _by_name(table: Table, text: int | None, label: int | None, insists: bool) -> TaggedColumns | None:
    """Tags without B- and I-, such as PER and O or parts of speech, show only in their column's name."""
    named = label if label is not None else table.named(*names.TAG, *names.SPANS)
    if named is None and table.named("token", "tokens", "word", "words", "form") is not None:
        speech = table.with_name(range(table.width), names.PART_OF_SPEECH)
        named = next((at for at in speech if set(table.sample(at)) != {"_"}), next(iter(speech), None))
    if named is not None:
        lengths = _list_lengths(table, named)
        for tokens in table.with_name(range(table.width), names.TOKEN) if text is None else [text]:
            is_named = tokens == table.named("tokens", "words") and _list_cells(table, tokens)
            if (
                tokens != named
                and max(lengths) > 1
                and (is_named or (len(set(lengths)) > 1 and _token_counts(table, tokens) == lengths))
            ):
                return TaggedColumns("lists", tokens, named)
    if named is not None and table.named("token", "word") is not None:
        insists = insists or "O" in table.sample(named) or _has_sentences(table)
    if not insists:
        return None
    if table.width < 2:
        raise UnlabelledError("It has tokens but no tags.", "Add a column of tags such as B-PER and O.")
    tags = table.width - 1 if named is None else named
    text = _text_column(table, text, tags, names.TOKEN)
    if set(table.sample(tags)) <= {"[]", ""}:
        return TaggedColumns("spans", text, tags)
    return TaggedColumns("token rows" if _holds_single_words(table, text) else "lists", text, tags)


def _has_sentences(table: Table) -> bool:
    """Words with a class each are in sentences by a column of few numbers, or by empty rows."""
    column = table.named(*names.SENTENCE_ID)
    if column is not None:
        cells = [row[column].strip() for row in table.rows[:SAMPLE_ROWS]]
        return _holds_single_words(table, column, 2) and 2 * len(set(cells) - {""}) <= len(cells)
    gaps = sum(later - earlier > 1 for earlier, later in pairwise(table.numbers))
    return len(table.rows) / 100 <= gaps <= len(table.rows) / 2 and gaps > 1


def _list_lengths(table: Table, column: int) -> list[int]:
    return [len(cell_list(cell) or ()) for cell in table.sample(column)[:50]]


def _token_counts(table: Table, column: int) -> list[int]:
    return [len(cell_items(cell)) for cell in table.sample(column)[:50]]


def _holds_classes(table: Table, column: int) -> bool:
    classes = {cell for cell in table.sample(column) if cell not in ("", "[]")}
    return len(classes) > 1 and not looks_like_tags(_items(table, column))


def _list_cells(table: Table, column: int) -> list[str]:
    """Some non-empty lists, from anywhere: entities can be rare."""
    cells = (row[column] for row in table.rows)
    if not any(cell.startswith(_LIST) for cell in table.sample(column)):
        return []
    return [cell for cell in cells if len(cell) > 2 and cell.startswith(_LIST)][:20]


def _items(table: Table, column: int) -> list[str]:
    return [item for cell in table.sample(column)[:50] for item in cell_items(cell)]


def _holds_single_words(table: Table, column: int, most: int = 1) -> bool:
    cells = table.sample(column)
    return 10 * sum(cell.count(" ") >= most for cell in cells) <= len(cells)


def _entity_column(table: Table, tagged: list[int]) -> int:
    """CoNLL-2003's chunk tags look just like entity tags, and GermEval's nested entities are a sparse column."""
    entities = [
        at
        for at in tagged
        if not _CHUNK_TYPES & {parse_tag(tag)[1] for tag in _items(table, at) + table.sample(at)}
    ]
    entities = [at for at in entities if set(table.sample(at)) != {"O"}] or entities or tagged
    named = table.named(*names.TAG)
    column = (
        named
        if named is not None and named in entities
        else max(entities[::-1], key=lambda at: _tagged_tokens(table, at))
    )
    if len(entities) > 1:
        cause = (
            f"Several columns hold tags ({listed(map(table.shown, entities))}); used {table.shown(column)}."
        )
        table.warnings.append(Finding.of(cause, use("label"), " to choose another."))
    return column


def _tagged_tokens(table: Table, column: int) -> int:
    return sum(tag != "O" for cell in table.sample(column) for tag in cell_items(cell))


def _text_column(table: Table, chosen: int | None, tags: int, wanted: tuple[str, ...]) -> int:
    if chosen is not None:
        return chosen
    named = table.named(*wanted)
    if named is not None and named != tags and not _is_counter(table.sample(named)):
        return named
    others = [at for at in range(table.width) if at != tags and not _is_counter(table.sample(at))]
    if not others:
        raise DataError(
            "It has tags but no tokens.", "Add a column with the words, or ", use("separator"), "."
        )
    # Words vary more than parts of speech, and at least as much as their lemmas.
    return max(others, key=lambda at: len(set(table.sample(at))))


def _is_counter(cells: list[str]) -> bool:
    return any(cells) and all(_COUNTER.fullmatch(cell) for cell in cells if cell)
