"""Every finished model of a study, from cheapest to dearest: the rungs of its first look, and its heads."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..corpus import ScoreName
from ..scoring import SCORES, Array
from ..store import parts
from ..store.memo import remembered
from ..store.read import Study
from ..study import FULL, Contender, Cost, Footprint, Limits
from .comparison import FOLD_WIDENING, Comparison, Entry, training_luck
from .curves import draws, reference_of
from .intervals import Estimate

HEADS: dict[str, str] = {"cnn": "CNN", "bilstm": "BiLSTM", "bilstm-crf": "BiLSTM-CRF", "span": "span head"}


@dataclass(frozen=True)
class Rung:
    embedding: str
    name: str
    score: float  # on the rows that it was tested on
    low: float
    high: float
    rows_tested: int
    levelled_score: float  # what it is compared by; it differs only for a model that was tested on one fold
    median_ms: float | None
    disk_bytes: int | None
    memory_bytes: int | None
    contextual: bool
    depth: int | None
    cross_validated: Estimate | None = None  # on the training rows, where the study has test rows of its own

    def fits(self, budget: Limits) -> bool:
        """What was not measured is not ruled out."""
        return (self.median_ms or 0) <= (budget.max_ms or np.inf) and (self.disk_bytes or 0) <= 1e6 * (
            budget.max_mb or np.inf
        )


class Ladder:
    def __init__(self, study: Study, score: ScoreName) -> None:
        whole, first, heads = study.whole, parts.look(study.whole), parts.held_out(study)
        self.score, self.fraction = (
            score,
            FULL if first else max(parts.finished_fractions(heads), default=FULL),
        )
        self.home: dict[str, Study] = {each.key: first for each in first.manifest.trained} if first else {}
        # TF-IDF and the majority class are both. Their rung has more rows, unless it had only a sample.
        sampled = bool(whole.manifest.look and whole.manifest.look.sample)
        if first or parts.finished_fractions(heads):
            for each in (whole if first else heads).manifest.trained:
                if whole.runs_of(each, self.fraction) and (sampled or each.key not in self.home):
                    self.home[each.key] = heads if each in heads.manifest.trained else whole
        own = [
            self._named(home.contender(key), beside_rungs=first is not None)
            for key, home in self.home.items()
        ]
        self.on_test = whole.view((*own, *parts.given(whole)), "test")  # where all of them have answers
        self.view = first or self.on_test  # the rows that they are compared on
        self.contenders = {each.key: each for each in own}
        self.pending = tuple(each for each in whole.manifest.trained if each.key not in self.home)
        self.costs = _costs(whole, own)
        self.comparison = self.compared(score)
        self.rungs = {each.key: self._rung(each) for each in sorted(own, key=self._price)}

    def keys(self, *roles: str) -> list[str]:
        """Cheapest first."""
        return [key for key in self.rungs if self.contenders[key].role in roles]

    @property
    def real(self) -> list[str]:
        return self.keys("cheap", "contextual", "fine_tuned")

    @property
    def is_climbing(self) -> bool:
        """Whether rungs of the first look are still to come."""
        look = self.view.whole.manifest.look
        return look is not None and bool(
            look.waiting or any(not self.view.runs_of(r, FULL) for r in look.rungs)
        )

    def answers(self, key: str) -> list[Array]:
        """Each seed's, on the rows of its home."""
        return [self.home[key].predicted(run) for run in self.home[key].runs_at(key, self.fraction)]

    def score_on_test(self, key: str) -> float:
        """The rows where given predictions can meet it."""
        study, scorer = self.on_test, SCORES[self.score]
        runs = study.runs_at(key, self.fraction)
        return float(np.mean([scorer(study.gold("test"), study.predicted(run)) for run in runs]))

    def compared(self, score: ScoreName, floor: str | None = None) -> Comparison:
        """With `floor`, the usual answer joins them under that key."""
        known = _comparisons(self.view.whole)
        if (score, floor) not in known:
            known[score, floor] = self._compare(score, floor)
        return known[score, floor]

    def _compare(self, score: ScoreName, floor: str | None) -> Comparison:
        gold, entries = self.view.gold("test"), {key: self._entry(key, score) for key in self.home}
        if floor:
            usual = self.view.task.usual_answer(self.view.gold("train").values)
            entries[floor] = Entry([np.full(len(gold.values), usual)])
        return Comparison(SCORES[score], gold, entries, FOLD_WIDENING if self.view.scope == "folds" else 1)

    def _entry(self, key: str, score: ScoreName) -> Entry:
        home, seeds = self.home[key], self.answers(key)
        run, luck = home.runs_at(key, self.fraction)[0], 0.0
        if run.rate is not None:
            luck = training_luck(run.n_train, [SCORES[score](home.gold("test"), each) for each in seeds])
        if home.scope == self.view.scope:
            return Entry(seeds, None, luck)
        return Entry(seeds, np.searchsorted(self.view.rows("test"), home.rows("test")), luck)

    def _rung(self, contender: Contender) -> Rung:
        key, home, cost = contender.key, self.home[contender.key], self.costs.get(contender.key)
        own, beside = _estimate(home, key, self.fraction, self.score), parts.training_folds(home.whole)
        return Rung(
            embedding=key,
            name=contender.name,
            score=own.value,
            low=own.low,
            high=own.high,
            rows_tested=len(home.rows("test")),
            levelled_score=self.comparison.scores[key],
            median_ms=cost.median_ms if cost else None,
            disk_bytes=cost.disk_bytes if cost else None,
            memory_bytes=cost.memory_bytes if cost else None,
            contextual=contender.is_contextual,
            depth=contender.depth,
            cross_validated=_estimate(beside, key, FULL, self.score)
            if beside and contender.cross_validated
            else None,
        )

    def _price(self, contender: Contender) -> tuple[float, ...]:
        """By measured time, and by the size of the computation while any of them is unmeasured."""
        if all(key in self.costs for key in self.contenders):
            # However a busy machine timed them, a model is never cheaper than one whose work it also does.
            within = [key for key, each in self.contenders.items() if _does_part_of(each, contender)]
            time = max(self.costs[key].median_ms for key in within)
            ties = (contender.depth or 0, not contender.cross_validated, contender.adaptation is not None)
            return contender.role != "floor", time, *ties
        size = (
            (contender.depth or 12) * contender.dimension**2
            if contender.is_contextual
            else contender.dimension
        )
        return contender.role != "floor", size, not contender.cross_validated

    def _named(self, contender: Contender, beside_rungs: bool) -> Contender:
        if (
            not beside_rungs
            or contender.cross_validated
            or not contender.dimension
            or contender.role == "fine_tuned"
        ):
            return contender
        head = HEADS[self.home[contender.key].manifest.recipe.architecture.head]
        return contender.model_copy(update={"name": f"{contender.name} under the {head}"})


