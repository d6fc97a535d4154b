"""Small pieces of HTML. Every function escapes the text it is given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

STYLE = Path(__file__).with_name("style.css")


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # smaller, after the text
    strong: bool = False
    link: str = ""
    query: str = ""  # picks out its examples, in a table that is given their page


@dataclass(frozen=True)
class Band:
    """A title over some columns."""

    title: str
    columns: int
    shaded: bool = False


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Iterable[Sequence[str | Cell]]
    left: int = 1  # how many leading columns hold words and not numbers
    tips: Mapping[str, str] | None = None  # by header
    bands: Sequence[Band] = ()

    def html(self, examples: str = "") -> str:
        shaded = [band.shaded for band in self.bands for _ in range(band.columns)]

        def side(column: int) -> str:
            return (
                ' class="left"'
                if column < self.left
                else ' class="shaded"' * any(shaded[column : column + 1])
            )

        tips = {header: f' title="{escape(tip)}"' for header, tip in (self.tips or {}).items()}
        head = "".join(
            f"<th{side(n)}{tips.get(name, '')}>{escape(name)}</th>" for n, name in enumerate(self.headers)
        )
        body = "".join(
            f"<tr>{''.join(f'<td{side(n)}>{_cell(cell, examples)}</td>' for n, cell in enumerate(row))}</tr>"
            for row in self.rows
        )
        titles = "".join(
            f'<th colspan="{band.columns}" class="band{" shaded" * band.shaded}">{escape(band.title)}</th>'
            for band in self.bands
        )
        return (
            f'<div class="wi wi-scroll{" wi-banded" * bool(titles)}"><table><thead>'
            f"{titles and f'<tr>{titles}</tr>'}<tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        )


def _cell(cell: str | Cell, examples: str) -> str:
    if isinstance(cell, str):
        return escape(cell)
    text = f"<b>{escape(cell.text)}</b>" if cell.strong else escape(cell.text)
    if link := f"{examples}&{cell.query}" if examples and cell.query else cell.link:
        text = f'<a href="{escape(link)}">{text}</a>'
    return f"{text} <small>{escape(cell.aside)}</small>" if cell.aside else text


@dataclass(frozen=True)
class Note:
    """Small print, which the terminal leaves out."""

    text: str

    def html(self) -> str:
        return note(self.text)


@dataclass(frozen=True)
class Caveats:
    lines: Sequence[str]  # each opens with its name and a colon

    def html(self) -> str:
        parts = (line.partition(":") for line in self.lines)
        items = "".join(f"<li><b>{escape(name)}{colon}</b>{escape(rest)}</li>" for name, colon, rest in parts)
        return f'<ul class="wi wi-caveats">{items}</ul>'


@dataclass(frozen=True)
class Html:
    """Markup that is already escaped. The terminal leaves it out."""

    markup: str

    def html(self) -> str:
        return self.markup


@dataclass(frozen=True)
class Banner:
    basis: str
    answer: str
    action: str
    trade: str
    doubts: str
    warnings: Sequence[str]
    tint: str

    def html(self) -> str:
        warnings = "".join(f'<div class="wi-warning">{escape(each)}</div>' for each in self.warnings)
        first, rest = (self.answer, self.action) if self.answer else (self.action, "")
        return (
            f'<div class="wi wi-banner" style="--tint:{self.tint}">'
            f'<div class="wi-kicker soft">{escape(self.basis)}</div>'
            f"<h1><em>{escape(first)}</em>{rest and f' {escape(rest)}'}</h1>"
            f"{lede(self.trade)}{note(self.doubts)}{warnings}</div>"
        )


def headline(question: str, answer: str, more: str = "") -> str:
    kicker = f'<div class="wi-kicker soft">{escape(question)}</div>'
    return f'<div class="wi">{kicker}<h1>{escape(answer)}</h1>{lede(more)}</div>'


def lede(text: str) -> str:
    return f'<div class="wi wi-lede">{escape(text)}</div>' if text else ""


def section(title: str, finding: str = "") -> str:
    return f'<div class="wi wi-section"><h2>{escape(title)}</h2>{lede(finding)}</div>'


def note(text: str) -> str:
    return f'<div class="wi wi-note soft">{escape(text)}</div>'


def facts(entries: Mapping[str, Sequence[str]]) -> str:
    items = (
        f"<dt>{escape(name)}</dt>" + "".join(f"<dd>{escape(line)}</dd>" for line in lines if line)
        for name, lines in entries.items()
        if any(lines)
    )
    return f'<dl class="wi wi-facts">{"".join(items)}</dl>'


def brand() -> str:
    tagline = '<div class="soft">Does this dataset need BERT?</div>'
    return f'<div class="wi"><div class="wi-brand">worthit</div>{tagline}</div>'
