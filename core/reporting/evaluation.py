"""A shipped folder's result on fresh rows, as sentences and a table."""

from ..analysis.drift import Drift
from ..analysis.intervals import Estimate
from ..data.wording import counted, listed, quoted
from ..scoring import SCORES
from ..shipping.serving.gate import Evaluation

MOST_CLASSES = 15


def sentences(found: Evaluation) -> list[str]:
    rows = f"{counted(found.rows, 'row')} labelled in {found.label_column}"
    promised = f" Its card says {_range(found.promised)}." if found.promised else ""
    lines = [f"{SCORES[found.score_name].title} on {rows}: {_range(found.score)}.{promised}"]
    lines += (
        f"{each.name}: {_range(each.found)}, for a target of {each.wanted:g}." for each in found.targets
    )
    if other := found.against:
        lead = _range(other.lead, "+z.1f")
        lines.append(f"{other.model} scores {_range(other.score)}. On the same rows, the lead is {lead}.")
        lines += [f"{other.model} misses that target, so its score does not count."] * other.misses_target
    if found.unknown_rows:
        labels = listed(map(quoted, found.unknown_labels))
        lines.append(
            f"It lacks the label of {counted(found.unknown_rows, 'row')}, counted as missed: {labels}."
        )
    if own := found.abstentions:
        right = "" if own.precision is None else f", and {own.precision:.1f}% of those rightly"
        lines.append(f"It answers {own.answered:.1f}% of the rows{right}.")
        if own.unknown_refused is not None:
            lines.append(f"It abstains on {own.unknown_refused:.1f}% of the rows that are out of its scope.")
    return [*lines, *(_drifted(each) for each in found.drift if each.differs), *found.warnings]


def class_title(found: Evaluation) -> str:
    cut = f": the {MOST_CLASSES} weakest of {len(found.classes):,}" * (len(found.classes) > MOST_CLASSES)
    return f"By class, with 95% intervals{cut}"


def class_table(found: Evaluation) -> tuple[list[str], list[list[str]]]:
    """Its header and rows. The weakest first: against another folder, those that lost most."""

    def value(estimate: Estimate | None) -> float:
        return estimate.value if estimate else 0

    ranked = sorted(
        found.classes,
        key=lambda each: (not each.rows, value(each.lead), min(value(each.precision), value(each.recall))),
    )
    header = ["Class", "Tested", "Precision", "Recall", *["Lead in F1"] * bool(found.against)]
    rows = [
        [each.label, f"{each.rows:,}", _range(each.precision, ".0f"), _range(each.recall, ".0f")]
        + [_range(each.lead, "+z.0f")] * bool(found.against)
        for each in ranked[:MOST_CLASSES]
    ]
    return header, rows


def _drifted(drift: Drift) -> str:
    before, now, rose = drift.before, drift.now, drift.now > drift.before
    if drift.measure == "length":
        how = "longer" if rose else "shorter"
        return (
            f"These texts are {how} than its training texts: typically {now:.0f} words, against {before:.0f}."
        )
    if drift.measure == "unseen_words":
        return f"Of their words, {now:.0f}% were rare or unseen in training, against {before:.0f}% in a training text."
    return f"It is {'more' if rose else 'less'} sure than in its study: {now:.0f}% on average, against {before:.0f}%."


def _range(estimate: Estimate | None, form: str = ".1f") -> str:
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})" if estimate else "–"
