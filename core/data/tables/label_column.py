"""Which column is the label: by name, then by content. A close call is said aloud."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ...errors import DataError, use
from .. import names
from ..names import name_key, name_words
from ..options import ReadOptions
from ..wording import listed
from .cells import flag
from .labels import label_key
from .profiles import Profile
from .table import Table, UnlabelledError

Profiles = dict[int, Profile]
Flags = dict[int, list[bool | None]]

_FEW_ROWS = 10
_ONE_HOT_SHARE = 0.8  # of rows; the others have no label
_LABEL_WORDS = {*names.LABEL, *names.ASPECT}
_NOT_A_LABEL = {"id", "confidence", "date", "time", "prob", "probability", "pred", "predicted", "prediction"}


def named_labels(table: Table, columns: Profiles, options: ReadOptions) -> tuple[tuple[int, ...], str | None]:
    """The label's column, or one for each class. With "" as their `joiners` where a row may have several."""
    flags = _flags(table, columns) if table.names else {}
    if one_hot := _one_hot(table, columns, flags):
        return one_hot, None
    if multi_hot := _multi_hot(table, columns, flags, options):
        return multi_hot, ""
    return _named(table, columns), None


def _named(table: Table, columns: Profiles) -> tuple[int, ...]:
    usable = {at: profile for at, profile in columns.items() if not profile.is_running_text}
    if plain := table.with_name(usable, names.LABEL):
        filled = [at for at in plain if columns[at].filled] or plain
        name = name_key(table.name(filled[0]))
        return (_only(table, [at for at in filled if name_key(table.name(at)) == name]),)
    usable = {at: profile for at, profile in usable.items() if profile.filled}
    partly_named = [at for at in usable if usable[at].is_label_like and _is_named(table, at, _LABEL_WORDS)]
    aspects, scores = table.with_name(usable, names.ASPECT), table.with_name(usable, names.SCORE)
    annotations = [at for at in table.with_name(usable, ["annotations"]) if usable[at].is_list]
    found = aspects or partly_named or scores or annotations
    return (_only(table, [at for at in found if usable[at].distinct > 1] or found),) if found else ()


def _is_named(table: Table, column: int, wanted: set[str]) -> bool:
    words = set(name_words(table.name(column)))
    return bool(words & wanted) and not words & _NOT_A_LABEL


def _only(table: Table, candidates: list[int], doubt: str = "Several columns could be the label") -> int:
    if len(candidates) > 1:
        shown = listed(
            f"{table.shown(at)} (such as {max(table.sample(at))[:20]!r})" for at in sorted(candidates)
        )
        raise DataError(f"{doubt}: {shown}.", use("label"), ".")
    return candidates[0]


def _one_hot(table: Table, columns: Profiles, flags: Flags) -> tuple[int, ...]:
    """Named columns of 0 and 1 with a single 1 in each row, as spaCy's cats and pandas' dummies are."""
    if table.named("label", "class", "target") in columns:
        return ()
    for group in (*_by_first_word(table, flags).values(), list(flags)):
        ones = Counter(sum(map(bool, row)) for row in zip(*(flags[at] for at in group), strict=True))
        if len(group) > 1 and max(ones) == 1 and ones[1] >= _ONE_HOT_SHARE * ones.total():
            return tuple(group)
    return ()


def _multi_hot(
    table: Table, columns: Profiles, found: Iterable[int], options: ReadOptions
) -> tuple[int, ...]:
    """Named columns of 0 and 1, of which a row may have any. Beside a named label they say something else."""
    bookkeeping = table.with_name(columns, names.IDENTIFIER + names.BOOKKEEPING)
    flags = [at for at in found if at not in bookkeeping]
    others = {at: columns[at] for at in columns if at not in (*flags, *bookkeeping)}
    if (
        len(flags) < 2
        or (options.target and not options.wants_labels)
        or table.with_name(others, names.LABEL)
    ):
        return ()
    for word, group in _by_first_word(table, flags).items():
        if word in _LABEL_WORDS and len(group) > 1:
            return tuple(group)
    if _named(table, others):
        return ()
    if options.wants_labels:
        return tuple(flags)
    shown = listed(map(table.shown, flags))
    if any(_is_named(table, at, _LABEL_WORDS) or table.with_name([at], names.SCORE) for at in flags):
        if len(flags) > 2:
            cause = f"Several columns hold 0 and 1: {shown}."
            table.warn(cause, "If each is a label, ", use("task", "multilabel"), ".")
        return ()
    if len(flags) == 2 and any(each.is_label_like and not each.is_wordy for each in others.values()):
        return ()
    table.warn(f"Took each of {shown} as a label.", use("label"), " to choose one, or some.")
    return tuple(flags)


