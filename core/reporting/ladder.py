"""The ladder in figures: every model with its costs, and the recommended one's classes."""

from dataclasses import astuple
from functools import partial

from ..analysis.decision import Decision
from ..analysis.ladder import CASCADE
from ..analysis.quantities import milliseconds, money, size
from ..analysis.recommendation import handing_on
from ..analysis.report import recommended_classes
from ..store.costs import costs_of
from .ladder_charts import by_depth, score_against_depth
from .markup import Blocks, Cell, Charts, Outlet, Rows, Table, html
from .tables import score_cell
from .wording import applying, figure, score_title, shown_rungs

_FEW_CLASSES = 8
_IN_FOLDS = "In training folds"
_METHODS = (
    "A model is linear on frozen features, unless its name says otherwise. Fine-tuning trains the whole encoder. "
    "A taught model also learns from a better one's answers on your unlabelled texts."
)


def section(decision: Decision, outlet: Outlet) -> Blocks:
    if decision.ladder.rungs:
        yield "Every model, and what it costs"
        yield table(decision, with_keys=outlet == "terminal")
        yield html.note(note(decision))
        if by_depth(decision.ladder):
            yield Charts({"Score against layers": partial(score_against_depth, decision)})
        yield from (contrast.message for contrast in decision.contrasts)


def table(decision: Decision, with_keys: bool = False) -> Table:
    ladder, advice, rows = decision.ladder, decision.recommendation, Rows()
    is_priced = any(rung.price is not None for rung in ladder.rungs.values())
    for key, rung in shown_rungs(ladder).items():
        marks = {
            "use this": key == advice.embedding,
            "your own": rung.method == "given",
            "untimed" if rung.median_ms is None else "over budget": not rung.fits(advice.budget),
            "misses the target": not rung.meets_goal,
            "did not converge": not rung.converged,
            f"tested on {rung.rows_tested:,} rows": rung.rows_tested < len(ladder.view.rows("test")),
        }
        aside, month = ", ".join(applying(marks)), decision.monthly_cost(key) if is_priced else None
        slow = f"(p95 {milliseconds(rung.p95_ms)})" if rung.parts and rung.p95_ms else ""
        rows.append(
            [
                Cell(rung.name, aside and f"({aside})", strong=key == advice.embedding),
                key if with_keys else "",
                score_cell(*astuple(rung.levelled)),
                figure(rung.cross_validated.value) if rung.cross_validated else "",
                Cell(milliseconds(rung.median_ms), slow) if rung.median_ms else "",
                size(rung.disk_bytes) if rung.disk_bytes else "",
                "" if month is None else money(month),
            ]
        )
    score = score_title(decision.study, decision.score)
    headers = ["Model", "Key", score, _IN_FOLDS, "Time", "Size", "A month"]
    return Table(
        headers, rows, left=2, tips={"Model": _METHODS, _IN_FOLDS: "Cross-validated on the training rows."}
    )


def note(decision: Decision) -> str:
    ladder, costs = decision.ladder, costs_of(decision.study)
    rungs, machine = ladder.rungs.values(), costs and costs.machine
    mixed = len({rung.rows_tested for rung in rungs}) > 1
    notes = {
        f"Times are the median for one row, from raw text, on one core ({machine}).": ladder.costs,
        "Where a model was tested on fewer rows, its score allows for how hard the others found those rows.": mixed,
        "A model that did not converge may gain from longer training.": not all(r.converged for r in rungs),
        "Your own model's time is as you gave it.": any(r.median_ms and not r.disk_bytes for r in rungs),
        "Intervals are 95%.": True,
    }
    if (
        CASCADE in shown_rungs(ladder) and decision.recommendation.embedding != CASCADE
    ):  # or the answer says it
        notes[f"A cascade has two models. {handing_on(ladder)} Its time is a mean."] = True
    return " ".join(applying(notes))


def by_class(decision: Decision, outlet: Outlet) -> Blocks:
    """The weakest first."""
    if not ((key := decision.recommendation.embedding) and (scores := recommended_classes(decision))):
        return
    ranked = sorted(scores, key=lambda each: (not each.rows, min(each.precision or 0, each.recall or 0)))
    task, shown = decision.study.task, ranked if outlet == "page" else ranked[:_FEW_CLASSES]
    cut = f": the {len(shown)} weakest of {len(scores):,}" * (len(shown) < len(scores))
    yield f"Precision and recall of {decision.ladder.rungs[key].name}, by {task.class_noun}{cut}"
    rows = [
        [each.label, f"{each.rows:,}", figure(each.precision) or "never given", figure(each.recall)]
        for each in shown
    ]
    tips = {
        "Precision": "Of the times that the model gives it, the share that are right.",
        "Recall": "Of the times that it is the right answer, the share that the model finds.",
    }
    yield Table([task.class_title, "Tested", *tips], rows, tips=tips)
