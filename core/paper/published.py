"""The figures that Arora et al. (2020) published, by the name of our reference study. None of them is ours."""

from dataclasses import dataclass
from typing import Literal

Rival = Literal["random", "glove"]
RIVALS: tuple[Rival, ...] = ("random", "glove")
METRIC_ORDER = ("complexity", "ambiguity", "unseen")


@dataclass(frozen=True)
class Row:
    """A row of Table 1, on dev. Pairs are in the order of RIVALS."""

    bert: float
    gaps: tuple[float, float]  # the rival's score less BERT's
    ratios: tuple[int, int]


TABLE_1 = {
    "conll2003": Row(94.8, (-9.1, -2.7), (16, 4)),
    "trec": Row(95.8, (-10.3, -6.0), (4, 4)),
    "mpqa": Row(89.6, (-4.7, -0.9), (16, 1)),
    "cr": Row(88.5, (-5.0, -3.5), (16, 4)),
    "subj": Row(97.7, (-8.7, -3.3), (256, 16)),
    "sst": Row(91.6, (-11.2, -6.4), (256, 64)),
    "mr": Row(85.9, (-13.4, -6.9), (256, 16)),
    "rte": Row(61.0, (-1.8, -2.5), (1, 64)),
    "mrpc-untokenised": Row(84.8, (-8.8, -6.9), (16, 4)),
    "qqp-subset": Row(86.5, (-9.2, -6.8), (16, 16)),
    "cola": Row(51.7, (-34.6, -40.1), (64, 256)),
    "stsb": Row(85.6, (-29.1, -19.8), (64, 16)),
    "qnli-subset": Row(84.6, (-15.8, -9.5), (64, 16)),
    "mnli-subset": Row(78.8, (-17.1, -12.0), (64, 16)),
    "sst2": Row(91.3, (-15.9, -12.8), (256, 64)),
}

# Tables 2 and 4: (Abs, Rel) in METRIC_ORDER.
SLICES: dict[Rival, dict[str, tuple[tuple[float, float], ...]]] = {
    "random": {
        "conll2003": ((4.6, 1.4), (7.7, 2.0), (5.0, 1.4)),
        "mr": ((-5.4, 0.7), (3.3, 1.3), (1.2, 1.1)),
        "subj": ((-1.8, 0.8), (6.7, 2.3), (0.9, 1.1)),
        "cr": ((0.6, 1.1), (3.0, 1.8), (4.1, 2.4)),
        "sst": ((7.4, 2.1), (8.7, 2.4), (2.3, 1.2)),
        "trec": ((5.1, 1.7), (5.9, 1.8), (4.4, 1.5)),
        "mpqa": ((7.9, 13.5), (7.1, 12.4), (1.3, 1.4)),
    },
    "glove": {
        "conll2003": ((6.7, 4.0), (5.9, 3.3), (-1.4, 0.8)),
        "mr": ((-0.6, 0.9), (6.5, 2.5), (-1.0, 0.9)),
        "subj": ((-1.8, 0.6), (4.4, 6.0), (-1.3, 0.6)),
        "cr": ((1.2, 1.5), (-2.4, 0.4), (0.0, 1.0)),
        "sst": ((7.8, 5.3), (6.0, 3.2), (-2.8, 0.6)),
        "trec": ((2.2, 1.4), (8.1, 4.1), (3.7, 1.8)),
        "mpqa": ((6.6, -3.2), (2.9, -1.8), (0.4, 3.0)),
    },
}

# Table 3, times 100.
DIAGNOSTIC: dict[str, dict[str, float]] = {
    "Lexical Semantics": {"bert": 19, "random": 14, "glove": 13},
    "Predicate-Argument Structure": {"bert": 33, "random": 20, "glove": 20},
    "Logic": {"bert": 12, "random": 15, "glove": 13},
    "Knowledge": {"bert": 10, "random": 17, "glove": 13},
    "Overall": {"bert": 50.0, "random": 47.5, "glove": 46.5},
}

# Section 2.1: time, and memory.
COSTS = {
    "bert": ("about 10 ms, on a GPU", "440 MB"),
    "activations": ("", "5 to 10 GB"),
    "glove": ("negligible", "480 MB, for 400,000 words"),
    "random": ("negligible", "1.6 MB, for 400,000 words"),
}
