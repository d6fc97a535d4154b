"""Tables that hold tagged sentences: a token a row, lists of tokens and tags, or character spans."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from ...corpus import Example, Target
from ...errors import DataError, use
from ...shipping.runtime.splitter import letters_of
from .. import limits, names
from ..tables.cells import cell_items
from ..tables.columns import Columns
from ..tables.table import Table, UnlabelledError
from ..wording import listed, quoted
from .character_spans import span_examples
from .tags import UNKNOWN, parse_tag, to_iob2
from .token_rows import Sentence, sentences_from_token_rows

_WHOLE = re.compile(r"-?\d+(\.0)?")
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
    limits.refuse_long_text(text, table.place(sentence.number))
    table.places.append((sentence.number, sentence.last))
    return Example(text, tokens=tuple(tokens), tags=tuple(tags), extra=sentence.extra)


def _from_lists(table: Table, columns: Columns) -> Iterator[Sentence]:
    others, known = table.other_columns(columns.text, columns.label), table.names_of_numbers(columns.label)
    textless, unlabelled, blanks = [], [], []
    for number, row in table.numbered():
        tokens = cell_items(row[columns.text])
        tags = [known.get(tag, tag).strip() for tag in cell_items(row[columns.label])]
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
            cause = f"{table.place(number).capitalize()} has {len(tokens)} tokens and {sum(map(bool, tags))} tags."
            raise DataError(
                cause, "Give one tag for each token, or ", use("task", "sentence"), " if these are classes."
            )
        else:
            kept = [at for at, token in enumerate(tokens) if token.strip()]
            blanks += [number] * (len(kept) < len(tokens))
            extra, last = {name: row[at] for name, at in others.items()}, table.last_line(row, number)
            yield Sentence(number, [tokens[at] for at in kept], [tags[at] for at in kept], extra, last)
    table.warn_of(textless, "Left out {} without text")
    table.warn_of(unlabelled, "Left out {} without tags")
    table.warn_of(blanks, "Left out blank tokens in {}")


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
    table.warn(cause, fix)


def _settle_unknown_tags(table: Table, sentences: list[Sentence]) -> None:
    unsure = [sentence for sentence in sentences if UNKNOWN in sentence.tags]
    if unsure and any("O" in sentence.tags for sentence in sentences):
        for sentence in unsure:
            sentence.tags = ["O" if tag == UNKNOWN else tag for tag in sentence.tags]
        table.warn_of([each.number for each in unsure], "Took the unknown tag '-' as O in {}", "sentence")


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