def _flags(table: Table, columns: Profiles) -> Flags:
    """One stray value does not make a label's column another kind. It is refused when the rows are read."""
    flags = {at: [*map(flag, table.sample(at))] for at in columns if columns[at].distinct <= 5}
    return {
        at: values
        for at, values in flags.items()
        if columns[at].filled and values.count(None) <= (len(values) > _FEW_ROWS and True in values)
    }


def _by_first_word(table: Table, columns: Iterable[int]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for at in columns:
        groups[(name_words(table.name(at)) or [""])[0]].append(at)
    return groups


def label_by_content(table: Table, columns: Profiles, is_number_target: bool) -> int:
    bookkeeping = table.with_name(columns, names.IDENTIFIER + names.BOOKKEEPING)
    filled = [at for at in columns if columns[at].filled and at not in bookkeeping]
    usable = {at: columns[at] for at in filled if not columns[at].is_running_text}
    likely = [at for at in usable if usable[at].is_label_like]
    likely = [at for at in likely if usable[at].distinct > 1] or likely
    if not likely and len(usable) == 1:  # too few rows for labels to repeat, or whole quantities
        (lone,) = usable.values()
        likely = [*usable] if lone.variety < 1 or lone.distinct <= _FEW_ROWS or is_number_target else []
    if not likely:
        cause = f"No label column was found among {table.shown_all()}."
        raise UnlabelledError(cause, "Add labels, or ", use("label"), ".")
    if table.names is None and len(likely) > 1:
        # Without names, class numbers beside codes or words are the label, as in CoLA.
        whole = [column for column in likely if usable[column].is_whole]
        is_binary = len(whole) == 1 and usable[whole[0]].distinct <= 2
        chosen = whole[0] if is_binary else likely[0]
        others = [column for column in likely if column != chosen]
        # And a coarse label comes before the fine ones that divide it.
        if is_binary or all(_settles(table, other, chosen) for other in others):
            _mention(table, chosen, others)
            return chosen
    return _only(table, likely)


def weigh_rivals(table: Table, label: int, columns: Profiles) -> None:
    """Names the other columns that could be meant, unless they only spell the same labels another way."""
    values = set(table.sample(label)) - {""}
    is_plain = _is_named(table, label, {*names.LABEL})
    classes = [at for at, each in columns.items() if each.is_label_like and each.distinct > 1]

    def is_rival(at: int) -> bool:
        cells = table.sample(at)
        if values.isdisjoint(cells) and _settles(table, at, label) and _settles(table, label, at):
            return False
        return (
            _is_named(table, at, _LABEL_WORDS | {*names.SCORE, *names.JUDGEMENT})
            # Beside a rating or a topic, a 0 or 1 may be the label.
            or (not is_plain and columns[at].distinct == 2 and None not in map(flag, cells))
            or (not columns[at].is_numeric and len(values.intersection(cells)) > 1)
        )

    if label in table.maybe_uploaded:
        rivals = {*classes} - {*table.with_name(classes, names.IDENTIFIER + names.BOOKKEEPING)}
        _only(table, [label, *rivals], "The export does not show which column holds the annotation")
    elif table.names and (others := [*filter(is_rival, classes)]):
        _mention(table, label, others)


def name_codes(table: Table, label: int, options: ReadOptions) -> None:
    """Classes numbered from 0 or 1 take their names from a column such as intent that matches them one to one."""
    if options.target == "number":
        return
    for at in table.columns:
        if at == label or not _is_named(table, at, _LABEL_WORDS):
            continue
        if (found := Profile(table.sample(at))).is_numeric or found.is_list:
            continue
        spelt = Counter((row[label], row[at].strip()) for row in table.rows if row[label].strip())
        pairs = {(label_key(code), label_key(name)) for code, name in spelt}
        of_code = {label_key(code): name for (code, name), _ in reversed(spelt.most_common())}
        codes = [str(code) for code in range(len(pairs) + 1)]
        if len({name for _, name in pairs if name}) == len(pairs) == len(of_code.keys() & codes):
            table.class_names = {table.name(label): [of_code.get(c, c) for c in codes], **table.class_names}
            table.notes.append(f"class names in {table.shown(at)}")
            return


def _settles(table: Table, column: int, other: int) -> bool:
    """Whether each value of `column` always stands beside one value of `other`."""
    cells, others = ([*map(label_key, table.sample(at))] for at in (column, other))
    return len(set(zip(cells, others, strict=True))) == len(set(cells))


def _mention(table: Table, label: int, others: list[int]) -> None:
    cause = f"Took {table.shown(label)} as the label, not {listed(map(table.shown, others))}."
    table.warn(cause, use("label"), " to change it.")
