"""The sentences and the table that set two versions of a dataset side by side."""

from ..analysis.diff import Diff
from ..data.wording import counted
from ..scoring import SCORES
from .markup import Rows, Table
from .tables import change_cell
from .wording import figure, interval, joined, signed

_FLATTERED = "Labels that were changed to a model's own suggestion, unchecked, flatter that model."


def rows_finding(diff: Diff) -> str:
    if not diff.shared_rows:
        return f"{diff.before.name} and {diff.after.name} share no text."
    counts = {"relabelled": diff.relabelled, "added": diff.added, "removed": diff.removed}
    changed = [f"{count:,} {word}" for word, count in counts.items() if count]
    return f"{counted(diff.shared_rows, 'shared row')}: {joined(changed) or 'none changed'}."


def finding(diff: Diff) -> tuple[str, str]:
    """Of the model that is now the best: how it moved, and why."""
    if not diff.changes:
        return "No model has been tested on the same rows in both.", ""
    best = diff.changes[0]
    moved = f"{best.name} goes from {best.before:.1f} to {best.after:.1f} in {SCORES[diff.score].title}."
    how = "got better" if best.model.value > 0 else "got worse"
    itself = f"the model itself {how if best.model.excludes_zero else 'has not clearly changed'}"
    if not diff.relabelled:
        return moved, f"That is {interval(best.total)}: {itself}."
    labels = f"The new labels account for {signed(best.labels.value)}"
    return moved, f"{labels}, and training again for {interval(best.model)}: {itself}."


def changes_table(diff: Diff) -> Table:
    rows: Rows = [
        [
            each.name,
            f"{each.rows_tested:,}",
            *map(figure, (each.before, each.before_on_new_labels if diff.relabelled else None, each.after)),
            change_cell(each.labels) if diff.relabelled else "",
            change_cell(each.model),
        ]
        for each in diff.changes
    ]
    tips = {
        "Before": "The old model, against the old labels.",
        "Old model, new labels": "The same answers, scored against the new labels.",
        "After": "The new model, against the new labels.",
        "From the labels": "What scoring against the new labels adds, with its paired 95% interval.",
        "From the model": "The new model less the old one, both against the new labels, with its paired 95% interval.",
    }
    return Table([SCORES[diff.score].title, "Rows tested", *tips], rows, tips=tips)


def notes(diff: Diff) -> str:
    return " ".join([*([_FLATTERED] if diff.relabelled and diff.changes else []), *diff.notes])
