"""From a corpus as given to the three splits of a study, with the training rows in subset order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..corpus import Corpus, Example, ScoreName, digest
from ..data.checks import check_carved
from ..data.wording import counted
from ..errors import DataError, Finding
from ..scoring import Array
from ..study import Dataset, Split
from ..tasks import task_type
from ..tasks.base import Task
from .carving import ByGroup, ByTime

MIN_ROWS = 20
# Share of the rows, and the most rows, of a split that has to be carved. Test is large because its size
# sets the width of every interval.
CARVED_SIZES: dict[Split, tuple[float, int]] = {"test": (0.2, 10_000), "dev": (0.1, 2_000)}


@dataclass(frozen=True)
class Splits:
    dataset: Dataset
    examples: dict[Split, Sequence[Example]]  # in the stored order: train, dev, test
    findings: tuple[Finding, ...] = ()  # the dataset's warnings, as records


def make_splits(
    corpus: Corpus,
    seed: int,
    max_train: int | None = None,
    score: ScoreName | None = None,
    group_by: str | None = None,
    time_by: str | None = None,
) -> Splits:
    """A split that was not given is carved from train: stratified, or by the column that is named."""
    if len(corpus.train) < MIN_ROWS:
        raise DataError(
            f"{corpus.name} has {counted(len(corpus.train), 'training row')}, too few to train on. "
            f"Give at least {MIN_ROWS}; a few hundred make a useful study."
        )
    if max_train is not None and max_train < 2:
        raise DataError(f"--max-train {max_train} leaves too few rows to train on. Give a larger number.")
    task, rng = task_type(corpus), np.random.default_rng(seed)
    train = list(corpus.train)
    held_out: dict[Split, Sequence[Example]] = {"test": corpus.test, "dev": corpus.dev}
    carved = tuple(split for split, examples in held_out.items() if not examples)
    rule = _rule(corpus, group_by, time_by)
    for split in carved:
        share, most = CARVED_SIZES[split]
        size = min(round(share * len(corpus.train)), most)
        if rule is None:
            taken = _stratified_rows(train, size, task, rng)
        else:
            strata = np.zeros(len(train)) if corpus.regression else task.strata(train)
            taken = rule.take(train, size, strata, rng)
        leaving = set(taken)
        held_out[split] = [train[row] for row in taken]
        train = [example for row, example in enumerate(train) if row not in leaving]
        if rule and (not taken or len(train) < MIN_ROWS // 2):
            raise DataError(f"No {split} split can be taken from {corpus.name}: {rule.refusal(corpus.train)}")
        if not held_out[split]:
            raise DataError(
                f"No {split} split can be taken from {corpus.name}: it has too few distinct texts per label. "
                f"Check the text and label columns with `worthit check`, or give a file with --{split}."
            )
    ordered = [train[row] for row in stratified_order(task.strata(train), rng)][:max_train]
    task.validate(ordered, held_out["test"])

    examples: dict[Split, Sequence[Example]] = {
        "train": ordered,
        "dev": held_out["dev"],
        "test": held_out["test"],
    }
    note, findings = corpus.about.note, corpus.findings
    if rule:
        made: dict[str, Sequence[Example]] = {split: held_out[split] for split in reversed(carved)}
        note = f"{note} {rule.note(train, made)}".strip()
        result = replace(corpus, train=train, dev=made.get("dev", ()), test=made.get("test", ()))
        findings += tuple(check_carved(result))
    labels, about = task.labels_of(corpus.examples), corpus.about
    scores = task.scores_for(labels)
    if score is not None and score not in scores:
        raise DataError(
            f"The score '{score}' does not apply to {corpus.name}. Use one of: {', '.join(scores)}."
        )
    dataset = Dataset(
        name=corpus.name,
        title=about.title or corpus.name,
        kind=corpus.kind,
        target=task.target,
        labels=labels,
        label_names=dict(about.label_names),
        positive_label=about.positive_label,
        score=score or about.score or scores[0],
        rows={split: len(rows) for split, rows in examples.items()},
        carved=carved,
        capped_from=len(train) if len(ordered) < len(train) else None,
        fingerprint=digest([[(e.content_id, e.label, e.tags) for e in rows] for rows in examples.values()]),
        credit=about.credit,
        licence=about.licence,
        note=note,
        reading=corpus.reading,
        warnings=tuple(map(str, findings)),
    )
    return Splits(dataset, examples, findings)


def _rule(corpus: Corpus, group_by: str | None, time_by: str | None) -> ByGroup | ByTime | None:
    if group_by and time_by:
        raise DataError("--group-by and --time-by are two ways to make the splits. Drop either.")
    if (group_by or time_by) and corpus.dev and corpus.test:
        flag = "--group-by" if group_by else "--time-by"
        raise DataError(f"{flag} has nothing to split, as {corpus.name} has its own dev and test. Drop it.")
    if group_by:
        return ByGroup.of(corpus.train, group_by)
    return ByTime.of(corpus.train, time_by) if time_by else None


def stratified_order(strata: Array, rng: np.random.Generator) -> Array:
    """A shuffle that opens with one member of each stratum, then keeps every prefix in proportion."""
    position = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = rng.permutation(np.flatnonzero(strata == stratum))
        position[members] = (np.arange(len(members)) + rng.random(len(members))) / len(members)
        position[members[0]] -= 1
    return np.argsort(position, kind="stable")


def _stratified_rows(
    examples: list[Example], size: int, task: type[Task], rng: np.random.Generator
) -> list[int]:
    """About `size` rows to hold out, keeping identical texts together and one text of each stratum behind."""
    twins: dict[tuple[str, ...], list[int]] = {}
    for row, example in enumerate(examples):
        # Uncased BERT cannot tell apart texts that differ only in case or spacing.
        twins.setdefault(tuple(" ".join(text.casefold().split()) for text in example.texts), []).append(row)
    groups = list(twins.values())
    strata = task.strata(examples)[[group[0] for group in groups]]
    taken: list[int] = []
    for index in stratified_order(strata, rng)[len(np.unique(strata)) :][::-1]:
        if len(taken) + len(groups[index]) <= size:
            taken += groups[index]
    return taken
