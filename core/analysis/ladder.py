"""Every finished model of a study, from cheapest to dearest: the rungs of its first look, and its heads."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..corpus import ScoreName
from ..scoring import SCORES, Array
from ..store import parts
from ..store.costs import Footprint, costs_of
from ..store.keys import has_suffix
from ..store.memo import remembered
from ..store.read import Study
from ..study import FULL, Contender, Limits, Method, Run
from . import timing
from .comparison import Comparison, Entry, deviation_of, draws_on, widening_of
from .curves import draws
from .intervals import Estimate
from .operating import Operation, Point, operation_of, scored, usual_answers
from .switching import Switch

CASCADE = "cascade"
_CLEARLY_SMALLER = 2  # times, on disk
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
    median_ms: float | None  # for the cascade, the mean
    p95_ms: float | None
    disk_bytes: int | None
    memory_bytes: int | None
    contextual: bool
    depth: int | None
    method: Method
    converged: bool  # False for a fine-tuned model that was still improving, or ended under its own probe
    cross_validated: Estimate | None = None  # on the training rows, where the study has test rows of its own
    price: float | None = None  # of 1,000 rows, where a given model has one
    point: Point | None = None  # where the study has an operating point
    parts: tuple[str, ...] = ()  # the cascade's two
    handed_on: float | None = None  # the share of rows that its second part answers
    hands_on_below: float | None = None  # its first part's uncalibrated confidence

    @property
    def shift(self) -> float:
        """From its score on its own rows to the one that it is compared by, and promised at."""
        return self.levelled_score - self.score

    @property
    def levelled(self) -> Estimate:
        return Estimate(self.levelled_score, self.low + self.shift, min(100, self.high + self.shift))

    @property
    def meets_goal(self) -> bool:
        return self.point is None or self.point.met

    def fits(self, budget: Limits, slack: float = 1) -> bool:
        """What was not measured cannot be shown to fit. `slack` is a factor on the time that is allowed."""
        if self.median_ms is None:
            return budget == Limits()
        is_small = (self.disk_bytes or 0) <= 1e6 * (budget.max_mb or np.inf)
        return is_small and self.median_ms <= slack * (budget.max_ms or np.inf)


class Ladder:
    """One that `looks_ahead` is for planning: it scores a partly tested model as if its other folds were to follow."""

    def __init__(self, study: Study, score: ScoreName, looks_ahead: bool = False) -> None:
        whole, first, heads = study.whole, parts.look(study.whole), parts.held_out(study)
        self.score, self._looks_ahead = score, looks_ahead
        self.fraction = FULL if first else max(parts.finished_fractions(heads), default=FULL)
        self.views: dict[str, Study] = {each.key: first for each in first.manifest.trained} if first else {}
        for each in parts.rungs(whole):
            self.views.setdefault(each.key, parts.of_rungs(whole, [each]))
        # A model with a suffix adds nothing to its cross-validated twin, unless that had only a sample.
        sampled = bool(whole.manifest.look and whole.manifest.look.sample)
        if first or parts.finished_fractions(heads):
            for each in (whole if first else heads).manifest.trained:
                if whole.runs_of(each, self.fraction) and (sampled or not has_suffix(each)):
                    self.views[each.key] = heads if each in heads.manifest.trained else whole
        own = [_named(view, key) if first else view.contender(key) for key, view in self.views.items()]
        self.on_test = whole.view((*own, *parts.given(whole)), "test")  # where all of them have answers
        self.view = first or self.on_test  # the rows that they are compared on
        given = parts.given(whole) if own else ()
        self.views |= {each.key: parts.answered_by(self.view, each) for each in given}
        self.contenders = {each.key: each for each in (*own, *given)}
        self.pending = tuple(
            c for c in whole.manifest.trained if c.key not in self.views and not has_suffix(c)
        )
        self.costs = timing.settled(own, costs_of(whole))
        self._cascade: list[Operation] = []
        self.most_handed_on = 1.0  # the share of the rows that the budget allows the cascade
        self.comparison = self.compared(score)
        times = {key: cost.median_ms for key, cost in self.costs.items()}
        prices = {each.key: timing.price(each, own, times) for each in own}
        for each in given:
            prices[each.key] = timing.given_price(stated := whole.given(each.key).cost)
            if stated:
                self.costs[each.key] = Footprint(median_ms=stated.median_ms, disk_bytes=stated.disk_bytes)
        # Of two that cost the same, the better comes first.
        order = sorted((*own, *given), key=lambda each: (prices[each.key], -self.comparison.scores[each.key]))
        self.rungs = {rung.embedding: rung for rung in _ties_settled(map(self._single_rung, order))}

    def keys(self, *roles: str) -> list[str]:
        """Of single models, cheapest first."""
        return [key for key in self.rungs if key != CASCADE and self.contenders[key].role in roles]

    def parts(self, key: str) -> tuple[str, ...]:
        """The single models that it is made of."""
        return self.rungs[key].parts if key == CASCADE else (key,)

    @property
    def plain_score(self) -> ScoreName:
        """One that tells models apart, even where none of them meets a target."""
        goal = self.view.goal
        return "average_precision" if goal.catches else self.view.dataset.score if goal.score else self.score

    @property
    def contextual(self) -> list[str]:
        return self.keys("contextual", "fine_tuned")

    @property
    def converged(self) -> list[str]:
        """Of the fine-tuned and taught models."""
        return [key for key in self.keys("fine_tuned") if self.rungs[key].converged]

    @property
    def is_all_linear(self) -> bool:
        """Whether its contextual models are all linear, and so only a lower bound on what an encoder can do."""
        return all(each.method == "linear" for each in self.contenders.values() if each.is_contextual)

    @property
    def real(self) -> list[str]:
        return self.keys("cheap", "contextual", "fine_tuned")

    @property
    def choices(self) -> list[str]:
        """What may be recommended: those, and any given model that has a cost."""
        real = self.real
        return [key for key in self.rungs if key in real or (key in self.costs and key in self.keys("given"))]

    def within(self, keys: list[str], budget: Limits, slack: float = 1) -> list[str]:
        return [key for key in keys if self.rungs[key].fits(budget, slack)]

    def gap(self, one: str, other: str) -> Estimate:
        """The lead of one over the other, wherever it is quoted. Between a model with context and one without, the
        interval allows for either having been picked as the best of its kind."""
        sides = [self.contextual, self.keys("cheap") or self.keys("floor")]

        def picked_from(key: str, rival: str) -> list[str]:
            led = (keys for keys in sides if keys and rival not in keys and self.comparison.best(keys) == key)
            return next(led, [key])

        if (self.contenders[one].is_contextual, one) < (self.contenders[other].is_contextual, other):
            return -self.gap(other, one)
        return self.comparison.lead(picked_from(one, other), picked_from(other, one))

    def is_under_its_probe(self, key: str) -> bool:
        """Whether a fine-tuned model is shown to trail the linear one on the same layers, frozen."""
        own = self.contenders[key]
        linear = (each for each in self.contenders.values() if each.method == "linear")
        probes = [each.key for each in linear if timing.has_the_same_layers(each, own)][:1]
        return own.method == "finetuned" and bool(probes) and self.comparison.lead(probes, [key]).low > 0

    def worth_tuning(self, chosen: str | None, budget: Limits) -> list[str]:
        """Frozen encoders within the budget that might gain more than the usual margin over `chosen` if fine-tuned.

        That is any of them until one has converged, and then a wider one that already scores as much as `chosen`.
        """
        tuned = [self.contenders[key] for key in self.converged]
        widest, scores = max((each.dimension for each in tuned), default=0), self.comparison.scores
        return [
            key
            for key in self.within(self.keys("contextual"), budget, timing.NOISE)
            if self.contenders[key].dimension > widest
            and (not tuned or chosen is None or scores[key] >= scores[chosen])
        ]

    @property
    def is_tuning(self) -> bool:
        return self.view.whole.manifest.tuning is not None

    @property
    def is_unfinished(self) -> bool:
        """Whether rungs of the first look are still to come."""
        look = self.view.whole.manifest.look
        return look is not None and bool(
            look.waiting or any(not (r.by_fold or self.view.runs_of(r, FULL)) for r in look.rungs)
        )

    def runs(self, key: str) -> list[Run]:
        """Of a single model, one for each seed."""
        return self.views[key].runs_at(key, self.fraction)

    def answers(self, key: str, score: ScoreName | None = None) -> list[Array]:
        """Each seed's, on the rows that it answered, in the form that the score reads."""
        if key == CASCADE:
            return [each.scored(score or self.score) for each in self._cascade]
        return [scored(self.views[key], run, score or self.score) for run in self.runs(key)]

    def operations(self, key: str) -> list[Operation]:
        """Each seed's."""
        if key == CASCADE:
            return self._cascade
        return [operation_of(self.views[key], run) for run in self.runs(key)]

    def compared(self, score: ScoreName, floor: str | None = None) -> Comparison:
        """With `floor`, the usual answer joins them under that key."""
        known = _comparisons(self.view.whole, self._looks_ahead and score == self.view.goal.score)
        if (score, floor) not in known:
            entries = {key: self._entry(key, score, key) for key in self.views if key != CASCADE}
            if floor:
                entries[floor] = Entry([usual_answers(self.view, score)])
            known[score, floor] = Comparison(
                SCORES[score], self.view.gold("test"), entries, widening_of(self.view)
            )
        return known[score, floor]

    def _entry(self, key: str, score: ScoreName, trained: str) -> Entry:
        """`trained` is the model whose seeds it has: itself, or the cascade's second."""
        view, seeds = self.views[key], self.answers(key, score)
        run = view.runs_at(trained, self.fraction)[0]
        deviation = deviation_of(run, (SCORES[score](view.gold("test"), each) for each in seeds))
        if len(view.rows("test")) == len(self.view.rows("test")):
            return Entry(seeds, None, deviation)
        # Fewer rows mean a more cautious threshold, which is the one that ships unless more folds follow.
        levelled = (view.cross_validated and self.is_tuning and self._looks_ahead) or score != view.goal.score
        return Entry(seeds, np.searchsorted(self.view.rows("test"), view.rows("test")), deviation, levelled)

    def _rung(self, key: str, score: Estimate, converged: bool) -> Rung:
        contender, cost, goal = self.contenders[key], self.costs.get(key), self.view.goal
        return Rung(
            embedding=key,
            name=contender.name,
            score=score.value,
            low=score.low,
            high=score.high,
            rows_tested=len(self.views[key].rows("test")),
            levelled_score=self.comparison.scores[key],
            median_ms=cost.median_ms if cost else None,
            p95_ms=cost.p95_ms if cost else None,
            disk_bytes=(cost.disk_bytes or None) if cost else None,
            memory_bytes=cost.memory_bytes if cost else None,
            contextual=contender.is_contextual,
            depth=contender.depth,
            method=contender.method,
            converged=converged,
            point=self.operations(key)[0].point if goal.score or goal.refuses else None,
        )

    def _single_rung(self, contender: Contender) -> Rung:
        key, view = contender.key, self.views[contender.key]
        is_improving = "still_improving" in self.runs(key)[0].flags
        converged = contender.role != "fine_tuned" or not (is_improving or self.is_under_its_probe(key))
        rung = self._rung(key, draws(view, key, self.fraction, self.score).estimate(), converged)
        if (beside := parts.training_folds(view.whole)) and contender in beside.manifest.trained:
            return replace(rung, cross_validated=draws(beside, key, FULL, self.score).estimate())
        stated = view.given(key).cost if contender.role == "given" else None
        return replace(rung, price=stated.price) if stated else rung

    def set_cascade(
        self,
        keys: tuple[str, str],
        view: Study,
        seeds: list[Operation],
        routing: Switch,
        cost: Footprint | None,
    ) -> None:
        """It joins once the single models are compared, since that decides which two it is made of."""
        first, second = (self.contenders[key] for key in keys)
        name = f"Cascade of {first.name} and {second.name}"
        self.contenders[CASCADE] = second.replace(
            key=CASCADE, name=name, depth=None, source="", adaptation=None
        )
        self.views[CASCADE], self._cascade = view, seeds
        self.costs.pop(CASCADE, None)
        self.rungs.pop(CASCADE, None)
        self.costs |= {CASCADE: cost} if cost else {}
        self.comparison = self.comparison.joined_by(CASCADE, self._entry(CASCADE, self.score, second.key))
        score = draws_on(view, SCORES[self.score], self.answers(CASCADE)).estimate()
        rung = self._rung(CASCADE, score, self.rungs[second.key].converged)
        rung = replace(rung, parts=keys, handed_on=routing.share, hands_on_below=routing.threshold)
        rungs, time = list(self.rungs.values()), cost.median_ms if cost else -np.inf
        quicker = [at for at, each in enumerate(rungs) if (each.median_ms or np.inf) <= time]
        rungs.insert(quicker[-1] + 1 if quicker else rungs.index(self.rungs[second.key]), rung)
        self.rungs = {each.embedding: each for each in rungs}


