"""What the commands print. The console has markup off, so names and labels stay text."""

import math
import shlex
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

from pydantic_core import to_json
from rich import box
from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as ProgressBar
from rich.table import Table

from ..analysis.decision import Decision, Terms
from ..analysis.report import Report
from ..api import Cache, Check
from ..display import decision_words, quantities
from ..display.live_cards import answer_text
from ..display.wording import FLAGS, interval, ratio_text, rel_text
from ..engine.live import Prediction
from ..engine.progress import Progress
from ..scoring import SCORES
from ..store.library import StudyEntry
from ..store.read import Study

_MOST_LABELS = 30
_LOG_EVERY_SECONDS = 30


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=False)


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """A live bar on a terminal, and a line now and then in a log."""
    errors = console(stderr=True)
    columns = (
        BarColumn(),
        TextColumn("{task.fields[runs]}"),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    last_line = -float("inf")
    with ProgressBar(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Reading the data", total=None, runs="")

        def show(progress: Progress) -> None:
            nonlocal last_line
            runs = f"{int(progress.done)}/{progress.total} runs" if progress.total else ""
            runs += _time_left(progress.seconds_left)
            bar.update(
                task,
                description=progress.message,
                completed=progress.done,
                total=progress.total or None,
                runs=runs,
            )
            if not errors.is_terminal and runs and time.monotonic() - last_line > _LOG_EVERY_SECONDS:
                errors.print(f"{runs}. {progress.message}", soft_wrap=True)
                last_line = time.monotonic()

        yield show


def print_json(value: object) -> None:
    print(to_json(value, indent=1, ensure_ascii=True, inf_nan_mode="null").decode())


def print_line(text: str) -> None:
    console().print(text, soft_wrap=True)


def print_cache(cache: Cache) -> None:
    print_line(f"{decimal(cache.size)} of features, capped at {decimal(cache.cap)}, in {cache.path}")


def _time_left(seconds: float | None) -> str:
    if not seconds:
        return ""
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    return f", about {hours} h {minutes} min left" if hours else f", about {minutes} min left"


def print_check(check: Check) -> None:
    out = console()
    splits = ", ".join(f"{rows:,} {split}" for split, rows in check.splits.items())
    out.print(f"{check.name}: {check.task} task, {check.rows:,} rows ({splits})", style="bold")
    licence = check.licence and f"Licence: {check.licence}"
    for line in filter(None, (check.reading, check.credit, licence, check.note)):
        out.print(line)
    counts = sorted(check.labels.items(), key=lambda item: -item[1])
    if counts:
        names = {label: f"{label} ({name})" for label, name in check.label_names.items()}
        _table(None, ["Label", "Count"], ([names.get(k, k), f"{n:,}"] for k, n in counts[:_MOST_LABELS]))
    if len(counts) > _MOST_LABELS:
        out.print(f"and {len(counts) - _MOST_LABELS} more labels; --json lists them all")
    for warning in check.warnings:
        out.print(f"Warning: {warning}", style="yellow")


def print_studies(entries: Sequence[StudyEntry]) -> None:
    width = max((len(entry.name) for entry in entries), default=0)
    for entry in entries:
        console().print(f"{entry.name:<{width}}  {entry.path}", soft_wrap=True)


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
    _table(
        f"{SCORES[report.verdict.score].title} on test",
        ["Fraction", "Rows", *names.values()],
        (
            [
                str(Fraction(share).limit_denominator()),
                f"{n:,}",
                *(cells.get((share, key), "") for key in names),
            ]
            for share, n in sizes.items()
        ),
    )
    if flags := dict.fromkeys(FLAGS[flag] for point in report.curves for flag in point.flags):
        out.print(f"* flagged: {'; '.join(flags)}")
    print_costs(report)
    _print_choices(report)
    lead = f"{names[report.reference]}'s lead"
    _table(
        "At the largest fraction",
        ["Against", lead, "Sample-complexity ratio"],
        (
            [names[s.embedding], interval(s.gap), ratio_text(s.sample_complexity_ratio)]
            for s in report.standings
        ),
    )
    _table(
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
    _table(
        "GLUE diagnostic, MCC × 100",
        ["Category", *names.values()],
        (
            [name, *(mcc.get((name, key), "") for key in names)]
            for name in dict.fromkeys(name for name, _ in mcc)
        ),
    )


def print_predictions(study: Study, predictions: Sequence[Prediction]) -> None:
    for prediction in predictions:
        console().print(
            " | ".join(filter(None, (prediction.text, prediction.text_b))), style="bold", soft_wrap=True
        )
        width = max(len(study.contender(key).name) for key in prediction.answers)
        for key, answer in prediction.answers.items():
            sure = "" if answer.confidence is None else f" ({answer.confidence:.0%})"
            print_line(f"  {study.contender(key).name:<{width}}  {answer_text(study, answer)}{sure}")


def print_costs(report: Report) -> None:
    if report.costs is None:
        return
    _table(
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
    lines = [decision_words.needs_finding(decision)]
    if report.break_even:
        lines.append(f"{decision_words.break_even_finding(decision)} {decision_words.prices_note(decision)}")
    if report.cascade:
        lines.append(decision_words.cascade_finding(decision.study, report.cascade))
    console().print("\nOther ways there", style="bold")
    for line in lines:
        console().print(f"- {line}")


def _table(title: str | None, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for position, header in enumerate(headers):
        table.add_column(header, justify="right" if position else "left")
    for row in rows:
        table.add_row(*row)
    if table.row_count:
        console().print(f"\n{title}" if title else "", style="bold")
        console().print(table)


def print_next_step(study: Path) -> None:
    program = "python -m core" if __name__.startswith("core.") else "worthit"
    console().print(f"\nTo explore it: {program} app {shlex.quote(str(study))}", soft_wrap=True)
