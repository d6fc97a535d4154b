"""A study's results, as the commands print them."""

from ..analysis.decision import Decision, Terms
from ..analysis.groups import main_sources
from ..analysis.report import Report
from ..display import decision_tables, decision_words, quantities
from ..display.wording import FLAGS, interval, ratio_text, rel_text
from ..scoring import SCORES
from ..store.read import Study
from .terminal import console, print_line, print_table


def print_report(report: Report) -> None:
    out, dataset, names = console(), report.dataset, report.contenders
    rows = ", ".join(f"{count:,} {split}" for split, count in dataset.rows.items())
    cap = f" (training rows capped from {dataset.capped_from:,})" if dataset.capped_from else ""
    out.print(report.verdict.summary, style="bold")
    out.print(report.verdict.advice)
    given = (f"{names[key]}: {' '.join(notes)}" for key, notes in report.notes.items())
    for note in (*report.verdict.caveats, *given, *dataset.warnings):
        out.print(f"- {note}")
    out.print(f"\n{dataset.title}: {rows}{cap}", style="bold")
    if report.runs_finished < report.runs_planned:
        out.print(f"Unfinished: {report.runs_finished} of {report.runs_planned} runs.", style="yellow")

    cells = {(p.fraction, p.embedding): f"{p.score:.1f}{'*' if p.flags else ' '}" for p in report.curves}
    sizes = {point.fraction: point.n_train for point in report.curves}
    print_table(
        f"{SCORES[report.verdict.score].title} on test, by training rows",
        ["Contender", *(f"{rows:,}" for rows in sizes.values())],
        ([name, *(cells.get((share, key), "") for share in sizes)] for key, name in names.items()),
    )
    if flags := dict.fromkeys(FLAGS[flag] for point in report.curves for flag in point.flags):
        out.print(f"* flagged: {'; '.join(flags)}")
    print_costs(report)
    _print_choices(report)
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
    if (seconds := report.costs.fine_tuning_seconds) is not None:
        print_line(f"`extend --embeddings finetuned` would fine-tune BERT in {quantities.duration(seconds)}.")


def _print_choices(report: Report) -> None:
    verdict = report.verdict
    decision = Decision(
        Study(report.path), Terms(verdict.margin, verdict.score, report.target_score, report.prices)
    )
    if decision.pair is None:
        return
    study = decision.study
    _paragraph("Where the gain comes from", decision_words.sources_finding(decision))
    sources = main_sources(report.groups)
    print_table(
        None,
        ["Slice", "In test", "Lead (corrected 95%)"],
        (
            [decision_words.group_name(g), f"{g.size:,}", interval(g.lead, study.error_digits)]
            for g in sources
        ),
    )
    labels = [decision_words.needs_finding(decision), decision_words.break_even_finding(decision)]
    _paragraph(
        "Would more labels do instead?",
        *labels,
        decision_words.prices_note(decision) * bool(report.break_even),
    )
    needs = decision_tables.needs_table(decision)
    print_table(
        None,
        needs.headers,
        ([c if isinstance(c, str) else f"{c.text} {c.aside}".strip() for c in row] for row in needs.rows),
    )
    if report.cascade:
        _paragraph("The middle way", decision_words.cascade_finding(study, report.cascade))


def _paragraph(title: str, *sentences: str) -> None:
    console().print(f"\n{title}", style="bold")
    console().print(" ".join(filter(None, sentences)))