def _ties_settled(cheapest_first: Iterable[Rung]) -> list[Rung]:
    """Timing noise alone must not put a model behind one that is clearly larger and no better."""

    def outdoes(own: Rung, other: Rung) -> bool:
        if not (own.median_ms and other.median_ms and own.disk_bytes and other.disk_bytes):
            return False
        is_as_quick = own.median_ms <= timing.NOISE * other.median_ms
        is_smaller = _CLEARLY_SMALLER * own.disk_bytes <= other.disk_bytes
        return is_as_quick and is_smaller and own.levelled_score >= other.levelled_score

    placed: list[Rung] = []
    for rung in cheapest_first:
        placed.insert(
            next((at for at, other in enumerate(placed) if outdoes(rung, other)), len(placed)), rung
        )
    return placed


def _named(view: Study, key: str) -> Contender:
    """Beside the first look's models, one of the paper's is named with its head."""
    own = view.contender(key)
    if own.cross_validated or not own.dimension or own.role == "fine_tuned":
        return own
    return own.replace(name=f"{own.name} under the {HEADS[view.manifest.recipe.architecture.head]}")


@remembered
def _comparisons(study: Study, looks_ahead: bool) -> dict[tuple[ScoreName, str | None], Comparison]:
    """They outlast a ladder, since no margin or budget changes them."""
    return {}
