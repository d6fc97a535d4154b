"""Tables that hold tagged sentences: a token a row, lists of tokens and tags, or character spans."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ...corpus import Example, Target
from ...errors import DataError, use
from ...shipping.runtime.splitter import letters_of
from .. import names
from ..tables.cells import cell_items
from ..tables.columns import Columns
from ..tables.labels import whole_number
from ..tables.table import TEXTLESS, Table, UnlabelledError
from ..wording import listed, quoted
from .character_spans import span_examples
from .tags import UNKNOWN, parse_tag, to_iob2
from .token_rows import sentences_from_token_rows

_OUTSIDE_SHARE = 0.2


def tagged_examples(table: Table, columns: Columns, wanted: Target | None) -> tuple[list[Example], Target]:
    """`wanted` settles whether tags without B- and I- mark entities."""
    text_in, tags_in = table.shown(columns.text), table.shown(columns.label)
    if columns.layout == "spans":
        table.notes.append(f"text in {text_in}, character spans in {tags_in}")
        return list(span_examples(table, columns)), "tags"
    table.notes.append(f"tokens in {text_in}, tags in {tags_in}")
    read = _from_lists if columns.layout == "lists" else sentences_from_token_rows
    sentences = list(read(table, columns))
    counts = Counter(tag for sentence in sentences for tag in sentence.tags)
    if counts.keys() == {"_"}:
        raise UnlabelledError(f"No token has a tag in {tags_in}.", "Fill it in, or ", use("label"), ".")
    is_speech = bool(table.with_name([columns.label], names.PART_OF_SPEECH))
    if wanted == "token_tags" or (wanted != "tags" and _mark_no_spans(counts, is_speech)):
        table.notes.append("each token has a tag of its own")
        return sentences, "token_tags"
    spelling = _numbered_tags(table, counts) or {tag: tag for tag in counts}
    first_lines = [(first, each.tags) for (first, _), each in zip(table.places, sentences, strict=True)]
    if UNKNOWN in counts and "O" in counts:
        spelling[UNKNOWN] = "O"
        for number in (number for number, tags in first_lines if UNKNOWN in tags):
            table.warn_at(number, "Took the unknown tag '-' as O in {sentence}")
    positions = {tag: parse_tag(spelling[tag])[0] for tag in counts}
    has_outside = "O" in positions.values()
    if bare := [tag for tag in counts if not positions[tag]]:
        if any(map(_has_prefix, counts)):
            place = table.place(next(number for number, tags in first_lines if bare[0] in tags))
            cause = f"The tag {quoted(bare[0])} in the sentence at {place} has no B- or I- prefix, unlike the others."
            raise DataError(cause, "Write O, or a prefix and a type such as B-PER.")
        table.notes.append(
            "a run of one type is one entity" if has_outside else "each token is its own entity"
        )
    iob2 = (to_iob2([spelling[tag] for tag in each.tags], has_outside) for each in sentences)
    return [*map(_in_letters, sentences, iob2)], "tags"


def _in_letters(sentence: Example, tags: tuple[str, ...]) -> Example:
    """Where a file's Chinese words end gives its entities away, and new text comes without that."""
    if sentence.text.isascii():
        return replace(sentence, tags=tags)
    letters, own = [], []
    for parts, tag in zip(map(letters_of, sentence.tokens), tags, strict=True):
        letters += parts
        own += [tag, *[tag if tag == "O" else sys.intern("I" + tag[1:])] * (len(parts) - 1)]
    return replace(sentence, tokens=tuple(letters), tags=tuple(own))


def _has_prefix(tag: str) -> bool:
    return parse_tag(tag)[0] in ("B", "I") and len(tag) > 2


def _mark_no_spans(counts: Counter[str], is_speech: bool) -> bool:
    """Entities leave many tokens outside them. In Twitter's parts of speech, O is a pronoun."""
    if not counts or any(map(_has_prefix, counts)):
        return False
    commonest = counts.most_common(1)[0][0]
    is_bare = not parse_tag(commonest)[0] and counts["O"] + counts["o"] < _OUTSIDE_SHARE * counts.total()
    return is_speech or (is_bare and not all(map(whole_number, counts)))


def _from_lists(table: Table, columns: Columns) -> Iterator[Example]:
    extras, known = table.extras(columns.text, columns.label), table.names_of_numbers(columns.label)
    for number, row in table.numbered():
        tokens = cell_items(row[columns.text])
        tags = [sys.intern(known.get(tag, tag).strip()) for tag in cell_items(row[columns.label])]
        if "..." in tags:
            cause = (
                f"The tags at {table.place(number)} were cut short with '...', as NumPy prints a long array."
            )
            raise DataError(cause, "Turn the arrays into lists before saving, or save as JSON or Parquet.")
        if not "".join(tokens).strip():
            table.warn_at(number, TEXTLESS)
        elif not tags:
            table.warn_at(number, "Left out {row} without tags")
        elif len(tokens) != len(tags) or not all(tags):
            cause = f"{table.place(number).capitalize()} has {len(tokens)} tokens and {sum(map(bool, tags))} tags."
            raise DataError(
                cause, "Give one tag for each token, or ", use("task", "sentence"), " if these are classes."
            )
        else:
            kept, own = zip(
                *(pair for pair in zip(tokens, tags, strict=True) if pair[0].strip()), strict=True
            )
            if len(kept) < len(tokens):
                table.warn_at(number, "Left out blank tokens in {row}")
            yield table.placed(Example(" ".join(kept), tokens=kept, tags=own, extra=extras(row)), number)


def _numbered_tags(table: Table, counts: Counter[str]) -> dict[str, str]:
    """Numbers with no names do not say which is O, but most tokens lie outside entities. Empty for other tags."""
    numbers = {tag: whole_number(tag) or "" for tag in counts}
    if not numbers or not all(numbers.values()):
        return {}
    counts = Counter(map(numbers.__getitem__, counts.elements()))
    outside = max(counts, key=lambda tag: (counts[tag], tag == "0"))
    fix = "Replace the numbers with tags such as O, B-PER and I-PER."
    if outside != "0" and 2 * counts[outside] <= counts.total():
        cause = f"Its tags are numbers ({listed(counts)}) with no names, so entities cannot be told from other tokens."
        raise DataError(cause, fix)
    cause = (
        f"Its tags are numbers with no names. Took {outside} as outside any entity and each other number as a "
        "type, so an entity whose B- and I- tags have different numbers is cut in two."
    )
    table.warn(cause, fix)
    return {tag: "O" if number == outside or number[0] == "-" else number for tag, number in numbers.items()}
