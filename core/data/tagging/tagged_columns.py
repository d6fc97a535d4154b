"""Whether a table holds tagged sentences, and in which layout and columns."""

import re
from itertools import pairwise

from ...errors import DataError, use
from .. import names
from ..options import ReadOptions
from ..tables.cells import cell_items, cell_list
from ..tables.columns import Columns, given_columns
from ..tables.table import SAMPLE_ROWS, Table, UnlabelledError
from ..wording import listed
from .character_spans import is_span
from .tags import is_tag, looks_like_tags, parse_tag

_LIST = ("[", "array([")
_CHUNK_TYPES = {"NP", "VP", "PP"}
_COUNTER = re.compile(r"(sentence\W*)?\d+(\.0)?", re.IGNORECASE)


def find_tagged_columns(table: Table, options: ReadOptions) -> Columns | None:
    """None where the table holds no tags and the user has not said that it does."""
    if options.task not in (None, "tagging") or options.text_b or options.target == "number":
        return None
    text, _, labels = given_columns(table, options)
    label = labels[0] if labels else None
    insists = options.task == "tagging" or table.format == "conll"
    found = _by_content(table, text, label) or _by_name(table, text, label, insists)
    if found is None or insists:
        return found
    if found.layout == "token rows":
        return found if _holds_single_words(table, found.text) else None
    classes = table.named(*names.LABEL, "intent", "sentiment")
    if label is not None or classes is None or classes not in {*table.possible_labels} - {found.label}:
        return found
    if len({*table.sample(classes)} - {"", "[]"}) > 1 and not looks_like_tags(_items(table, classes)):
        cause = f"The entities in {table.shown(found.label)} are not used."
        table.warn(cause, "To read them instead, ", use("task", "tagging"), ".")
        return None
    return found


def _by_content(table: Table, text: int | None, label: int | None) -> Columns | None:
    candidates = [label] if label is not None else [at for at in table.possible_labels if at != text]
    for column in candidates:
        if any(is_span(item) for cell in _list_cells(table, column) for item in cell_list(cell) or ()):
            return Columns(_text_column(table, text, column, names.TEXT), None, column, "spans")
    lists = [at for at in candidates if _holds_sequences(table, at) and looks_like_tags(_items(table, at))]
    tagged = lists or [at for at in candidates if looks_like_tags(table.sample(at))]
    if not tagged:
        return None
    tags = _entity_column(table, tagged)
    return Columns(_text_column(table, text, tags), None, tags, "lists" if lists else "token rows")


def _holds_sequences(table: Table, column: int) -> bool:
    """One tag with a space in its type is no sequence."""
    return any(
        cell.startswith(_LIST) or any(map(is_tag, cell.split()[1:])) for cell in table.sample(column)[:50]
    )


def _by_name(table: Table, text: int | None, label: int | None, insists: bool) -> Columns | None:
    """Tags without B- and I-, such as PER and O or parts of speech, show only in their column's name."""
    named = label if label is not None else table.named(*names.TAG, *names.SPANS)
    if named is None and table.named("token", "tokens", "word", "words", "form") is not None:
        speech = table.with_name(table.columns, names.PART_OF_SPEECH)
        named = next((at for at in speech if set(table.sample(at)) != {"_"}), next(iter(speech), None))
    if named is not None:
        lengths = [len(cell_list(cell) or ()) for cell in table.sample(named)[:50]]
        for tokens in table.with_name(table.columns, names.TOKEN) if text is None else [text]:
            is_named = tokens == table.named("tokens", "words") and _list_cells(table, tokens)
            counts = [len(cell_items(cell)) for cell in table.sample(tokens)[:50]]
            are_in_step = len(set(lengths)) > 1 and counts == lengths
            if tokens != named and max(lengths) > 1 and (is_named or are_in_step):
                return Columns(tokens, None, named, "lists")
        if table.named("token", "word") is not None:
            insists = insists or "O" in table.sample(named) or _has_sentences(table)
    if not insists:
        return None
    if table.width < 2:
        raise UnlabelledError("It has tokens but no tags.", "Add a column of tags such as B-PER and O.")
    tags = table.width - 1 if named is None else named
    text = _text_column(table, text, tags)
    if set(table.sample(tags)) <= {"[]", ""}:
        return Columns(text, None, tags, "spans")
    return Columns(text, None, tags, "token rows" if _holds_single_words(table, text) else "lists")


def _has_sentences(table: Table) -> bool:
    """Words with a class each are in sentences by a column of few numbers, or by empty rows."""
    column = table.named(*names.SENTENCE_ID)
    if column is not None:
        cells = [row[column].strip() for row in table.rows[:SAMPLE_ROWS]]
        return _holds_single_words(table, column, 2) and 2 * len(set(cells) - {""}) <= len(cells)
    gaps = sum(later - earlier > 1 for earlier, later in pairwise(table.numbers))
    return len(table.rows) / 100 <= gaps <= len(table.rows) / 2 and gaps > 1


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
    tags = {at: [tag for cell in table.sample(at) for tag in cell_items(cell)] for at in tagged}
    entities = [at for at in tagged if not _CHUNK_TYPES & {parse_tag(tag)[1] for tag in {*tags[at]}}]
    entities = [at for at in entities if set(table.sample(at)) != {"O"}] or entities or tagged
    column = table.named(*names.TAG)
    if column is None or column not in entities:
        column = max(entities[::-1], key=lambda at: len(tags[at]) - tags[at].count("O"))
    if len(entities) > 1:
        cause = (
            f"Several columns hold tags ({listed(map(table.shown, entities))}); used {table.shown(column)}."
        )
        table.warn(cause, use("label"), " to choose another.")
    return column


def _text_column(table: Table, chosen: int | None, tags: int, wanted: tuple[str, ...] = names.TOKEN) -> int:
    if chosen is not None:
        return chosen
    others = [at for at in table.columns if at != tags and not _is_counter(table.sample(at))]
    if (named := table.named(*wanted)) is not None and named in others:
        return named
    if not others:
        raise DataError(
            "It has tags but no tokens.", "Add a column with the words, or ", use("separator"), "."
        )
    # Words vary more than parts of speech, and at least as much as their lemmas.
    return max(others, key=lambda at: len(set(table.sample(at))))


def _is_counter(cells: list[str]) -> bool:
    return any(cells) and all(_COUNTER.fullmatch(cell) for cell in cells if cell)
