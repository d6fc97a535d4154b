"""The paper's question: whether context pays, and for which labels and slices."""

from functools import partial
from typing import Any

import altair as alt
import pandas as pd

from ..analysis.decision import Decision
from ..analysis.groups import main_sources
from ..analysis.verdict import Verdict
from ..data.wording import listed
from .chart_parts import at, between, dashed, legible, tips
from .decision_words import correction_note, pair_names
from .markup import Blocks, Caveats, Cell, Charts, Outlet, Rows, Table, html
from .palette import FIRM, GUESS, INK
from .slice_tables import groups_table
from .tables import change_cell
from .wording import figure, signed


def section(decision: Decision, outlet: Outlet) -> Blocks:
    verdict, models = decision.verdict, decision.study.manifest.contenders
    doubts = [*verdict.caveats, *(f"{each.name}: {' '.join(each.notes)}" for each in models if each.notes)]
    if decision.pair and not decision.is_void:
        yield f"Does context pay? {verdict.summary}"
        yield verdict.advice
        yield Charts({verdict.advice: partial(gap_gauge, verdict)})
        yield Caveats(doubts)
    elif doubts:
        yield "Caveats"
        yield Caveats(doubts)


def by_label(decision: Decision, outlet: Outlet) -> Blocks:
    if not (gaps := decision.label_gaps):
        return
    yield "Which labels need context?"
    name, rival = pair_names(decision)
    needy = listed(gap.label for gap in gaps if gap.needs_context == "yes")
    yield f"{name} is shown to lead by more than the margin on {needy or 'none of them'}."
    if all(gap.needs_context == "unclear" for gap in gaps):
        yield "Each has too few tested rows to tell."
        return
    rows: Rows = [
        [
            gap.label,
            f"{gap.support:,}",
            *map(figure, (gap.contextual_f1, gap.cheap_f1)),
            change_cell(gap.lead),
            Cell(gap.needs_context, strong=gap.needs_context == "yes"),
        ]
        for gap in gaps
    ]
    yield Table(["Label", "Tested", f"{name} F1", f"{rival} F1", "Lead", "Needs it"], rows)
    yield html.note("The 95% intervals hold for all labels at once.")


def by_slice(decision: Decision, outlet: Outlet) -> Blocks:
    if decision.pair is None or decision.is_void:
        return
    if sources := [group for group in main_sources(decision.groups) if group.stands_out == "larger"]:
        yield "Where the gain comes from"
        name, unit = pair_names(decision)[0], decision.study.task.error_unit
        yield f"{name} gains clearly more on these rows than on the others. Its lead is in {unit}."
        yield groups_table(decision.pair_view, sources, *decision.pair)
        yield html.note(correction_note(decision.study, decision.groups))


def gap_gauge(verdict: Verdict) -> alt.LayerChart:
    """The gap's interval, over the two sides of the margin."""
    gap, margin, seeds = verdict.gap, verdict.margin, verdict.seed_gaps
    assert gap is not None
    least, most = min(0, gap.low, *seeds), max(margin, gap.high, *seeds)
    room = max(most - least, 1)
    left, right = min(least, margin - 0.3 * room) - 0.12 * room, max(most, margin + 0.3 * room) + 0.12 * room
    title = "The gain from context in points, with its 95% interval"
    x = alt.X("value:Q", title=title).scale(between(left, right)).axis(tickCount=7)

    def down(share: float) -> Any:
        return alt.YValue(alt.expr(f"{share} * height"))

    line, strong = alt.XDatum(margin), {"fontSize": 15, "fontWeight": 600}
    point = alt.Chart(pd.DataFrame([vars(gap)])).encode(x, down(0.55), tooltip=tips(value="Gain"))
    layers = [
        at(line, alt.X2Datum(left)).mark_rect(color=FIRM, opacity=0.12),
        at(line, alt.X2Datum(right)).mark_rect(color=GUESS, opacity=0.12),
        at(line, down(0.1)).mark_text(text="← not worth it", align="right", dx=-10, color=FIRM, **strong),
        at(line, down(0.1)).mark_text(text="worth it →", align="left", dx=10, color=GUESS, **strong),
        dashed(line),
        at(line, down(0.93)).mark_text(text=f"your margin: {margin:g}", color=INK, align="left", dx=7),
        point.mark_rule(color=INK, strokeWidth=5, strokeCap="round").encode(alt.X("low:Q"), alt.X2("high:Q")),
        point.mark_circle(color=INK, size=330, opacity=1),
        point.mark_text(text=signed(gap.value), color=INK, dy=-26, fontSize=22, fontWeight=700),
    ]
    if len(seeds) > 1:
        marks = [at(alt.XDatum(each), down(0.76)) for each in sorted(seeds)]
        layers += [each.mark_point(color=INK, size=45) for each in marks]
        layers.append(marks[-1].mark_text(text="each seed", color=INK, align="left", dx=9))
    return legible(layers, 230)