@remembered
def _comparisons(study: Study) -> dict[tuple[ScoreName, str | None], Comparison]:
    """They outlast a ladder, since no margin or budget changes them."""
    return {}


def _does_part_of(part: Contender, whole: Contender) -> bool:
    """Or all of it, as an adapted encoder does the plain one's work."""
    if part.depth is None or part.source != whole.source:
        return part == whole
    has_no_more_on_top = part.cross_validated or (part.role == whole.role and not whole.cross_validated)
    reads_no_more = (part.most_pieces or 0) <= (whole.most_pieces or 0)
    return has_no_more_on_top and reads_no_more and part.depth <= (whole.depth or 0)


def _estimate(study: Study, key: str, fraction: Fraction, score: ScoreName) -> Estimate:
    return draws(study, key, fraction, score, key == reference_of(study).key).estimate()


def _costs(study: Study, contenders: list[Contender]) -> dict[str, Cost | Footprint]:
    """A study without a first look has only the full measurements."""
    if quick := study.look_costs():
        found = (
            (each.key, (quick.rungs if each.cross_validated else quick.held_out).get(each.key))
            for each in contenders
        )
        return {key: footprint for key, footprint in found if footprint}
    full = study.costs()
    return {cost.embedding: cost for cost in (full.models if full else ())}
