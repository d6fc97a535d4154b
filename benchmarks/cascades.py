"""Does a recommended cascade keep its promises? It judges the draws that `benchmarks.backtest` has stored."""

import argparse
from dataclasses import dataclass
from itertools import product
from statistics import fmean

import numpy as np

from core.analysis.cascade import CLEARLY_QUICKER, keeping_the_gain
from core.analysis.intervals import score_draws
from core.analysis.switching import switch
from core.scoring import SCORES, Array, cheapest_within
from core.store.notes import DEFAULT_MARGIN

from .backtest import (
    CHEAP,
    CONTEXTUAL,
    DATASETS,
    DRAWS,
    LADDER,
    SIZES,
    WHERE,
    WORK,
    covers,
    file_of,
    gold_of,
    promise,
)

_FIRST_WORK = 0.25  # in MiniLM's layers, as TF-IDF takes in the bundled studies


@dataclass(frozen=True)
class Kept:
    is_second_try: bool
    promised: float
    fresh: float
    covered: bool
    fresh_single: float  # of the model that would be recommended without cascades
    promised_share: float
    fresh_share: float
    quicker: float  # than that model, on the fresh rows


def judge(stored: dict[str, Array], name: str) -> Kept | None:
    """By the rule of `core.analysis.cascade`, with a time for each layer. None where no cascade is recommended."""
    score, (gold, unseen) = SCORES[DATASETS[name][0]], (gold_of(stored, where) for where in WHERE)
    inside, outside = (dict(zip(LADDER, stored[where].astype(np.int64), strict=True)) for where in WHERE)
    scores = {key: score(gold, each) for key, each in inside.items()}
    single, first = cheapest_within(DEFAULT_MARGIN, scores), max(CHEAP, key=scores.__getitem__)
    sure, sure_of_fresh = (stored[f"confidence {where}"][CHEAP.index(first)] for where in WHERE)
    found = []
    for second in dict.fromkeys([single, max(CONTEXTUAL, key=scores.__getitem__)] * (single in CONTEXTUAL)):
        routed = switch(score, gold, stored["folds"], sure, (inside[first], inside[second]), keeping_the_gain)
        handed_on = sure_of_fresh < routed.threshold
        promised = promise(score, gold, np.where(routed.switched, inside[second], inside[first]))
        fresh = score_draws(score, unseen, [np.where(handed_on, outside[second], outside[first])], False)
        time, fresh_time = (_FIRST_WORK + share * WORK[second] for share in (routed.share, handed_on.mean()))
        is_near = max(scores.values()) - promised.value <= DEFAULT_MARGIN
        if routed.share and is_near and CLEARLY_QUICKER * time <= WORK[single]:
            kept = Kept(
                second != single,
                promised.value,
                fresh.value,
                covers(promised, fresh),
                score(unseen, outside[single]),
                routed.share,
                float(handed_on.mean()),
                WORK[single] / fresh_time,
            )
            found.append((time, kept))
    return min(found, key=lambda each: each[0])[1] if found else None


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cascades", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--draws", type=int, default=DRAWS)
    asked = parser.parse_args()
    print(
        "| Rows | Second model | Recommended | Promised | Fresh | Covered | Single | Handed on | Fresh | Quicker |"
    )
    for size in SIZES:
        draws = product(asked.names or DATASETS, range(asked.draws))
        judged = [judge(dict(np.load(file_of(name, size, seed))), name) for name, seed in draws]
        for title, is_second_try in (("The single choice", False), ("The best", True)):
            if own := [each for each in judged if each and each.is_second_try == is_second_try]:
                mean = {field: fmean(vars(each)[field] for each in own) for field in vars(own[0])}
                print(
                    f"| {size:,} | {title} | {len(own)} of {len(judged)} | {mean['promised']:.1f} "
                    f"| {mean['fresh']:.1f} | {mean['covered']:.0%} | {mean['fresh_single']:.1f} "
                    f"| {mean['promised_share']:.0%} | {mean['fresh_share']:.0%} | {mean['quicker']:.1f}× |"
                )


if __name__ == "__main__":
    main()
