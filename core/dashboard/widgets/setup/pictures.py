"""HTML for the two pages. Every function escapes the text it is given."""

from collections.abc import Sequence
from html import escape

from ....data.preview import Preview

_FEW_BARS = 10
_OTHER_COLUMNS = 5
_OTHER_CHARACTERS = 40


def preview_table(preview: Preview, label_columns: Sequence[int]) -> str:
    """In the file's order. Of the columns that are not used, the first few stand dimmed."""
    words = ("tokens", "", "tags") if preview.kind == "tagging" else ("text", "second text", "label")
    roles = dict(zip((preview.text, preview.text_b, preview.label), words, strict=True))
    if len(label_columns) > 1:
        roles |= dict.fromkeys(label_columns, "label")
    others = [at for at in range(len(preview.names)) if at not in roles]
    shown = [at for at in range(len(preview.names)) if at in roles or at in others[:_OTHER_COLUMNS]]

    def cell(at: int, text: str) -> str:
        if at in roles:
            return f'<td class="left used">{escape(text)}</td>'
        most = _OTHER_CHARACTERS * (1 if preview.kind else 3)
        return f'<td class="left">{escape(text[:most])}{"…" * (len(text) > most)}</td>'

    head = "".join(
        f'<th class="left"><small>{roles.get(at, "") if preview.choices else ""}</small>'
        f"{escape(preview.names[at][:_OTHER_CHARACTERS])}</th>"
        for at in shown
    )
    body = "".join(f"<tr>{''.join(cell(at, row[at]) for at in shown)}</tr>" for row in preview.rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="wi wi-scroll wi-preview">{table}</div>'


def balance_bars(counts: Sequence[tuple[str, int]]) -> str:
    most = max(count for _, count in counts) or 1
    bars = "".join(
        f'<div><b>{count:,}</b><span style="--share: {count / most:.1%}">{escape(name)}</span></div>'
        for name, count in counts
    )
    digits, few = len(f"{most:,}"), " few" * (len(counts) <= _FEW_BARS)
    return f'<div class="wi wi-balance{few}" style="--digits: {digits}ch">{bars}</div>'


def entry(name: str, facts: Sequence[str]) -> str:
    line = " · ".join(filter(None, facts))
    return f'<div class="wi wi-entry"><b>{escape(name)}</b><div class="soft">{escape(line)}</div></div>'
