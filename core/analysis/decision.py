"""All that the Verdict page and the top of a report say, for one set of the user's terms."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from ..corpus import ScoreName
from ..errors import WorthitError
from ..store.read import Study
from ..study import FULL, Cost
from .cascade import Cascade, cascade
from .curves import CurvePoint, curve_points, finished_fractions
from .forecast import Forecast, forecasts
from .groups import Group, compare_groups
from .labels_or_compute import BreakEven, Need, Prices, break_even, rows_needed
from .verdict import DEFAULT_MARGIN, decide


@dataclass(frozen=True)
class Terms:
    margin: float = DEFAULT_MARGIN
    score: ScoreName | None = None  # by default, the study's own
    target_score: float | None = None  # by default, what the contextual contender reaches
    prices: Prices = field(default_factory=Prices)


class Decision:
    """Each part is worked out when first asked for. Those that need a verdict are empty without one."""

    def __init__(self, study: Study, terms: Terms) -> None:
        if terms.target_score is not None and not 0 <= terms.target_score <= 100:
            raise WorthitError(
                f"The target {terms.target_score} is out of range. Give it in points, from 0 to 100."
            )
        study = study.settled
        self.study, self.terms, self.score = study, terms, terms.score or study.dataset.score
        self.verdict = decide(study, self.score, terms.margin)
        self.points = curve_points(study, self.score)
        self.fraction: Fraction = max(finished_fractions(study), default=FULL)
        self.costs = study.costs()
        contextual, cheap = self.verdict.contextual, self.verdict.cheap
        self.pair = (contextual, cheap) if contextual and cheap else None

    @cached_property
    def final(self) -> dict[str, CurvePoint]:
        return {point.embedding: point for point in self.points if point.fraction == float(self.fraction)}

    @cached_property
    def cost_of(self) -> dict[str, Cost]:
        return {
            cost.embedding: cost
            for cost in (self.costs.models if self.costs else ())
            if cost.embedding in self.final
        }

    @property
    def pair_costs(self) -> tuple[Cost, Cost] | None:
        if self.pair is None or not set(self.pair) <= self.cost_of.keys():
            return None
        return self.cost_of[self.pair[0]], self.cost_of[self.pair[1]]

    @property
    def groups(self) -> list[Group]:
        return compare_groups(self.study, *self.pair, self.fraction) if self.pair else []

    @property
    def cascade(self) -> Cascade | None:
        return (
            cascade(self.study, self.pair[1], self.pair[0], self.fraction, self.score) if self.pair else None
        )

    @property
    def forecasts(self) -> list[Forecast]:
        return [each for each in forecasts(self.study, self.score) if each.embedding in self.final]

    @property
    def target_score(self) -> float:
        if self.terms.target_score is not None:
            return self.terms.target_score
        scores = [point.score for key, point in self.final.items() if not self.pair or key == self.pair[0]]
        return max(0.0, round(max(scores, default=0.0), 1))

    @cached_property
    def needs(self) -> dict[str, Need]:
        return {
            each.embedding: rows_needed(
                [p for p in self.points if p.embedding == each.embedding], each, self.target_score
            )
            for each in self.forecasts
        }

    @property
    def break_even(self) -> BreakEven | None:
        if self.pair_costs is None or any(cost.embedding not in self.needs for cost in self.pair_costs):
            return None
        contextual, cheap = ((self.needs[cost.embedding], cost) for cost in self.pair_costs)
        return break_even(contextual, cheap, self.study.dataset.rows["train"], self.terms.prices)
