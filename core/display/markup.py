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

    def html(self) -> str:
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
            f"<tr>{''.join(f'<td{side(n)}>{_cell(cell)}</td>' for n, cell in enumerate(row))}</tr>"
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


def _cell(cell: str | Cell) -> str:
    if isinstance(cell, str):
        return escape(cell)
    text = f"<b>{escape(cell.text)}</b>" if cell.strong else escape(cell.text)
    if cell.link:
        text = f'<a href="{escape(cell.link)}">{text}</a>'
    return f"{text} <small>{escape(cell.aside)}</small>" if cell.aside else text


def headline(question: str, answer: str, more: str = "") -> str:
    kicker = f'<div class="wi-kicker soft">{escape(question)}</div>'
    return f'<div class="wi">{kicker}<h1>{escape(answer)}</h1>{lede(more)}</div>'


def banner(
    question: str, action: str, trade: str, lines: Sequence[str], warnings: Sequence[str], tint: str
) -> str:
    more = "".join(f'<div class="wi-warning">{escape(warning)}</div>' for warning in warnings)
    return (
        f'<div class="wi wi-banner" style="--tint:{tint}"><div class="wi-kicker soft">{escape(question)}</div>'
        f"<h1><em>{escape(action)}:</em> {escape(trade)}</h1>{lede(' '.join(filter(None, lines)))}{more}</div>"
    )


def lede(text: str) -> str:
    return f'<div class="wi wi-lede">{escape(text)}</div>' if text else ""


def section(title: str, finding: str = "") -> str:
    return f'<div class="wi wi-section"><h2>{escape(title)}</h2>{lede(finding)}</div>'


def note(text: str) -> str:
    return f'<div class="wi wi-note soft">{escape(text)}</div>'


def caveats(lines: Sequence[str]) -> str:
    """Each line opens with its name and a colon."""
    parts = (line.partition(":") for line in lines)
    items = "".join(f"<li><b>{escape(name)}{colon}</b>{escape(rest)}</li>" for name, colon, rest in parts)
    return f'<ul class="wi wi-caveats">{items}</ul>' if lines else ""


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
