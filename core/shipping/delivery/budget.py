"""Holding the real folder to the budget, and keeping the ladder's costs those of the form that ships."""

from contextlib import suppress

from ...analysis.decision import Decision
from ...analysis.quantities import milliseconds, size
from ...errors import ModelError, Option, StudyError, use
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
            if len(parts) == 1:
                record_footprint(study, parts[0].contender.key, own, shipped=True)
    if over:
        why = " It cannot ship in int8, which costs it accuracy." if lost_int8 else ""
        raise ModelError(
            f"Nothing was shipped: {card.shipment.name} {' and '.join(over)}.{why}",
            *_instead(parts[-1].contender.key, Decision(Study(study.path), decision.terms)),
        )


def _instead(refused: str, decision: Decision) -> tuple[str | Option, ...]:
    ladder, budget = decision.ladder, decision.recommendation.budget
    timed = (key for key in ladder.real if key != refused and key in ladder.costs)
    fitting = [key for key in timed if ladder.rungs[key].fits(budget)]
    if not fitting:
        return "No other model fits. Raise ", Option("max_ms"), " or ", Option("max_mb"), "."
    recommended = decision.recommendation.shippable
    rung = ladder.rungs[recommended if recommended in fitting else ladder.comparison.best(fitting)]
    return f"{rung.name} fits, and scores {rung.score:.1f}: ", use("model", rung.embedding), "."
