"""Tables that hold tagged sentences: a token a row, lists of tokens and tags, or character spans."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from ...corpus import Example, Target
from ...errors import DataError, Finding, use
from ...shipping.runtime.splitter import letters_of
from .. import limits, names
from ..tables.cells import cell_items, cell_list
from ..tables.table import Table, UnlabelledError
from ..wording import listed, quoted
from .character_spans import parse_entity, tokenise
from .offsets import CHARACTERS, counting_unit, in_characters
from .tagged_columns import TaggedColumns
from .tags import UNKNOWN, parse_tag, to_iob2
from .token_rows import Sentence, sentences_from_token_rows

_WHOLE = re.compile(r"-?\d+(\.0)?")
_OUTSIDE_SHARE = 0.2
_MISPLACED_SHARE = 0.05  # of rows; more than that is a fault of the export, and not of a few rows


def tagged_examples(
    table: Table, columns: TaggedColumns, wanted: Target | None
) -> tuple[list[Example], Target]:
    """`wanted` settles whether tags without B- and I- mark entities."""
    table.notes.append(
        f"text in {table.shown(columns.text)}, character spans in {table.shown(columns.tags)}"
        if columns.layout == "spans"
        else f"tokens in {table.shown(columns.text)}, tags in {table.shown(columns.tags)}"
    )
    if columns.layout == "spans":
        return list(_from_spans(table, columns)), "tags"
    sentences = list(
        (_from_lists if columns.layout == "lists" else sentences_from_token_rows)(table, columns)
    )
    counts = Counter(tag for sentence in sentences for tag in sentence.tags)
    if counts.keys() == {"_"}:
        raise UnlabelledError(
            f"No token has a tag in {table.shown(columns.tags)}.", "Fill it in, or ", use("label"), "."
        )
    is_speech = bool(table.with_name([columns.tags], names.PART_OF_SPEECH))
    if wanted == "token_tags" or (wanted != "tags" and _mark_no_spans(counts, is_speech)):
        table.notes.append("each token has a tag of its own")
        return [_example(table, s, s.tokens, [*map(sys.intern, s.tags)]) for s in sentences], "token_tags"
    _name_numbered_tags(table, sentences)
    _settle_unknown_tags(table, sentences)
    has_outside = _check_tags(table, sentences)
    return [
        _example(table, s, *_in_letters(s.tokens, to_iob2(s.tags, has_outside))) for s in sentences
    ], "tags"


def _in_letters(tokens: Sequence[str], tags: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Where a file's Chinese words end gives its entities away, and new text comes without that."""
    if all(map(str.isascii, tokens)):
        return tokens, tags
    letters, own = [], []
    for parts, tag in zip(map(letters_of, tokens), tags, strict=True):
        letters += parts
        own += [tag, *[tag if tag == "O" else sys.intern("I" + tag[1:])] * (len(parts) - 1)]
    return letters, own


def _mark_no_spans(counts: Counter[str], is_speech: bool) -> bool:
    """Entities leave many tokens outside them. In Twitter's parts of speech, O is a pronoun."""
    if not counts or any(parse_tag(tag)[0] in ("B", "I") and len(tag) > 2 for tag in counts):
        return False
    commonest = counts.most_common(1)[0][0]
    is_bare = not parse_tag(commonest)[0] and counts["O"] + counts["o"] < _OUTSIDE_SHARE * counts.total()
    return is_speech or (is_bare and not all(map(_WHOLE.fullmatch, counts)))


def _example(table: Table, sentence: Sentence, tokens: Sequence[str], tags: Sequence[str]) -> Example:
    text = " ".join(sentence.tokens)
    limits.refuse_long_text(text, f"{table.unit} {sentence.number}")
    table.places.append((sentence.number, sentence.last))
    return Example(text, tokens=tuple(tokens), tags=tuple(tags), extra=sentence.extra)


def _other_cells(table: Table, row: list[str], columns: TaggedColumns) -> dict[str, str]:
    return {table.name(at): row[at] for at in range(table.width) if at not in (columns.text, columns.tags)}


