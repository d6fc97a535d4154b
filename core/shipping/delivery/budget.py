"""Holding the real folder to the budget, and keeping the ladder's costs those of the form that ships."""

from contextlib import suppress

from ...analysis.decision import Decision
from ...analysis.ladder import Rung
from ...analysis.quantities import milliseconds, size
from ...errors import ModelError, Option, StudyError, use
from ...store.costs import Footprint, costs_of
from ...store.read import Study
from ..serving.footprints import record_footprint, record_missing_footprints
from .card import Card


def require_within_budget(card: Card) -> None:
    decision, own, parts = card.shipment.decision, card.footprint, card.shipment.parts
    budget, study, over = decision.recommendation.budget, decision.study.whole, []
    if budget.max_ms and own.median_ms > budget.max_ms:
        over.append(f"takes {milliseconds(own.median_ms)}, over your {budget.max_ms:g} ms")
    if budget.max_mb and own.disk_bytes > 1e6 * budget.max_mb:
        over.append(f"holds {size(own.disk_bytes)}, over your {budget.max_mb:g} MB")
    lost_int8 = any(part.int8_trial and not int8 for part, int8 in zip(parts, card.int8, strict=True))
    if over or lost_int8:
        with suppress(StudyError):  # a study that cannot be written to can still be shipped
            record_missing_footprints(study)
            if last := _of_last_part(card):
                record_footprint(study, parts[-1].contender.key, last, shipped=True)
    if over:
        why = " It cannot ship in int8, which costs it accuracy." if lost_int8 else ""
        raise ModelError(
            f"Nothing was shipped: {card.shipment.name} {' and '.join(over)}.{why}",
            *_instead(card.shipment.rung, Decision(Study(study.path), decision.terms)),
        )


def _of_last_part(card: Card) -> Footprint | None:
    """What the folder shows a single model to cost, or a cascade's second."""
    own, shipment = card.footprint, card.shipment
    if len(shipment.parts) == 1:
        return own
    costs, share = costs_of(shipment.decision.study.whole), shipment.share_handed_on
    first, second = (costs and costs.models.get(part.contender.key) for part in shipment.parts)
    if not (first and second and share) or own.median_ms <= first.median_ms:
        return None
    time = (own.median_ms - first.median_ms) / share
    return second.taking(time).replace(disk_bytes=own.disk_bytes - first.disk_bytes)


def _instead(refused: Rung, decision: Decision) -> tuple[str | Option, ...]:
    ladder, advice = decision.ladder, decision.recommendation
    timed = [ladder.rungs[key] for key in (*ladder.real, advice.shippable) if key in ladder.costs]
    others = (each for each in timed if (each.name, each.handed_on) != (refused.name, refused.handed_on))
    if not (fitting := [each.embedding for each in others if each.fits(advice.budget)]):
        return "No other model fits. Raise ", Option("max_ms"), " or ", Option("max_mb"), "."
    rung = ladder.rungs[advice.shippable if advice.shippable in fitting else ladder.comparison.best(fitting)]
    share = f", handing on {rung.handed_on:.0%} of the rows" if rung.handed_on else ""
    return (
        f"{rung.name} fits{share}, and scores {rung.levelled_score:.1f}: ",
        use("model", rung.embedding),
        ".",
    )
