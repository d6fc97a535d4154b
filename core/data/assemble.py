"""Split files to one corpus, with one set of labels."""

import gc
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..corpus import About, Corpus, Example, Origin, Target
from ..errors import DataError, Finding, use
from . import limits
from .folders import names_of_numbers
from .names import split_named
from .options import ReadOptions
from .split_file import SplitFile, blaming, file_part, read_like, read_train, with_class_names
from .tables.columns import Columns
from .tables.label_sets import refuse_lists
from .tables.labels import (
    are_numbers,
    class_spellings,
    doubts_about_target,
    number_spellings,
)
from .tables.table import ListNames, Table, UnlabelledError
from .wording import listed, quoted

Splits = dict[str, list[Example]]


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Rows hold no cycles, and searching millions of them for some takes much of a read's time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_cycle_collection()
def read_corpus(
    corpus_name: str,
    paths: Mapping[str, Path],
    options: ReadOptions,
    *,
    found: Collection[str] = (),
    own_options: Mapping[str, ReadOptions] | None = None,
    list_names: ListNames | None = None,
    classes: Sequence[str] | None = None,
) -> Corpus:
    """Reads `paths` by split, and the splits that train's own file holds.

    `found` are the splits that nobody chose by hand: an unlabelled test is passed over, and dev stands in.
    `own_options` replace `options` for a split. `classes` and `list_names` name integer labels and tags.
    """
    path = paths["train"]
    train = read_train(path, options, list_names or {})
    parts = {split: (name, f"{path}: {name}", part) for split, (name, part) in train.table.held_out.items()}
    found = {*found, *parts.keys() - paths.keys()}
    parts |= {
        split: (file.name, str(file), file_part(file, list_names or {})) for split, file in paths.items()
    }
    names = {split: name for split, (name, _, _) in parts.items()}
    files, notes, paths = {"train": train}, [], dict(paths)
    for split in ("dev", "test"):
        if split not in parts:
            continue
        name, where, part = parts[split]
        try:
            with blaming(where):
                file = read_like(train, part, (own_options or {}).get(split, options))
                _refuse_withheld_labels(file, train)
            files[split] = file
        except UnlabelledError:
            if split == "dev" or split not in found:
                raise
            notes.append(f"{name} has no labels and is not used")
    if "dev" in found and "test" not in files:
        files["test"], names["test"] = files.pop("dev"), names["dev"]
        paths.pop("test", None)
        paths |= {"test": paths["dev"]} if "dev" in paths else {}
        notes.append(f"{names['test']} is the test set, as there is no labelled test file")
    if classes is None and isinstance(train.columns, Columns):
        classes = train.table.class_names.get(train.table.name(train.columns.label))
    splits = {split: with_class_names(file.examples, classes) for split, file in files.items()}
    with blaming(path):
        if (target := train.target) is None:
            target, label_warnings = _unify_labels(
                splits, options, decimal_comma=train.table.separator == ";"
            )
        elif target == "span":
            label_warnings = []
        else:
            label_warnings = _unify_entity_types(splits) if target == "tags" else _unify_tags(splits, target)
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
        kind=train.kind,
        train=splits["train"],
        dev=splits.get("dev", ()),
        test=splits.get("test", ()),
        target=target,
        about=About(label_names=names_of_numbers(path, splits["train"]) if target == "labels" else {}),
        findings=(*warnings, *label_warnings),
        reading="; ".join([", ".join(train.table.notes), *notes]),
        sheets={split: file.sheet for split, file in files.items() if file.sheet},
        origins={split: _origin(paths.get(split), names[split], file.table) for split, file in files.items()},
    )


def _origin(path: Path | None, name: str, table: Table) -> Origin:
    part = "train" if path else split_named(name) or ""
    return Origin(path, part, table.format, table.separator, table.unit, table.places)


def _refuse_withheld_labels(file: SplitFile, train: SplitFile) -> None:
    """The Hub writes −1 for a withheld label, but −1 is real where train has it too."""
    if file.label_keys == {"-1"} and "-1" not in train.label_keys:
        raise UnlabelledError("Every label is -1, which marks it as withheld.", "Use a labelled file.")


def _held_out(splits: Splits) -> Iterable[Example]:
    return (example for split, examples in splits.items() if split != "train" for example in examples)


def _unify_labels(splits: Splits, options: ReadOptions, decimal_comma: bool) -> tuple[Target, list[Finding]]:
    train = Counter(example.label for example in splits["train"])
    others = Counter(example.label for example in _held_out(splits))
    regression = options.target == "number" or (options.target is None and are_numbers(train, decimal_comma))
    warnings: list[Finding] = []
    if regression:
        spellings = number_spellings(train + others)
        distinct = {str(float(spellings[label])) for label in train}
    else:
        if options.target is None:
            refuse_lists(train + others)
        spellings, warnings = class_spellings(train, others)
        distinct = {spellings[label] for label in train}
    if len(distinct) == 1:
        raise _one_label(distinct.pop())
    if others and not regression and not distinct & {spellings[label] for label in others}:
        raise DataError(
            f"Its labels ({listed(map(quoted, sorted(distinct)))}) share nothing with those of the dev or "
            f"test file ({listed(map(quoted, sorted(others)))}).",
            "Spell the labels alike in every file.",
        )
    if options.target is None:
        warnings += doubts_about_target(distinct, regression)
    for examples in splits.values():
        for at, example in enumerate(examples):
            if spellings[example.label] != example.label:
                examples[at] = replace(example, label=spellings[example.label])
    return "number" if regression else "class", warnings


def _unify_tags(splits: Splits, target: Target) -> list[Finding]:
    train, others = (
        Counter(tag for example in examples for tag in example.tags)
        for examples in (splits["train"], _held_out(splits))
    )
    spellings, warnings = class_spellings(train, others)
    if len(distinct := {spellings[tag] for tag in train}) == 1:
        raise _one_label(distinct.pop())
    if target == "labels":
        limits.refuse_past(
            len(distinct) * sum(map(len, splits.values())), limits.MAX_CELLS, "rows times labels"
        )
    for examples in splits.values():
        for at, example in enumerate(examples):
            spelt = [spellings[tag] for tag in example.tags]
            if (tags := tuple(sorted(set(spelt)) if target == "labels" else spelt)) != example.tags:
                examples[at] = replace(example, tags=tags)
    return warnings


def _one_label(label: str) -> DataError:
    cause = f"It has only one label, {quoted(label)}, so there is nothing to tell apart."
    return DataError(cause, "Add rows with another label, or ", use("label"), " if that is the wrong column.")


def _unify_entity_types(splits: Splits) -> list[Finding]:
    train, others = (
        Counter(tag[2:] for example in examples for tag in example.tags if tag != "O")
        for examples in (splits["train"], _held_out(splits))
    )
    if not train:
        raise DataError(
            "It has only one label, 'O': no token is in an entity.", "Tag some, or ", use("label"), "."
        )
    spellings, warnings = class_spellings(train, others, "entity types")
    if any(old != new for old, new in spellings.items()):
        for examples in splits.values():
            for at, example in enumerate(examples):
                tags = tuple(tag if tag == "O" else tag[:2] + spellings[tag[2:]] for tag in example.tags)
                examples[at] = replace(example, tags=tags)
    return warnings
