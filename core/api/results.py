"""A study's results, and the files that are written from them."""

from collections.abc import Sequence
from pathlib import Path

from ..analysis.browse import default_view
from ..analysis.corrected import corrected_data
from ..analysis.decision import Decision, Terms
from ..analysis.diff import Diff, Versions
from ..analysis.export import all_row_columns, as_csv, examples_csv
from ..analysis.labels_or_compute import Prices
from ..analysis.report import build_report, decision_of, sliced_view
from ..analysis.slices import usual_units
from ..corpus import ScoreName
from ..goal import Goal
from ..reporting.notebook import Report
from ..slices import saved
from ..store import parts
from ..store.library import StudyRef, open_study
from ..store.outputs import checked_output
from ..store.read import Study
from ..study import Limits
from ..training.attach import text_is_at_hand
from .library import attach


def report(
    study: StudyRef,
    *,
    margin: float | None = None,
    score: ScoreName | None = None,
    target_score: float | None = None,
    prices: Prices | None = None,
    max_ms: float | None = None,
    max_mb: float | None = None,
    positive: str | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
) -> Report:
    """The results so far of a study, given by folder or by name. `margin` is the gain that would justify BERT."""
    goal = Goal(positive=positive, min_precision=min_precision, min_recall=min_recall)
    terms = Terms(margin, score, target_score, prices or Prices(), Limits.checked(max_ms, max_mb), goal)
    return Report(**vars(build_report(open_study(study), terms)))


def diff(before: StudyRef, after: StudyRef, *, rows: str | Path | None = None) -> Diff:
    """Two versions of a dataset, and each model on the rows that they share. `rows` is a CSV for the changed ones."""
    versions = Versions(open_study(before), open_study(after))
    if rows:
        checked_output(rows, "changes").write(as_csv(versions.changed_rows()))
    return versions.diff()


def save_slice(study: StudyRef, name: str, where: Sequence[str] | None) -> Report:
    """Names the rows that meet every condition, such as `text ~ refunds?` or `stars <= 2`. None forgets the slice."""
    view = sliced_view(Decision(_with_text(study), Terms()))
    if where is None:
        saved.forget_slice(view, name)
    else:
        saved.save_slice(view, usual_units(view), name, [where] if isinstance(where, str) else where)
    return report(view.path)


def export_report(result: StudyRef, file: str | Path, *, with_text: bool = True) -> None:
    """Writes one HTML page that opens offline, on the terms of a `Report`, or else on the study's own."""
    from ..reporting.document import report_html

    decision = decision_of(result) if isinstance(result, Report) else Decision(open_study(result), Terms())
    checked_output(file, "report").write(report_html(decision, with_text).encode())


def export_examples(study: StudyRef, file: str | Path, *, all_rows: bool = False) -> None:
    """Writes the tested examples as CSV with each contender's answer, or every row with the doubt about its label."""
    output, opened = checked_output(file, "examples"), _with_text(study)
    if all_rows:
        output.write(as_csv(all_row_columns(opened)))
    else:
        view = default_view(parts.main(opened))
        output.write(examples_csv(view, view.everything))


def export_corrected(study: StudyRef, file: str | Path) -> None:
    """Writes the study's data with the Review page's decisions applied, in the format that the file's ending says."""
    checked_output(file, "corrected").write(corrected_data(_with_text(study), str(file)))


def _with_text(study: StudyRef) -> Study:
    if text_is_at_hand(open_study(study)):
        attach(study)
    return open_study(study)
