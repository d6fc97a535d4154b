"""Labels that contradict each other: those of like rows, of copies, and of two classes that seem to be one."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..scoring import Array
from ..slices.vocabulary import vocabulary_of
from ..store.memo import remembered
from ..store.read import Study
from .suspects import suspects_of

_NEIGHBOURS, _CANDIDATES, _LEAST_COSINE = 3, 40, 0.15
_FEWEST_ROWS = 10  # of a class that is compared with another
_MOST_SEPARATION = 0.7  # the chance that a row of each is put in the right order; a coin has 0.5
_LEAST_TOGETHER = 0.5  # of the probability that their rows would give to other classes by chance


def nearest_that_disagree(study: Study, row: int) -> list[int]:
    """The rows with the most words in common and another label. Those with the suggested label come first."""
    gold = study.all_gold
    if not (disagrees := study.task.labelled_otherwise(gold, gold.values, row)).any():
        return []
    vectors = vocabulary_of(study).vectors
    cosines = disagrees * (vectors @ vectors[[row]].toarray()[0])
    near = np.argsort(-cosines, kind="stable")[:_CANDIDATES]
    near = near[cosines[near] >= _LEAST_COSINE]
    differs = study.task.labelled_otherwise(gold, suspects_of(study).suggested, row)[near]
    return list(near[np.argsort(differs, kind="stable")][:_NEIGHBOURS].tolist())


@remembered
def conflicting_copies(study: Study) -> list[list[int]]:
    """Groups of rows with one text and several labels. For single labels, near copies count too."""
    gold, family = study.all_gold, study.task.should_agree(np.array(study.content_ids()), study.copies())
    _, first, family = np.unique(family, return_index=True, return_inverse=True)
    wrong = study.task.misses(gold, gold.values[gold.items_of(first[family])])
    torn = np.flatnonzero(np.isin(family, family[gold.example_of_item[wrong]]))
    torn = torn[np.argsort(family[torn], kind="stable")]
    edges = [*np.unique(family[torn], return_index=True)[1], len(torn)]
    return sorted((torn[start:end].tolist() for start, end in pairwise(edges)), key=len, reverse=True)


@dataclass(frozen=True)
class Twins:
    """Two classes that the models tell from the others, and hardly from each other. The larger is first."""

    classes: tuple[int, int]
    rows: tuple[int, int]
    separation: float


@remembered
def twin_classes(study: Study) -> list[Twins]:
    suspects = suspects_of(study)
    if suspects.probabilities is None or suspects.probabilities.shape[1] < 3:
        return []
    return twins_in(study.all_gold.values[suspects.order], suspects.probabilities[suspects.order])


def twins_in(labels: Array, shares: Array) -> list[Twins]:
    sizes, given = np.bincount(labels, minlength=shares.shape[1]), np.zeros((shares.shape[1],) * 2)
    np.add.at(given, labels, shares)
    np.fill_diagonal(given, 0)
    found = []
    for pair in {frozenset(each) for each in enumerate(given.argmax(1).tolist())}:
        if len(pair) < 2 or sizes[list(pair)].min() < _FEWEST_ROWS:
            continue
        one, other = sorted(pair, key=lambda at: (-sizes[at], at))
        rows = np.isin(labels, (one, other))
        both = shares[rows][:, [one, other]]
        together = (both.sum(1).mean() - rows.mean()) / max(1 - rows.mean(), 1e-9)
        lean, is_one = both[:, 0] / both.sum(1).clip(min=1e-12), labels[rows] == one
        others = np.sort(lean[~is_one])
        below = sum(np.searchsorted(others, lean[is_one], side).mean() for side in ("left", "right"))
        separation = float(below / 2 / len(others))
        if together >= _LEAST_TOGETHER and separation <= _MOST_SEPARATION:
            found.append(Twins((one, other), (int(sizes[one]), int(sizes[other])), separation))
    return sorted(found, key=lambda twins: (twins.separation, twins.classes))
