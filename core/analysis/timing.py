"""Measured times, freed of what can only be noise, and an order of cost that a missing time does not upset."""

import math
from collections.abc import Mapping, Sequence

from ..store.costs import Costs, Footprint
from ..store.given import GivenCost
from ..study import Contender

HOUR_PRICE = 0.20  # of a machine, by default
NOISE = 1.25  # two times within this factor cannot be told apart


def settled(contenders: Sequence[Contender], costs: Costs | None) -> dict[str, Footprint]:
    """Other work only ever slows a timing. So a cut encoder takes at most what a deeper cut of it took, and at most
    its share of layers more than a shallower one. A probe and its fine-tuned twin then have one time.

    A folder that was really shipped keeps its own time, since it may not be in int8 as the others are."""
    if costs is None:
        return {}
    measured, timed = costs.models, [each for each in contenders if each.key in costs.models]

    def cost_of(own: Contender) -> Footprint:
        cost = measured[own.key]
        bounds = [
            measured[each.key].median_ms * max(1, (own.depth or 1) / (each.depth or 1))
            for each in timed
            if _bounds_the_time_of(each, own) and own.key not in costs.shipped
        ]
        return cost.taking(min([cost.median_ms, *bounds]))

    return {each.key: cost_of(each) for each in timed}


def price(own: Contender, contenders: Sequence[Contender], times: Mapping[str, float]) -> tuple[float, ...]:
    """What sorts the cheapest first. An untimed model follows the timed ones that compute no more than it does."""
    if own.key in times:
        # A head is never cheaper than the probe of the same encoder, nor an adapted one than the plain one.
        methods = ("linear", own.method) if own.adaptation else ("linear",)
        beneath = [each for each in contenders if each.method in methods and has_the_same_layers(each, own)]
    else:
        beneath = [each for each in contenders if own.size >= each.size]
    time = max((times[each.key] for each in (own, *beneath) if each.key in times), default=0)
    return own.role != "floor", time, own.size, own.method == "head", own.adaptation is not None


def given_price(cost: GivenCost | None) -> tuple[float, ...]:
    """The same for a given model. What it charges counts as the machine time that this would buy."""
    if cost is None:
        return True, math.inf
    return True, max(cost.median_ms, 3600 * (cost.price or 0) / HOUR_PRICE)


def has_the_same_layers(one: Contender, other: Contender) -> bool:
    return _is_of_the_same_encoder(one, other) and one.depth == other.depth


def _is_of_the_same_encoder(one: Contender, other: Contender) -> bool:
    reads_alike = (one.most_pieces, one.reads_apart) == (other.most_pieces, other.reads_apart)
    return one.depth is not None and one.source == other.source and reads_alike


def _bounds_the_time_of(one: Contender, other: Contender) -> bool:
    """The other has only a linear layer on top. A token table is another computation than any number of layers."""
    is_alike = (one.depth == 0) == (other.depth == 0) and other.method != "head"
    return _is_of_the_same_encoder(one, other) and is_alike
