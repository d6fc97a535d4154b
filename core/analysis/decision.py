"""All that the Verdict page and the top of a report say, for one set of the user's terms."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from ..corpus import ScoreName
from ..errors import WorthitError
from ..goal import Goal
from ..store import parts
from ..store.notes import kept_terms
from ..store.read import Study
from ..study import Limits
from ..tasks.goals import decisive_scores, settled_goal
from .answer import bert_of
from .cascade import add_cascade
from .classes import LabelGap, label_gaps
from .contrasts import Contrast, contrasts
from .curves import CurvePoint, curve_points
from .findings import findings
from .forecast import Ahead, Forecast, forecasts
from .groups import Group, compare_groups
from .labels_or_compute import BreakEven, Need, Prices, break_even, rows_needed
from .ladder import CASCADE, Ladder
from .operating import PrecisionCurve
from .recommendation import nearest_to_goal, recommend
from .verdict import decide

OfModel = TypeVar("OfModel", CurvePoint, Forecast)
OnCurve = TypeVar("OnCurve", CurvePoint, Ahead)


@dataclass(frozen=True)
class Terms:
    margin: float | None = None  # by default, the study's own
    score: ScoreName | None = None  # by default, the study's own
    target_score: float | None = None  # by default, what the contextual contender reaches
    prices: Prices = field(default_factory=Prices)
    budget: Limits = field(default_factory=Limits)  # over the study's own
    goal: Goal = field(default_factory=Goal)  # likewise; a `score` lifts the study's targets


class Decision:
    """The longer parts are worked out when first asked for. Those that need a verdict are empty without one."""

    def __init__(self, study: Study, terms: Terms, looks_ahead: bool = False) -> None:
        kept, asked = kept_terms(study.whole), terms.goal
        if terms.score and not asked.names_a_target:
            asked = asked.model_copy(update={"min_precision": 0})
        goal, budget = settled_goal(study.task, kept.goal, asked), kept.budget.updated(terms.budget)
        self.score = goal.score or terms.score or study.dataset.score
        self.margin = margin = kept.margin if terms.margin is None else terms.margin
        self.terms = replace(terms, margin=margin, goal=goal.alone)
        _check(study, terms, goal)
        self.ladder = ladder = Ladder(study.aiming_at(goal), self.score, looks_ahead)
        self.study, self.fraction = ladder.on_test, ladder.fraction
        found = findings(ladder, margin)
        add_cascade(ladder, margin, budget)
        self.recommendation = recommend(ladder, margin, budget, found)
        self.verdict = decide(ladder, margin, found)
        contextual, cheap = self.verdict.contextual, self.verdict.cheap
        self.pair = (contextual, cheap) if contextual and cheap else None

    @property
    def chosen(self) -> tuple[str, ...]:
        """The recommended model, or the two that the cascade is made of."""
        return self.ladder.parts(key) if (key := self.recommendation.embedding) else ()

    def recommended_in(self, study: Study) -> str | None:
        """The recommended model, or a cascade's second, if a view has it."""
        return next((each.key for each in study.manifest.contenders if each.key in self.chosen[-1:]), None)

    def few_that_matter(self, study: Study) -> list[str]:
        """Of a view's contenders: the recommended, the best, the best cheap one and BERT, in the view's order."""
        ladder, keys = self.ladder, [each.key for each in study.manifest.contenders]
        if not study.cross_validated:
            return keys
        # One that was tested on fewer rows than the recommended model would take those rows from the rest.
        fewest = ladder.rungs[advised].rows_tested if (advised := self.recommendation.embedding) else 0
        real = [key for key in ladder.real if key in keys and ladder.rungs[key].rows_tested >= fewest]
        bert = bert_of(ladder)
        kinds = (real, ladder.keys("cheap"), bert.keys if bert else ladder.keys("contextual"))
        groups = ([key for key in kind if key in real] for kind in kinds)
        chosen = {*self.chosen, *(ladder.comparison.best(group) for group in groups if group)}
        return [key for key in keys if key in chosen or study.contender(key).role == "given"]

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return contrasts(self.ladder, self.margin)

    @property
    def pair_view(self) -> Study:
        """The most rows that the verdict's two have both answered."""
        views = [self.ladder.views[key] for key in self.pair or ()]
        if not views or not all(view.cross_validated for view in views):
            return views[0] if views and views[0] is views[1] else self.study
        trained = dict.fromkeys(each for view in views for each in view.manifest.trained)
        return parts.of_rungs(self.study, trained)

    @property
    def few_on_the_pairs_rows(self) -> Study:
        view = self.pair_view
        # On the test split, linear models stand beside the heads only to give the pair its rows.
        is_mixed = view is self.study and view.whole.manifest.look
        keys = {*(self.pair or ()), *(() if is_mixed else self.few_that_matter(view))}
        return view.view(each for each in view.manifest.contenders if each.key in keys)

    @cached_property
    def points(self) -> list[CurvePoint]:
        """Each model's curve, from its own rows, and levelled as its score is."""
        return [
            _moved(each, self.ladder.rungs[each.embedding].shift) for each in self._on_own_rows(curve_points)
        ]

    @property
    def groups(self) -> list[Group]:
        return compare_groups(self.pair_view, *self.pair, self.fraction) if self.pair else []

    @property
    def label_gaps(self) -> list[LabelGap]:
        if self.pair is None or self.is_void:
            return []
        return label_gaps(self.pair_view, *self.pair, self.fraction, self.margin)

    @cached_property
    def precision_curves(self) -> list[PrecisionCurve]:
        """Of the recommended model and the verdict's two, where there is a class to catch or the model may abstain."""
        if self.study.goal == Goal() and self.score != "average_precision":
            return []
        first = self.recommendation.embedding or nearest_to_goal(self.ladder, self.recommendation.budget)
        keys = dict.fromkeys((first, *(self.pair or ())))
        return [self.ladder.operations(key)[0].precision_curve(key) for key in keys if key]

    @cached_property
    def forecasts(self) -> list[Forecast]:
        def levelled(own: Forecast) -> Forecast:
            shift = self.ladder.rungs[own.embedding].shift
            return replace(own, ahead=tuple(_moved(each, shift) for each in own.ahead))

        return [*map(levelled, self._on_own_rows(forecasts))]

    def _on_own_rows(self, of_view: Callable[[Study, ScoreName], list[OfModel]]) -> list[OfModel]:
        views = {key: view for key, view in self.ladder.views.items() if key != CASCADE}
        return [
            each
            for view in dict.fromkeys(views.values())
            for each in of_view(view, self.score)
            if views.get(each.embedding) is view
        ]

    @property
    def forecast_keys(self) -> list[str]:
        """Those worth drawing: the verdict's two first, and of many rungs only the few that matter."""
        keys = [*(self.pair or ()), *self.few_that_matter(self.ladder.view)]
        return [key for key in dict.fromkeys(keys) if key in self.needs]

    @property
    def target_score(self) -> float:
        if self.terms.target_score is not None:
            return self.terms.target_score
        keys = self.pair[:1] if self.pair else self.ladder.rungs
        return max(0.0, round(max((self.ladder.rungs[key].levelled_score for key in keys), default=0.0), 1))

    @cached_property
    def needs(self) -> dict[str, Need]:
        curves = ([p for p in self.points if p.embedding == each.embedding] for each in self.forecasts)
        needs = (rows_needed(*each, self.target_score) for each in zip(curves, self.forecasts, strict=True))
        return {need.embedding: need for need in needs}

    def monthly_cost(self, key: str) -> float | None:
        """What it charges, or else its machine time."""
        prices, price, cost = self.terms.prices, self.ladder.rungs[key].price, self.ladder.costs.get(key)
        if price is not None:
            return price * prices.monthly_rows / 1000
        return prices.monthly(cost) if cost else None

    @property
    def is_void(self) -> bool:
        return any(each.voids for each in self.verdict.findings)

    @property
    def is_priced(self) -> bool:
        return self.pair is not None and set(self.pair) <= self.ladder.costs.keys()

    @property
    def break_even(self) -> BreakEven | None:
        if self.pair is None or self.is_void or not self.is_priced or not set(self.pair) <= self.needs.keys():
            return None
        contextual, cheap = ((self.needs[key], self.ladder.costs[key]) for key in self.pair)
        labelled = self.ladder.views[self.pair[1]].n_train(self.fraction)
        return break_even(contextual, cheap, labelled, self.terms.prices)


def _moved(point: OnCurve, shift: float) -> OnCurve:
    return replace(point, score=point.score + shift, low=point.low + shift, high=point.high + shift)


def _check(study: Study, terms: Terms, goal: Goal) -> None:
    for name, value in (("target", terms.target_score), ("margin", terms.margin)):
        if value is not None and not 0 <= value <= 100:
            raise WorthitError(f"The {name} {value} is out of range. Give it in points, from 0 to 100.")
    if terms.score not in (None, goal.score, *(scores := decisive_scores(study.task, goal))):
        raise WorthitError(f"The score {terms.score} does not apply here. Use one of: {', '.join(scores)}.")
