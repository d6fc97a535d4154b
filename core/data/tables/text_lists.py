"""Rows that hold a list of texts, as a chatbot's intents do, become a row for each text."""

from ...errors import DataError, use
from .. import limits, names
from ..names import name_words
from ..options import ReadOptions
from ..tagging.tags import looks_like_tags
from ..wording import listed
from .cells import cell_list
from .profiles import Profile, count_words
from .table import Table

_PHRASE_SHARE = 0.2  # of items; lists with fewer of several words hold tokens or tags


def spread_text_lists(table: Table, options: ReadOptions) -> None:
    lists = [at for at in table.columns if _holds_texts(table, at)]
    if not lists or _holds_tokens(table) or (text := _text_column(table, lists, options)) not in lists:
        return
    listing, table.rows, table.numbers = table.numbered(), [], []
    for number, row in listing:
        for item in _texts(row[text]):
            table.add(number, [*row[:text], item, *row[text + 1 :]])
        limits.refuse_large_table(len(table.rows), table.width)
    table.text_lists = [text, *(at for at in lists if at != text)]
    table.notes.append(f"a row for each item of {table.shown(text)}")


def _texts(cell: str) -> list[str]:
    items = [cell] if (found := cell_list(cell)) is None else found
    texts = (item.get("text") if isinstance(item, dict) else item for item in items)
    return [text for text in texts if isinstance(text, str) and text.strip()] or [""]


def _holds_tokens(table: Table) -> bool:
    """A Chinese word counts as several, so only its column's name or the tags beside it tell it from a phrase."""
    columns = (table.sample(at)[:50] for at in table.columns)
    items = ([str(item) for cell in cells for item in cell_list(cell) or ()] for cells in columns)
    return table.named("tokens", "words") is not None or any(map(looks_like_tags, items))


def _holds_texts(table: Table, column: int) -> bool:
    cells = [cell for cell in table.sample(column)[:50] if cell]
    is_answer = {*name_words(table.name(column))} & {*names.LABEL, *names.ASPECT, *names.ANSWER}
    if is_answer or any(cell_list(cell) is None for cell in cells):
        return False
    texts = [text for cell in cells for text in _texts(cell) if text]
    return sum(count_words(text) > 1 for text in texts) > _PHRASE_SHARE * len(texts)


def _text_column(table: Table, lists: list[int], options: ReadOptions) -> int | None:
    """Beside a column of plain texts, a list holds their labels, answers or keywords."""
    if options.text:
        return int(options.text) - 1 if options.text.isdecimal() else table.named(options.text)
    plain = [at for at in table.columns if at not in lists]
    if table.with_name(plain, [name for name in names.TEXT if name not in ("description", "title")]):
        return None
    if named := table.with_name(lists, names.TEXT + names.TEXT_LIST):
        return named[0]
    has_prose = any(Profile(table.sample(at)).is_prose for at in plain)
    if has_prose or table.with_name(plain, names.TOKEN + names.TEXT):
        return None
    if len(lists) > 1:
        raise DataError(
            f"Several columns hold lists of texts: {listed(map(table.shown, lists))}.", use("text"), "."
        )
    return lists[0]
