"""From a corpus as given to the three splits of a study, with the training rows in subset order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..corpus import Corpus, Example, ScoreName, digest
from ..errors import DataError
from ..scoring import Array
from ..study import Dataset, Split
from ..tasks import task_type
from ..tasks.base import Task

MIN_ROWS = 20
# Share of the rows, and the most rows, of a split that has to be carved. Test is large because its size
# sets the width of every interval.
CARVED_SIZES: dict[Split, tuple[float, int]] = {"test": (0.2, 10_000), "dev": (0.1, 2_000)}


@dataclass(frozen=True)
class Splits:
    dataset: Dataset
    examples: dict[Split, Sequence[Example]]  # in the stored order: train, dev, test


def make_splits(
    corpus: Corpus, seed: int, max_train: int | None = None, score: ScoreName | None = None
) -> Splits:
    if len(corpus.train) < MIN_ROWS:
        raise DataError(
            f"{corpus.name} has {len(corpus.train)} training rows, too few to train on. "
            f"Give at least {MIN_ROWS}; a few hundred make a useful study."
        )
    if max_train is not None and max_train < 2:
        raise DataError(f"--max-train {max_train} leaves too few rows to train on. Give a larger number.")
    task, rng = task_type(corpus), np.random.default_rng(seed)
    train = list(corpus.train)
    held_out: dict[Split, Sequence[Example]] = {"test": corpus.test, "dev": corpus.dev}
    carved = tuple(split for split, examples in held_out.items() if not examples)
    for split in carved:
        share, most = CARVED_SIZES[split]
        train, held_out[split] = _carve(train, min(round(share * len(corpus.train)), most), task, rng)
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
        note=about.note,
        reading=corpus.reading,
        warnings=corpus.warnings,
    )
    return Splits(dataset, examples)


def stratified_order(strata: Array, rng: np.random.Generator) -> Array:
    """A shuffle that opens with one member of each stratum, then keeps every prefix in proportion."""
    position = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = rng.permutation(np.flatnonzero(strata == stratum))
        position[members] = (np.arange(len(members)) + rng.random(len(members))) / len(members)
        position[members[0]] -= 1
    return np.argsort(position, kind="stable")


def _carve(
    examples: list[Example], size: int, task: type[Task], rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Moves about `size` rows out, keeping identical texts together and one text of each stratum behind."""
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
    leaving = set(taken)
    return [e for row, e in enumerate(examples) if row not in leaving], [examples[row] for row in taken]
