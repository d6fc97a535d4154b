"""A study's results, as the commands print them."""

import shlex
from collections.abc import Callable

from markupsafe import Markup

from ..analysis.diff import Diff
from ..analysis.report import decision_of
from ..data.wording import counted
from ..reporting import decision_words, offers
from ..reporting import diff as diff_words
from ..reporting.markup import Caveats, Charts, Table
from ..reporting.notebook import Report
from ..training.progress import Progress, Tell
from .terminal import NARROW, console, print_line, print_next_step, print_table, progress_bar

_MOST_MOVES = 8


def print_trained(train: Callable[[Tell], Report]) -> None:
    """Trains under a progress bar, with each new recommendation printed as it comes."""

    def announce(news: Progress) -> None:
        print_line(f"So far: {news.message.removeprefix('So far, ')}\n")

    try:
        with progress_bar() as bar:
            report = train(lambda news: announce(news) if news.answered else bar(news))
    except KeyboardInterrupt:
        console(stderr=True).print("\nStopped. Finished runs are kept, and the same command resumes.")
        raise
    print_report(report)
    print_next_step(report.path)


def print_report(report: Report) -> None:
    out, decision = console(), decision_of(report)
    banner = decision_words.banner(decision)
    out.print(f"{banner.answer} {banner.action}".strip(), style="bold")
    out.print(f"{banner.trade} {banner.doubts}".strip())
    for warning in banner.warnings:
        out.print(f"Warning: {warning}", style="yellow")
    extend = f"worthit extend {shlex.quote(str(report.path))}"
    if report.runs_finished < report.runs_planned:
        print_line(f"Unfinished, after {counted(report.runs_finished, 'run')}. To go on: {extend}")
    if report.ladder:
        out.print(banner.basis, style="dim")
    print_sections(report)
    further = [
        f"{offer.sentence} For that: {extend} {offer.flags}".strip() for offer in offers.offers(decision)
    ]
    if hint := offers.unlabelled_hint(decision):
        further.append(f"{hint} For that: {extend} --unlabelled FILE")
    if further:
        print_line("\n".join(["", *further]))


def print_sections(report: Report, *only: str) -> None:
    from ..reporting.sections import sections  # with pandas, which other commands do without

    out = console()
    for _, title, blocks in sections(decision_of(report), "terminal", *only):
        out.print(f"\n{title}", style="bold")
        for block in blocks:
            match block:
                case str() if not isinstance(block, Markup):
                    out.print(block)
                case Caveats(lines):
                    for line in lines:
                        out.print(f"- {line}")
                case (Table() as table) | Charts(instead=Table() as table):
                    _print(table)


def print_diff(diff: Diff) -> None:
    console().print(diff_words.rows_finding(diff), style="bold")
    console().print(*diff_words.finding(diff))
    _print(diff_words.changes_table(diff))
    moves = ([move.before, move.after, f"{move.rows:,}"] for move in diff.moves[:_MOST_MOVES])
    print_table("Relabelled most often", ["From", "To", "Rows"], moves)
    console().print(f"\n{diff_words.notes(diff)}".rstrip())


def _print(table: Table) -> None:
    gap = "\n" if console().width < NARROW else " "  # so that an interval stands beneath its figure
    headers, rows = [*table.headers], [[f"{c.text}{gap}{c.aside}".strip() for c in row] for row in table.rows]
    if gap == "\n" and headers[1:2] == ["Key"]:  # a long key would leave the name no room
        for row in (headers, *rows):
            row[:2] = [f"{row[0]}\n[{row[1]}]"]
    print_table(None, headers, rows)
