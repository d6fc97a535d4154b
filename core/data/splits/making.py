"""From a corpus as given to the rows of a study: their splits, their folds, and the order of the training subsets."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...corpus import Corpus, Example, ScoreName, digest
from ...errors import DataError, Option
from ...scoring import Array
from ...study import FOLDS, NO_FOLD, Dataset, Split
from ...tasks import task_of, task_type
from ..checks import check_carved
from ..wording import counted
from .copies import near_copies
from .related import find_related
from .splitters import ByGroup, ByPassage, ByTime, Splitter, draw_lots

MIN_ROWS = 20


@dataclass(frozen=True)
class Splits:
    """The arrays have an entry per row, in the stored order: train, dev, test."""

    dataset: Dataset
    examples: dict[Split, Sequence[Example]]
    folds: Array
    groups: Array  # rows that are held out together, and resampled together
    copies: Array  # rows whose texts are nearly the same

    def described(self, **fields: object) -> "Splits":
        """With these fields of its dataset."""
        return replace(self, dataset=self.dataset.replace(**fields))


def make_splits(
    corpus: Corpus,
    seed: int,
    max_train: int | None = None,
    score: ScoreName | None = None,
    group_by: str | None = None,
    time_by: str | None = None,
    auto_split: bool = True,
) -> Splits:
    """A split that was not given is carved from train.

    Where no column is named, `auto_split` holds rows out by one that is found to tie them together.
    """
    if len(corpus.train) < MIN_ROWS:
        raise DataError(
            f"{corpus.name} has {counted(len(corpus.train), 'training row')}, too few to train on. "
            f"Give at least {MIN_ROWS}; a few hundred make a useful study."
        )
    splitter, everyone = _splitter(corpus, group_by, time_by), corpus.examples
    copies = near_copies(everyone, task_type(corpus).strata(everyone))
    carve = partial(_carve, corpus, seed, max_train, copies)
    splits = None
    if len(np.unique(copies)) >= FOLDS:
        with suppress(DataError):
            splits = carve(splitter, copies)
    # Too few families to hold one out are split like templates. The study then finds the copies, and says so.
    splits = splits or carve(splitter, near_copies(everyone))
    scores = task_type(corpus).scores_for(splits.dataset.labels)
    if score is not None and score not in scores:
        raise DataError(
            f"The score '{score}' does not apply to {corpus.name}. Use one of: {', '.join(scores)}."
        )
    if auto_split and not group_by and not time_by:
        for related in find_related(corpus, task_of(splits.dataset), copies[: len(corpus.train)]):
            with suppress(DataError):
                by_column = (ByTime if related.drifts else ByGroup)(corpus.train, related.column)
                splits = carve(by_column, copies).described(related=related)
                break
    return splits.described(score=score or splits.dataset.score)


def _carve(
    corpus: Corpus, seed: int, max_train: int | None, copies: Array, splitter: Splitter, families: Array
) -> Splits:
    """`families` are the copies that are to stay together."""
    task, everyone, pooled = task_type(corpus), corpus.examples, len(corpus.train) + len(corpus.dev)
    names = splitter.names(everyone, families)
    lots = draw_lots(names[:pooled], seed)
    folds = np.concatenate([(lots * FOLDS).astype(np.int8), np.full(len(corpus.test), NO_FOLD, np.int8)])
    rows: dict[Split, Array] = {
        "test": np.arange(pooled, len(everyone)),
        "dev": np.arange(len(corpus.train), pooled),
    }
    carved, free = tuple(split for split in rows if not len(rows[split])), np.ones(len(corpus.train), bool)
    for split in carved:
        rows[split] = np.flatnonzero(splitter.take(split, corpus.train, lots[: len(free)], free))
        free[rows[split]] = False
        if not len(rows[split]) or free.sum() < MIN_ROWS // 4:
            raise splitter.refusal(corpus.train).within(f"No {split} split can be taken from {corpus.name}")
    if not splitter.tests_on_a_fold:
        folds[rows["test"]] = NO_FOLD

    # Sorted first, so that the order of the file's rows cannot matter.
    train = sorted(np.flatnonzero(free).tolist(), key=lambda row: _by_content(everyone[row]))
    order = stratified_order(task.strata([everyone[row] for row in train]), np.random.default_rng(seed))
    rows = {"train": np.array(train)[order][:max_train], "dev": rows["dev"], "test": rows["test"]}
    examples: dict[Split, Sequence[Example]] = {
        split: [everyone[row] for row in own] for split, own in rows.items()
    }
    task.validate(examples["train"], examples["test"])
    labels = task.labels_of(everyone)
    tested, known = (set(task.labels_of(examples[split])) for split in ("test", "train"))
    if "test" in carved and labels and not tested & known:
        raise splitter.refusal(corpus.train).within(f"No test split can be taken from {corpus.name}")

    about, scores, findings = corpus.about, task.scores_for(labels), corpus.findings
    if note := splitter.note(examples["train"], {split: examples[split] for split in sorted(carved)}):
        dev, test = (examples[split] if split in carved else () for split in ("dev", "test"))
        findings += tuple(check_carved(replace(corpus, train=examples["train"], dev=dev, test=test)))
    dataset = Dataset(
        name=corpus.name,
        title=about.title or corpus.name,
        kind=corpus.kind,
        target=task.target,
        variant=task.variant,
        labels=labels,
        label_names=dict(about.label_names),
        positive_label=about.positive_label,
        allows_none=any(map(task.has_none, corpus.train)),
        # A benchmark keeps the score that it is known by.
        score=about.score or (scores[0] if about.title else task.default_score(corpus.train)),
        rows={split: len(own) for split, own in rows.items()},
        carved=carved,
        capped_from=len(train) if len(rows["train"]) < len(train) else None,
        fingerprint=fingerprint_of(examples),
        credit=about.credit,
        licence=about.licence,
        note=" ".join(filter(None, (about.note, note))),
        reading=corpus.reading,
        language=corpus.language,
        warnings=tuple(map(str, findings)),
        findings=findings,
    )
    number = {name: at for at, name in enumerate(sorted(set(names)))}
    stored, groups = np.concatenate(list(rows.values())), np.array([number[name] for name in names])
    return Splits(dataset, examples, folds[stored], groups[stored], copies[stored])


def _by_content(row: Example) -> tuple[tuple[str, ...], str, tuple[str, ...]]:
    return row.texts, row.label, () if row.tokens else row.tags


def fingerprint_of(examples: Mapping[Split, Sequence[Example]]) -> str:
    return digest([[(e.content_id, e.label, e.tags, *e.answers) for e in own] for own in examples.values()])


def _splitter(corpus: Corpus, group_by: str | None, time_by: str | None) -> Splitter:
    if group_by and time_by:
        raise DataError(
            "There are two ways to split here.", "Drop ", Option("group_by"), " or ", Option("time_by"), "."
        )
    if time_by and corpus.dev and corpus.test:
        cause = f"has nothing to split, as {corpus.name} has its own dev and test."
        raise DataError(cause, "Drop it.", what=Option("time_by"))
    if group_by:
        return ByGroup(corpus.train, group_by)
    if time_by:
        return ByTime(corpus.train, time_by)
    return ByPassage() if corpus.target == "span" else Splitter()


def stratified_order(strata: Array, rng: np.random.Generator) -> Array:
    """A shuffle that opens with one member of each stratum, then keeps every prefix in proportion."""
    position = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = rng.permutation(np.flatnonzero(strata == stratum))
        position[members] = (np.arange(len(members)) + rng.random(len(members))) / len(members)
        position[members[0]] -= 1
    return np.argsort(position, kind="stable")
