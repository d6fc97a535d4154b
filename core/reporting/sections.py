"""The report, section by section. The Verdict page, the terminal and the HTML file each draw this one list.

A section is a generator. It yields its title and then its blocks, or nothing where it has nothing to say. The page
asks for no more than the title while a section is folded, so slow work belongs after it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import altair as alt
from markupsafe import Markup

from ..analysis import browse
from ..analysis.cards import build_cards
from ..analysis.curves import curve_points, reference_of, standings, text_readers
from ..analysis.decision import Decision
from ..analysis.diagnostic import Diagnostic
from ..analysis.labels_or_compute import Prices
from ..analysis.report import recommended_classes, saved, searches, sliced_view
from ..analysis.review import Standing
from ..analysis.slices import slicings
from ..store import parts
from ..store.commands import reproducing
from ..store.read import Study
from ..store.sharing import warnings_notice
from . import (
    cards,
    charts,
    decision_charts,
    decision_tables,
    ladder_charts,
    operating,
    review,
    slice_tables,
    tables,
    wording,
)
from . import decision_words as words
from .markup import Caveats, Table, html
from .palette import named_colours

Outlet = Literal["page", "terminal", "file"]
_CARDS = 3  # of each kind
_FEW_CLASSES = 8


@dataclass(frozen=True)
class Charts:
    """Side by side, by their descriptions. They are made only where they are drawn."""

    makers: dict[str, Callable[[], alt.LayerChart]]
    instead: Table | None = None  # for the terminal


Block = (
    str | Markup | Caveats | Table | Charts
)  # a plain string is a paragraph; the terminal leaves markup out
Blocks = Iterator[Block]


def first_charts(decision: Decision, cost_axis: str = "latency") -> Charts:
    """They stand under the answer, before any section."""
    ladder, found = decision.ladder, Charts({})
    if ladder_charts.has_costs(ladder):
        found.makers["Score against cost"] = partial(ladder_charts.score_against_cost, decision, cost_axis)
    else:
        found.makers["Each model's score"] = partial(decision_charts.leaderboard, decision)
    if decision.precision_curves:
        if not any(ladder.rungs[key].meets_goal for key in ladder.real):  # every score is 0
            found.makers.clear()
        found.makers[operating.title(decision)] = partial(operating.chart, decision)
    return found


def _point(decision: Decision, outlet: Outlet) -> Blocks:
    if decision.precision_curves:
        yield operating.title(decision)
        yield operating.table(decision)
        yield html.note(operating.note(decision))


def _ladder(decision: Decision, outlet: Outlet) -> Blocks:
    if decision.ladder.rungs:
        yield "Every model, and what it costs"
        yield decision_tables.ladder_table(decision, by_key=outlet == "terminal")
        yield html.note(words.ladder_note(decision))
        if ladder_charts.by_depth(decision.ladder):
            yield Charts({"Score against layers": partial(ladder_charts.score_against_depth, decision)})
        yield from (contrast.message for contrast in decision.contrasts)


def _classes(decision: Decision, outlet: Outlet) -> Blocks:
    if (key := decision.recommendation.embedding) and (scores := recommended_classes(decision)):
        most = None if outlet == "page" or len(scores) <= _FEW_CLASSES else _FEW_CLASSES
        cut = f": the {most} weakest of {len(scores):,}" if most else ""
        yield f"Precision and recall of {decision.ladder.rungs[key].name}, by {decision.study.task.class_noun}{cut}"
        yield decision_tables.classes_table(decision.study, scores, most)


def _verdict(decision: Decision, outlet: Outlet) -> Blocks:
    verdict = decision.verdict
    if decision.pair and not decision.is_void:
        yield f"Does context pay? {verdict.summary}"
        yield verdict.advice
        yield Charts({verdict.advice: partial(decision_charts.gap_gauge, verdict)})
        yield Caveats(words.doubts(decision))
    elif doubts := words.doubts(decision):
        yield "Caveats"
        yield Caveats(doubts)


def _data_warnings(decision: Decision, outlet: Outlet) -> Blocks:
    if warnings := decision.study.dataset.warnings:
        yield "Data warnings"
        yield Caveats(warnings)


def _label_gaps(decision: Decision, outlet: Outlet) -> Blocks:
    if decision.label_gaps:
        yield "Which labels need context?"
        yield words.label_gaps_finding(decision)
        yield decision_tables.label_gaps_table(decision)
        yield html.note("The 95% intervals hold for all labels at once.")


def _gain(decision: Decision, outlet: Outlet) -> Blocks:
    if decision.pair and not decision.is_void and (sources := words.telling_sources(decision)):
        yield "Where the gain comes from"
        yield words.sources_finding(decision, sources)
        yield slice_tables.groups_table(decision.pair_view, sources, *decision.pair)
        yield html.note(words.correction_note(decision.study, decision.groups))


def _more_labels(decision: Decision, outlet: Outlet) -> Blocks:
    gap, terms = decision.verdict.gap, decision.terms
    is_asked = terms.target_score is not None or terms.prices != Prices()
    if gap and not decision.is_void and (is_asked or (gap.value > 0 and words.has_forecast(decision))):
        yield "Would more labels do instead?"
        yield words.labels_finding(decision)
        if decision.is_priced and outlet != "page":  # which has a box for each price
            yield words.prices_note(terms.prices)
        yield html.legend(
            named_colours(decision.study, map(decision.study.contender, decision.forecast_keys))
        )
        yield Charts({"Learning curves, with forecasts": partial(decision_charts.forecast_curves, decision)})
        yield decision_tables.needs_table(decision)
        if words.has_forecast(decision):
            yield html.note(
                "Dashed lines are power-law forecasts, whose bands cover the choice of rows and the backtest's error."
            )


def _look_curves(decision: Decision, outlet: Outlet) -> Blocks:
    if first := parts.look(decision.study.whole):
        few = first.view(map(first.contender, decision.few_that_matter(first)))
        yield from _curves("Learning curves", decision, few)


def _paper_curves(decision: Decision, outlet: Outlet) -> Blocks:
    study = parts.held_out(decision.study.whole)
    if parts.finished_fractions(study):
        yield from _curves("Learning curves of the paper's study", decision, study)


def _curves(title: str, decision: Decision, study: Study) -> Blocks:
    points, fraction = curve_points(study, decision.score), parts.finished_fractions(study)[-1]
    rows = standings(points, reference_of(study).key, fraction)
    score = wording.score_title(study, decision.score)
    yield title
    yield wording.curves_finding(study, rows, fraction)
    yield html.legend(named_colours(study))
    makers = {"Learning curves": partial(charts.learning_curves, study, points, score)}
    makers |= {"The lead over each": partial(charts.gap_curves, study, points)} if rows else {}
    yield Charts({**makers}, tables.sizes_table(study, points, score))
    yield tables.standings_table(study, points, rows, fraction, score)
    if rows:
        yield wording.pairs_note(study)


def _slices(decision: Decision, outlet: Outlet) -> Blocks:
    if decision.pair is None or (outlet == "terminal" and not decision.study.whole.runs):
        return
    study, (leader, against) = decision.few_on_the_pairs_rows, decision.pair
    found = slicings(study, decision.fraction, None, leader)
    if cut := [each for each in found if each.split.possible]:
        yield "Slices"
        yield f"{slice_tables.finding(study, found, against, decision.groups)} {slice_tables.guide(found)}"
        yield html.legend(named_colours(study, text_readers(study)))
        yield Charts({each.metric.title: partial(charts.half_errors, study, each, found) for each in cut})
        yield slice_tables.contrast_table(study, found, against, decision.groups)


def _own_slices(decision: Decision, outlet: Outlet) -> Blocks:
    if decision.ladder.rungs and saved(decision):
        yield "Your slices"
        yield slice_tables.saved_table(decision)


def _found_slices(decision: Decision, outlet: Outlet) -> Blocks:
    if found := [each for each in searches(decision) if each] if decision.ladder.rungs else []:
        yield "Found slices"
        yield from (slice_tables.found_table(sliced_view(decision), each) for each in found)
        yield html.note(slice_tables.FOUND_NOTE)


def _diagnostic(decision: Decision, outlet: Outlet) -> Blocks:
    if (study := decision.study.whole).diagnostic is not None:
        yield "GLUE diagnostic, MCC × 100"
        yield tables.diagnostic_table(study, Diagnostic(study).scores(), None)


def _label_errors(decision: Decision, outlet: Outlet) -> Blocks:
    """The file is for sharing, so it quotes none of them."""
    if (study := decision.study.whole).has_text and (standing := Standing(study)).likely_left:
        yield "Likely label errors"
        yield review.finding(standing)
        yield html.note(review.basis(standing))


def _examples(decision: Decision, outlet: Outlet) -> Blocks:
    if decision.pair is None or not decision.study.has_text:
        return
    study = decision.few_on_the_pairs_rows
    view = browse.default_view(study)
    yield "Examples"
    yield html.key(study.task.wrong_means(view.gold), view.metric.legend)
    for winner, loser in (decision.pair, decision.pair[::-1]):
        if len(chosen := browse.select(view, browse.Filter(right=[winner], wrong=[loser]))):
            title = f"{study.contender(winner).name} is right and {study.contender(loser).name} is wrong"
            yield html.tag("h3", "", [f"{title}: the first of {len(chosen):,}"])
            yield cards.cards_html(study, build_cards(view, chosen[:_CARDS]))


def _provenance(decision: Decision, outlet: Outlet) -> Blocks:
    study, manifest = decision.study, decision.study.manifest
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    facts = tables.study_facts(study) | {
        "Data warnings": [warnings_notice(study)] if study.dataset.warnings else [],
        "Data fingerprint": [study.dataset.fingerprint],
        "Made": [f"{manifest.created[:10]}, with {versions}"],
    }
    yield "To reproduce it"
    yield html.tag("pre", "", [reproducing(manifest, study.path.name)]) + html.facts(facts)


_ALL: tuple[Outlet, ...] = ("page", "terminal", "file")
_PRINTED: tuple[Outlet, ...] = ("terminal", "file")  # the dashboard has other pages for these
# By the key that unfolds each in the Verdict page's URL.
SECTIONS: dict[str, tuple[Callable[[Decision, Outlet], Blocks], tuple[Outlet, ...]]] = {
    "point": (_point, _ALL),
    "ladder": (_ladder, _ALL),
    "classes": (_classes, _ALL),
    "gap": (_verdict, _ALL),
    "warnings": (_data_warnings, ("terminal",)),
    "each": (_label_gaps, _ALL),
    "gain": (_gain, _ALL),
    "labels": (_more_labels, _ALL),
    "look": (_look_curves, ("file",)),
    "paper": (_paper_curves, _PRINTED),
    "slices": (_slices, _PRINTED),
    "own": (_own_slices, _PRINTED),
    "found": (_found_slices, _PRINTED),
    "diagnostic": (_diagnostic, _PRINTED),
    "errors": (_label_errors, ("file",)),
    "examples": (_examples, ("file",)),
    "provenance": (_provenance, ("file",)),
}


def sections(decision: Decision, outlet: Outlet, *only: str) -> Iterator[tuple[str, str, Blocks]]:
    """The key, title and blocks of each that has something to say."""
    for key in only or SECTIONS:
        section, outlets = SECTIONS[key]
        if outlet in outlets and isinstance(title := next(blocks := section(decision, outlet), None), str):
            yield key, title, blocks


def as_html(block: str | Caveats | Table, examples: str = "") -> Markup:
    """`examples` is the address of the page that a table's slices lead to."""
    if isinstance(block, Table):
        return block.html(examples)
    if isinstance(block, Caveats):
        return Markup(html.caveats(block.lines))
    return block if isinstance(block, Markup) else html.lede(block)
