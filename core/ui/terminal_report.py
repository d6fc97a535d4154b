"""A study's results, as the commands print them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..analysis import quantities
from ..analysis.decision import Decision
from ..analysis.diff import Diff
from ..analysis.groups import main_sources
from ..analysis.report import decision_of, searches, sliced_view
from ..display import classes, decision_tables, decision_words, label_gaps, offers, slice_tables
from ..display import diff as diff_words
from ..display.markup import Table
from ..display.notebook import Report
from ..display.wording import FLAGS, interval, ratio_text, rel_text
from ..scoring import SCORES
from ..store import parts
from ..training.progress import Progress
from .terminal import console, print_line, print_table, progress_bar

_MOST_MOVES = 8


@contextmanager
def progress() -> Iterator[Callable[[Progress], None]]:
    """A progress bar, with each new recommendation printed as it comes."""
    with progress_bar() as bar:

        def show(news: Progress) -> None:
            if news.answered:
                print_line(f"So far: {news.message}\n")
            else:
                bar(news)

        yield show


def print_report(report: Report) -> None:
    out, dataset, decision, advice = console(), report.dataset, decision_of(report), report.recommendation
    out.print(f"{advice.action}: {advice.trade}", style="bold")
    out.print(
        " ".join(filter(None, (advice.certainty, advice.budget_note, decision_words.own_models(decision))))
    )
    for contrast in report.contrasts:
        out.print(contrast.message)
    for finding in report.verdict.findings:
        out.print(f"Warning: {finding.message}", style="yellow")
    if report.ladder:
        _print(f"{dataset.title}: {decision_words.basis(decision)}", decision_tables.ladder_table(decision))
    if scores := report.recommended_classes:
        _print(classes.title(decision, scores), classes.table(decision, scores))
    _paragraph(report.verdict.summary, report.verdict.advice)
    for note in (*decision_words.doubts(decision), *dataset.warnings):
        out.print(f"- {note}")
    if report.runs_finished < report.runs_planned:
        out.print(f"Unfinished: {report.runs_finished} of {report.runs_planned} runs.", style="yellow")
    _print_choices(decision)
    print_own_slices(report)
    for found in filter(None, searches(decision) if report.found_slices else ()):
        _print(None, slice_tables.found_table(sliced_view(decision), found))
    if decision.study.whole.runs:
        _print_paper_study(report, [each.key for each in decision.study.whole.manifest.contenders])
    further = [f"{offer.sentence} For that: {offer.command}" for offer in offers.offers(decision)]
    if hint := offers.unlabelled_hint(decision):
        further.append(f"{hint} For that: extend --unlabelled FILE")
    if further:
        print_line("\n".join(["", *further]))


def print_own_slices(report: Report) -> None:
    if report.own_slices:
        _print("Your slices", slice_tables.saved_table(decision_of(report)))


def print_diff(diff: Diff) -> None:
    console().print(diff_words.rows_finding(diff), style="bold")
    console().print(*diff_words.finding(diff))
    _print(None, diff_words.changes_table(diff))
    moves = ([move.before, move.after, f"{move.rows:,}"] for move in diff.moves[:_MOST_MOVES])
    print_table("Relabelled most often", ["From", "To", "Rows"], moves)
    console().print(f"\n{diff_words.notes(diff)}".rstrip())


def _print(title: str | None, table: Table) -> None:
    rows = ([c if isinstance(c, str) else f"{c.text} {c.aside}".strip() for c in row] for row in table.rows)
    print_table(title, table.headers, rows)


def _print_paper_study(report: Report, keys: list[str]) -> None:
    out, dataset, names = console(), report.dataset, {key: report.contenders[key] for key in keys}
    rows = ", ".join(f"{count:,} {split}" for split, count in dataset.rows.items())
    cap = f" (training rows capped from {dataset.capped_from:,})" if dataset.capped_from else ""
    out.print(f"\nThe paper's study: {rows}{cap}", style="bold")
    report = replace(report, curves=[p for p in report.curves if p.embedding in keys])
    cells = {(p.fraction, p.embedding): f"{p.score:.1f}{'*' if p.flags else ' '}" for p in report.curves}
    sizes = {point.fraction: point.n_train for point in report.curves}
    given = {each.key for each in parts.given(decision_of(report).study)}  # they have no training size
    print_table(
        f"{SCORES[report.verdict.score].title} on test, by training rows",
        ["Contender", *(f"{rows:,}" for rows in sizes.values())],
        ([names[key], *(cells.get((share, key), "") for share in sizes)] for key in keys if key not in given),
    )
    if flags := dict.fromkeys(FLAGS[flag] for point in report.curves for flag in point.flags):
        out.print(f"* flagged: {'; '.join(flags)}")
    print_costs(report)
    if report.reference not in names:
        return
    lead = f"{names[report.reference]}'s lead"
    print_table(
        "At the largest fraction",
        ["Against", lead, "Sample-complexity ratio"],
        (
            [names[s.embedding], interval(s.gap), ratio_text(s.sample_complexity_ratio)]
            for s in report.standings
        ),
    )
    print_table(
        f"Median splits: how {lead} grows from the low half to the high half",
        ["Metric", "Against", "Low / high", "Abs", "Rel"],
        (
            [
                row.metric,
                names[row.embedding],
                f"{row.n_low:,} / {row.n_high:,}",
                interval(row.abs) if row.abs else "cannot be split",
                rel_text(row.rel, bool(row.rel_unstable)) if row.abs else "",
            ]
            for row in report.slices
            if row.embedding != "majority"
        ),
    )
    mcc = {(s.category, s.embedding): f"{s.mcc:.1f}" for s in report.diagnostic if s.phenomenon is None}
    print_table(
        "GLUE diagnostic, MCC × 100",
        ["Category", *names.values()],
        (
            [name, *(mcc.get((name, key), "") for key in names)]
            for name in dict.fromkeys(name for name, _ in mcc)
        ),
    )


def print_measured(report: Report) -> None:
    _print("The ladder", decision_tables.ladder_table(decision_of(report)))
    print_costs(report)


def print_costs(report: Report) -> None:
    if report.costs is None:
        return
    print_table(
        f"Costs from raw text, on {report.costs.machine}{', which was busy with other work' * report.costs.busy}",
        ["Contender", "Median", "p95", "Rows/s", "Memory", "Disk", "Training"],
        (
            [
                report.contenders[cost.embedding],
                *map(quantities.milliseconds, (cost.median_ms, cost.p95_ms)),
                quantities.rounded(cost.rows_per_second),
                *map(quantities.size, (cost.memory_bytes, cost.disk_bytes)),
                quantities.seconds(cost.training_seconds),
            ]
            for cost in report.costs.models
        ),
    )


def _print_choices(decision: Decision) -> None:
    if decision.pair is None or decision.is_void:
        return
    study = decision.study
    _paragraph("Where the gain comes from", decision_words.sources_finding(decision))
    sources = main_sources(decision.groups)
    print_table(
        None,
        ["Slice", "Tested", "Lead (corrected 95%)"],
        (
            [decision_words.group_name(g), f"{g.size:,}", interval(g.lead, study.error_digits)]
            for g in sources
        ),
    )
    if decision.label_gaps:
        _paragraph(label_gaps.TITLE, label_gaps.finding(decision))
        _print(None, label_gaps.table(decision))
    labels = [decision_words.needs_finding(decision), decision_words.break_even_finding(decision)]
    _paragraph("Would more labels do instead?", *labels, decision_words.prices_note(decision))
    _print(None, decision_tables.needs_table(decision))
    if cascade := decision.cascade:
        _paragraph("The middle way", decision_words.cascade_finding(study, cascade))


def _paragraph(title: str, *sentences: str) -> None:
    console().print(f"\n{title}", style="bold")
    console().print(" ".join(filter(None, sentences)))
