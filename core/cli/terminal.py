"""What the commands print. Markup is off and control characters are spelt out, so users' text stays text."""

import math
import re
import shlex
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_json
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as ProgressBar
from rich.table import Table
from rich.text import Text

from ..api import Check
from ..data.wording import counted
from ..reporting.live_cards import answer_text
from ..shipping.serving.live import Prediction
from ..store.read import Study
from ..training.progress import Progress

NARROW, _NARROWEST_NAME = 110, 12  # in columns
_MOST_LABELS = 30
_LOG_EVERY_SECONDS = 20
# All but tab and line feed, with those that reverse the direction of what follows.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """An escape character shows as \\x1b, and cannot colour or clear the screen."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


class _Console(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        """Every string that is printed comes through here, the cells of tables too."""
        return super().render_str(printable(text), **options)


def console(stderr: bool = False) -> Console:
    return _Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=False)


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """A live bar on a terminal. A log gets a line now and then, however long one step takes."""
    errors = console(stderr=True)
    columns = (
        BarColumn(),
        TextColumn("{task.fields[runs]}"),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    ended = threading.Event()
    with ProgressBar(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Reading the data", total=None, runs="")

        def show(progress: Progress) -> None:
            runs = f"{counted(int(progress.done), 'run')} done" if progress.total else ""
            bar.update(
                task,
                description=printable(progress.message),
                completed=progress.share,
                total=1 if progress.total else None,
                runs=runs + _time_left(progress.seconds_left),
            )

        def keep_a_log() -> None:
            while not ended.wait(_LOG_EVERY_SECONDS):
                now = bar.tasks[0]
                errors.print(". ".join(filter(None, (now.fields["runs"], now.description))), soft_wrap=True)

        if not errors.is_terminal:
            threading.Thread(target=keep_a_log, daemon=True).start()
        try:
            yield show
        finally:
            ended.set()


def print_json(value: object) -> None:
    print(to_json(value, indent=1, ensure_ascii=True, inf_nan_mode="null").decode())


def print_line(text: str, style: str | None = None) -> None:
    console().print(text, style=style, soft_wrap=True)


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
        print_table(None, ["Label", "Count"], ([names.get(k, k), f"{n:,}"] for k, n in counts[:_MOST_LABELS]))
    if len(counts) > _MOST_LABELS:
        out.print(f"and {len(counts) - _MOST_LABELS} more labels; --json lists them all")
    for warning in check.warnings:
        out.print(f"Warning: {warning}", style="yellow")


def print_predictions(study: Study, names: Mapping[str, str], predictions: Sequence[Prediction]) -> None:
    for prediction in predictions:
        if not prediction.text:
            print_line("(no text)")
            continue
        print_line(" | ".join(filter(None, (prediction.text, prediction.text_b))), "bold")
        width = max(len(names[key]) for key in prediction.answers)
        for key, answer in prediction.answers.items():
            sure = "" if answer.confidence is None else f" ({answer.confidence:.0%})"
            print_line(f"  {names[key]:<{width}}  {answer_text(study, answer)}{sure}")


def print_table(title: str | None, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table, rows = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1)), list(rows)
    widths = [
        max(map(cell_len, [*header.split(" "), *(line for row in rows for line in row[at].split("\n"))]))
        for at, header in enumerate(headers)
    ]
    # On a narrow screen the names give way, where that keeps the figures whole.
    keeps_figures = sum(widths[1:]) + 2 * len(widths) + _NARROWEST_NAME <= console().width < NARROW
    for position, header in enumerate(headers):
        is_key = header == "Key"  # which is there to be copied, so it stays in one piece
        side: Literal["left", "right"] = "right" if position and not is_key else "left"
        width = widths[position] if position and keeps_figures else None
        table.add_column(header, justify=side, overflow="fold", no_wrap=is_key, width=width)
    for row in rows:
        table.add_row(*row)
    if table.row_count:
        console().print(f"\n{title}" if title else "", style="bold")
        console().print(table)


def print_next_step(study: Path) -> None:
    program = "python -m core" if __name__.startswith("core.") else "worthit"
    print_line(f"\nTo explore it: {program} app {shlex.quote(str(study))}")