def _from_spans(table: Table, columns: TaggedColumns) -> Iterator[Example]:
    # Label Studio leaves the cell empty where a finished task has no entities; others write [].
    empty_means_none = not any(row[columns.tags].strip() == "[]" for row in table.rows)
    rows, textless, unlabelled, listless = [], [], [], []
    for row, number in zip(table.rows, table.numbers, strict=True):
        text, cell, place = row[columns.text], row[columns.tags].strip(), f"{table.unit} {number}"
        items = cell_list(cell) if cell else []
        if items is None:
            raise DataError(
                f"{quoted(cell)} at {place} is not a list of entities.", "Write [[start, end, label]]."
            )
        if not text.strip():
            textless.append(number)
        elif not cell and not empty_means_none:
            unlabelled.append(number)
        else:
            limits.refuse_long_text(text, place)
            listless += [number] * (not cell)
            rows.append((row, number, [parse_entity(item, place) for item in items]))
    unit = counting_unit((row[columns.text], entities) for row, _, entities in rows)
    if unit != CHARACTERS:
        table.warnings.append(
            Finding(f"Counted the offsets in {unit}, which puts the entities on their words.")
        )
    misplaced, overlapped, widened, blank = [], [], [], []
    for row, number, entities in rows:
        text = row[columns.text]
        try:
            result = tokenise(text, in_characters(text, entities, unit), f"{table.unit} {number}")
        except DataError:
            misplaced.append(number)
            if len(misplaced) > _MISPLACED_SHARE * len(rows):
                raise
            continue
        overlapped += [number] * result.overlapped
        widened += [number] * result.widened
        blank += [number] * result.had_blank
        table.places.append((number, table.last_line(row, number)))
        yield Example(text, tokens=result.tokens, tags=result.tags, extra=_other_cells(table, row, columns))
    table.warn(textless, "Left out {} without text")
    table.warn(unlabelled, "Left out {} without an annotation")
    table.warn(misplaced, "Left out {} with an entity that is not at its offsets")
    table.warn(listless, "Took {} without a list of spans to have no entities")
    table.warn(blank, "Left out entities of nothing but white space in {}")
    table.warn(overlapped, "Kept the longest of overlapping entities in {}")
    table.warn(widened, "Widened an entity to whole words in {}; check the offsets")


def _from_lists(table: Table, columns: TaggedColumns) -> Iterator[Sentence]:
    textless, unlabelled, blanks = [], [], []
    for row, number in zip(table.rows, table.numbers, strict=True):
        tokens, tags = cell_items(row[columns.text]), [tag.strip() for tag in cell_items(row[columns.tags])]
        if "..." in tags:
            raise DataError(
                f"The tags at {table.unit} {number} were cut short with '...', as NumPy prints a long array.",
                "Turn the arrays into lists before saving, or save as JSON or Parquet.",
            )
        if not "".join(tokens).strip():
            textless.append(number)
        elif not tags:
            unlabelled.append(number)
        elif len(tokens) != len(tags) or not all(tags):
            raise DataError(
                f"{table.unit.capitalize()} {number} has {len(tokens)} tokens "
                f"and {sum(map(bool, tags))} tags.",
                "Give one tag for each token, or ",
                use("task", "sentence"),
                " if these are classes.",
            )
        else:
            kept = [at for at, token in enumerate(tokens) if token.strip()]
            blanks += [number] * (len(kept) < len(tokens))
            extra, last = _other_cells(table, row, columns), table.last_line(row, number)
            yield Sentence(number, [tokens[at] for at in kept], [tags[at] for at in kept], extra, last)
    table.warn(textless, "Left out {} without text")
    table.warn(unlabelled, "Left out {} without tags")
    table.warn(blanks, "Left out blank tokens in {}")


def _name_numbered_tags(table: Table, sentences: list[Sentence]) -> None:
    """Numbers with no names do not say which is O, but most tokens lie outside entities."""
    if not sentences or not all(_WHOLE.fullmatch(tag) for each in sentences for tag in each.tags):
        return
    for sentence in sentences:
        sentence.tags = [tag.removesuffix(".0") for tag in sentence.tags]
    counts = Counter(tag for sentence in sentences for tag in sentence.tags)
    outside = max(counts, key=lambda tag: (counts[tag], tag == "0"))
    fix = "Replace the numbers with tags such as O, B-PER and I-PER."
    if outside != "0" and 2 * counts[outside] <= counts.total():
        cause = f"Its tags are numbers ({listed(counts)}) with no names, so entities cannot be told from other tokens."
        raise DataError(cause, fix)
    for sentence in sentences:
        sentence.tags = ["O" if tag == outside or tag[0] == "-" else tag for tag in sentence.tags]
    cause = (
        f"Its tags are numbers with no names. Took {outside} as outside any entity and each other number as a "
        "type, so an entity whose B- and I- tags have different numbers is cut in two."
    )
    table.warnings.append(Finding.of(cause, fix))


def _settle_unknown_tags(table: Table, sentences: list[Sentence]) -> None:
    unsure = [sentence for sentence in sentences if UNKNOWN in sentence.tags]
    if unsure and any("O" in sentence.tags for sentence in sentences):
        for sentence in unsure:
            sentence.tags = ["O" if tag == UNKNOWN else tag for tag in sentence.tags]
        table.warn([each.number for each in unsure], "Took the unknown tag '-' as O in {}", "sentence")


def _check_tags(table: Table, sentences: list[Sentence]) -> bool:
    """Refuses tags that cannot be read with certainty, and says whether any token lies outside entities."""
    first_seen = {tag: sentence.number for sentence in reversed(sentences) for tag in sentence.tags}
    bare = [tag for tag in first_seen if not parse_tag(tag)[0]]
    has_outside = any(parse_tag(tag)[0] == "O" for tag in first_seen)
    if bare and any(parse_tag(tag)[0] in ("B", "I") and len(tag) > 2 for tag in first_seen):
        raise DataError(
            f"The tag {quoted(bare[0])} in the sentence at {table.unit} {first_seen[bare[0]]} has no "
            "B- or I- prefix, unlike the others.",
            "Write O, or a prefix and a type such as B-PER.",
        )
    if bare:
        table.notes.append(
            "a run of one type is one entity" if has_outside else "each token is its own entity"
        )
    return has_outside
