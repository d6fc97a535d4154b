"""Split files to one corpus, with one set of labels."""

import gc
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..corpus import About, Corpus, Example, Origin, Target
from ..errors import DataError, Finding, use
from . import limits
from .files.content import plain_or_packed, read_bytes
from .files.decoding import decode
from .formats.detect import read_table
from .names import split_named
from .options import ReadOptions
from .split_file import SplitFile, blaming, read_like, read_train
from .tables.label_sets import refuse_lists
from .tables.labels import are_numbers, class_spellings, doubts_about_target, number_spellings
from .tables.table import Table, UnlabelledError
from .wording import listed, quoted

Splits = dict[str, list[Example]]


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Rows hold no cycles, and searching millions of them for some takes much of a read's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_cycle_collection()
def read_corpus(
    corpus_name: str,
    paths: Mapping[str, Path],
    options: ReadOptions,
    *,
    found: Collection[str] = (),
    guessed: Collection[str] = (),
    classes: Sequence[str] | None = None,
) -> Corpus:
    """Reads `paths` by split, and the splits that train's own file holds.

    `found` are the splits that nobody chose by hand: an unlabelled test is passed over, and dev stands in.
    The `guessed` splits are read without `options`. `classes` name numbered labels or tags.
    """
    path = paths["train"]
    train = read_train(path, options, classes)
    parts = {split: (name, f"{path}: {name}", part) for split, (name, part) in train.table.held_out.items()}
    found = {*found, *parts.keys() - paths.keys()}
    parts |= {split: (file.name, str(file), partial(read_table, file)) for split, file in paths.items()}
    names = {split: name for split, (name, _, _) in parts.items()}
    files, notes, paths = {"train": train}, [], dict(paths)
    for split in filter(parts.__contains__, ("dev", "test")):
        name, where, part = parts[split]
        try:
            with blaming(where):
                files[split] = read_like(train, part, ReadOptions() if split in guessed else options)
        except UnlabelledError:
            if split == "dev" or split not in found:
                raise
            notes.append(f"{name} has no labels and is not used")
    if "dev" in found and "test" not in files:
        files["test"], names["test"] = files.pop("dev"), names["dev"]
        paths.pop("test", None)
        paths |= {"test": paths["dev"]} if "dev" in paths else {}
        notes.append(f"{names['test']} is the test set, as there is no labelled test file")
    label = train.columns.label
    splits = {split: train.table.with_class_names(label, file.examples) for split, file in files.items()}
    with blaming(path):
        target, label_warnings = _unify_labels(splits, train, options)
    # What holds for train, such as the choice of columns, is not said again of dev and test.
    warnings = [
        warning.within(names[split]) if len(files) > 1 else warning
        for split, file in files.items()
        for warning in file.table.warnings
        if split == "train" or not (warning.fix and warning in train.table.warnings)
    ]
    if len(files) > 1:
        notes.insert(0, ", ".join(f"{split} from {names[split]}" for split in files))
    return Corpus(
        name=corpus_name,
        kind=train.columns.kind,
        train=splits["train"],
        dev=splits.get("dev", ()),
        test=splits.get("test", ()),
        target=target,
        about=About(label_names=_names_of_numbers(path, splits["train"]) if target == "labels" else {}),
        findings=(*warnings, *label_warnings),
        reading="; ".join([", ".join(train.table.notes), *notes]),
        sheets={split: file.sheet for split, file in files.items() if file.sheet},
        origins={split: _origin(paths.get(split), names[split], file.table) for split, file in files.items()},
    )


def _origin(path: Path | None, name: str, table: Table) -> Origin:
    part = "train" if path else split_named(name) or ""
    return Origin(path, part, table.format, table.separator, table.unit, table.places)


def _names_of_numbers(train: Path, examples: Sequence[Example]) -> dict[str, str]:
    """From a labels.txt beside the file, with a line for each of the labels 0, 1, 2 and so on."""
    if (file := plain_or_packed(train.absolute().with_name("labels.txt"))) is None:
        return {}
    lines = filter(None, map(str.strip, decode(read_bytes(file), None).text.split("\n")))
    names = {str(number): name for number, name in enumerate(lines)}
    used = {label for example in examples for label in example.tags}
    return names if used <= names.keys() and len(set(names.values())) == len(names) <= 2 * len(used) else {}


def _unify_labels(splits: Splits, file: SplitFile, options: ReadOptions) -> tuple[Target, list[Finding]]:
    """Gives each label one spelling in all `splits`. `file` is train's."""
    if file.target == "span":
        return "span", []
    train = _count(splits["train"], file.target)
    others = _count([*splits.get("dev", ()), *splits.get("test", ())], file.target)
    is_guess = not (file.target or options.target)
    is_number = are_numbers(train, file.table.separator == ";") if is_guess else options.target == "number"
    target: Target = file.target or ("number" if is_number else "class")
    if target == "number":
        spellings, warnings = number_spellings(train + others), list[Finding]()
    else:
        if is_guess:
            refuse_lists(train + others)
        spellings, warnings = class_spellings(train, others, "entity types" if target == "tags" else "labels")
    distinct = {str(float(spellings[label])) if target == "number" else spellings[label] for label in train}
    if target == "tags" and not distinct:
        cause = "It has only one label, 'O': no token is in an entity."
        raise DataError(cause, "Tag some, or ", use("label"), ".")
    if target != "tags" and len(distinct) == 1:
        cause = f"It has only one label, {quoted(distinct.pop())}, so there is nothing to tell apart."
        raise DataError(
            cause, "Add rows with another label, or ", use("label"), " if that is the wrong column."
        )
    if target == "class" and others and distinct.isdisjoint(spellings[label] for label in others):
        raise DataError(
            f"Its labels ({listed(map(quoted, sorted(distinct)))}) share nothing with those of the dev or "
            f"test file ({listed(map(quoted, sorted(others)))}).",
            "Spell the labels alike in every file.",
        )
    if target == "labels":
        rows = sum(map(len, splits.values()))
        limits.refuse_past(rows * len(distinct), limits.MAX_CELLS, "rows times labels")
    if is_guess:
        warnings += doubts_about_target(distinct, target == "number")
    if target == "labels" or any(old != new for old, new in spellings.items()):
        for split, examples in splits.items():
            splits[split] = [_respelt(example, target, spellings) for example in examples]
    return target, warnings


def _count(examples: Iterable[Example], target: Target | None) -> Counter[str]:
    if target == "tags":
        return Counter(tag[2:] for example in examples for tag in example.tags if tag != "O")
    return Counter(
        (tag for row in examples for tag in row.tags) if target else (row.label for row in examples)
    )


def _respelt(example: Example, target: Target, spellings: Mapping[str, str]) -> Example:
    if target in ("class", "number"):
        return replace(example, label=spellings[example.label])
    if target == "tags":
        tags = [tag if tag == "O" else tag[:2] + spellings[tag[2:]] for tag in example.tags]
    else:
        tags = [spellings[tag] for tag in example.tags]
    return replace(example, tags=tuple(sorted(set(tags)) if target == "labels" else tags))
