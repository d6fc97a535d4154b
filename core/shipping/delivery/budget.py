"""Holding the real folder to the budget, and keeping the ladder's costs those of the form that ships."""

from contextlib import suppress

from ...analysis.decision import Decision
from ...analysis.quantities import milliseconds, size
from ...errors import ModelError, Option, StudyError, use
from ...store.read import Study
from ..serving.footprints import record_footprint, record_missing_footprints
from .card import Card


def require_within_budget(card: Card) -> None:
    budget, own, parts = card.decision.recommendation.budget, card.footprint, card.shipment.parts
    over = []
    if budget.max_ms and own.median_ms > budget.max_ms:
        over.append(f"takes {milliseconds(own.median_ms)}, over your {budget.max_ms:g} ms")
    if budget.max_mb and own.disk_bytes > 1e6 * budget.max_mb:
        over.append(f"holds {size(own.disk_bytes)}, over your {budget.max_mb:g} MB")
    lost_int8 = any(part.int8_trial and not int8 for part, int8 in zip(parts, card.int8, strict=True))
    study = card.decision.study.whole
    if over or lost_int8:
        with suppress(StudyError):  # a study that cannot be written to can still be shipped
            record_missing_footprints(study)
            if len(parts) == 1:
                record_footprint(study, parts[0].saved.card.contender.key, own, shipped=True)
    if over:
        why = " It cannot ship in int8, which costs it accuracy." if lost_int8 else ""
        raise ModelError(
            f"Nothing was shipped: {card.shipment.name} {' and '.join(over)}.{why}",
            *_instead(card, Decision(Study(study.path), card.decision.terms)),
        )


def _instead(card: Card, decision: Decision) -> tuple[str | Option, ...]:
    ladder, budget = decision.ladder, decision.recommendation.budget
    refused = card.shipment.parts[-1].saved.card.contender.key
    fitting = [
        key
        for key in ladder.real
        if key != refused and key in ladder.costs and ladder.rungs[key].fits(budget)
    ]
    if not fitting:
        return "No other model fits. Raise ", Option("max_ms"), " or ", Option("max_mb"), "."
    recommended = decision.recommendation.shippable
    rung = ladder.rungs[recommended if recommended in fitting else ladder.comparison.best(fitting)]
    return f"{rung.name} fits, and scores {rung.score:.1f}: ", use("model", rung.embedding), "."
