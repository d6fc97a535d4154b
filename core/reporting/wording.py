"""Numbers and findings in plain words."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction

from ..analysis.browse import View
from ..analysis.curves import CurvePoint, Standing, reference_of, text_readers
from ..analysis.diagnostic import OVERALL, DiagnosticScore
from ..analysis.goal_words import positive_name, targets
from ..analysis.intervals import Estimate
from ..analysis.ladder import Ladder, Rung
from ..corpus import ScoreName
from ..scoring import SCORES, Array
from ..store.read import Study
from ..study import Flag

FLAGS: dict[Flag, str] = {
    "missing_classes": "too few rows to hold every class",
    "still_improving": "still improving when its budget ended",
    "edge_rate": "best learning rate at the edge of those tried",
    "second_recipe": "trained again at a lower rate",
}


def plain(text: str) -> str:
    """For labels that Streamlit reads as Markdown: every mark stays the character it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


def plain_lines(text: str) -> str:
    return "  \n".join(map(plain, text.splitlines()))


def figure(value: float | None, digits: int = 1) -> str:
    return "" if value is None else f"{value:z,.{digits}f}".replace("-", "−")


def signed(value: float, digits: int = 1) -> str:
    return f"{'+' if round(value, digits) > 0 else ''}{figure(value, digits)}"


def interval(estimate: Estimate) -> str:
    return f"{signed(estimate.value)} ({signed(estimate.low)} to {signed(estimate.high)})"


def ratio_text(ratio: int | None) -> str:
    return "none" if ratio is None else f"{ratio}×"


def rel_text(rel: float | None) -> str:
    return "undefined" if rel is None else f"{figure(rel)}×"


def fraction_text(study: Study, fraction: Fraction) -> str:
    return f"{'All' if fraction == 1 else fraction} ({study.n_train(fraction):,} rows)"


def score_title(study: Study, score: ScoreName) -> str:
    of_one_class = score in ("f1", "average_precision", "recall", "precision")
    title = SCORES[score].title + (f" of {positive_name(study)}" if of_one_class else "")
    return f"{title} at {targets(study)}" if score == study.goal.score else title


def shown_rungs(ladder: Ladder) -> dict[str, Rung]:
    """A cascade that hands on nothing, or everything, would only repeat one of its parts."""
    return {key: rung for key, rung in ladder.rungs.items() if rung.handed_on not in (0, 1)}


def tested_on(study: Study) -> str:
    return "on test" if study.scope == "test" else "out of fold"


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rpartition(' ')[0] or text[:most]} …"


def applying(notes: Mapping[str, object]) -> list[str]:
    """Those whose condition holds."""
    return [note for note, holds in notes.items() if holds]


def curves_finding(study: Study, rows: Sequence[Standing], fraction: Fraction) -> str:
    name = reference_of(study).name
    rows = [row for row in rows if study.contender(row.embedding).role != "floor"] or rows
    if not rows:
        return f"{name} is the only contender, so there is no gap to show."
    rivals: dict[str, list[str]] = {}
    for row in sorted(rows, key=lambda row: row.gap.value < 0):
        lead = f"{study.contender(row.embedding).name} by {abs(row.gap.value):.1f}" + " points" * (not rivals)
        rivals.setdefault("trails" if row.gap.value < 0 else "leads", []).append(lead)
    clauses = (f"{verb} {joined(leads)}" for verb, leads in rivals.items())
    size = f"{'all ' if fraction == 1 else ''}{study.n_train(fraction):,} training rows"
    return f"With {size}, {name} {', and '.join(clauses)}."


def growth_finding(study: Study, points: Sequence[CurvePoint]) -> str:
    """What the last step in training size gained."""
    own = reference_of(study)
    *smaller, last = sorted((p for p in points if p.embedding == own.key), key=lambda p: p.n_train)
    if not smaller:
        return ""
    gain = last.score - smaller[-1].score
    how = f"{'gains' if gain >= 0 else 'loses'} {abs(gain):.1f} points"
    return f"From {smaller[-1].n_train:,} rows to {last.n_train:,}, {own.name} {how}."


def pairs_note(study: Study) -> str:
    return (
        f"These gaps are on {len(study.rows('test')):,} rows, for the models as trained. The verdict's interval also "
        "allows for training again, and for picking the best."
    )


def diagnostic_finding(study: Study, scores: Sequence[DiagnosticScore]) -> str:
    names = {each.key: each.name for each in text_readers(study)}
    overall = (each for each in scores if each.category == OVERALL and each.embedding in names)
    said = [f"{each.mcc:z.1f} for {names[each.embedding]}" for each in overall]
    return f"On the GLUE diagnostic set, overall MCC is {joined(said)}."


def examples_finding(view: View, chosen: Array) -> str:
    total, noun = len(view.units), view.units.noun
    tested = f"test {noun}" if view.study.scope == "test" else noun
    if not len(chosen):
        return f"None of the {total:,} {tested} match."
    misses: list[str] = []
    for key in view.judges:
        wrong = f"{view.outcomes[key].wrong[chosen].sum():,}{'' if misses else ' wrong'}"
        misses.append(f"{view.study.contender(key).name} gets {wrong}")
    scope = f"{total:,} {tested}" if len(chosen) == total else f"these {len(chosen):,} {noun}"
    return f"Of {scope}, {joined(misses)}." if len(chosen) > 1 else f"One of the {total:,} {tested} matches."
