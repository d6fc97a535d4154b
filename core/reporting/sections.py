"""The report, section by section. The Verdict page, the terminal and the HTML file each draw this one list.

A section is a generator. It yields its title and then its blocks, or nothing where it has nothing to say. The page
asks for no more than the title while a section is folded, so slow work belongs after it.
"""

from collections.abc import Callable, Iterator
from functools import partial

from ..analysis import browse
from ..analysis.cards import build_cards
from ..analysis.curves import curve_points, reference_of, standings, text_readers
from ..analysis.decision import Decision
from ..analysis.diagnostic import Diagnostic
from ..analysis.report import saved, searches, sliced_view
from ..analysis.review import ReviewState
from ..analysis.slices import slicings
from ..store import parts
from ..store.commands import reproducing
from ..store.notes import DEFAULT_MARGIN
from ..store.read import Study
from ..store.sharing import warnings_notice
from . import (
    cards,
    charts,
    ladder,
    ladder_charts,
    more_labels,
    operating,
    review,
    slice_tables,
    tables,
    verdict,
    wording,
)
from .markup import Blocks, Caveats, Charts, Outlet, html
from .palette import named_colours

_CARDS = 3  # of each kind


def first_charts(decision: Decision, cost_axis: str = "latency") -> Charts:
    """They stand under the answer, before any section."""
    if ladder_charts.has_costs(decision.ladder):
        makers = {"Score against cost": partial(ladder_charts.score_against_cost, decision, cost_axis)}
    else:
        makers = {"Each model's score": partial(ladder_charts.leaderboard, decision)}
    if decision.precision_curves:
        if not any(decision.ladder.rungs[key].meets_goal for key in decision.ladder.real):  # every score is 0
            makers.clear()
        makers[operating.title(decision)] = partial(operating.chart, decision)
    return Charts(makers)


def _data_warnings(decision: Decision, outlet: Outlet) -> Blocks:
    if warnings := decision.study.dataset.warnings:
        yield "Data warnings"
        yield Caveats(warnings)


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
    yield Charts(makers, tables.sizes_table(study, points, score))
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
        if (rows := len(study.rows("test"))) < len(decision.ladder.view.rows("test")):
            yield f"These are the {rows:,} rows on which all of these models were tested."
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
        yield slice_tables.FOUND_NOTE
        yield from (slice_tables.found_table(sliced_view(decision), each) for each in found)


def _diagnostic(decision: Decision, outlet: Outlet) -> Blocks:
    if (study := decision.study.whole).diagnostic is not None:
        yield "GLUE diagnostic, MCC × 100"
        yield tables.diagnostic_table(study, Diagnostic(study).scores(), None)


def _label_errors(decision: Decision, outlet: Outlet) -> Blocks:
    """The file is for sharing, so it quotes none of them."""
    if (study := decision.study.whole).has_text and (state := ReviewState(study)).likely_left:
        yield "Likely label errors"
        yield review.finding(state)
        yield html.note(review.basis(state))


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
    terms = study.goal.model_dump(exclude={"out_of_scope"}) | dict(decision.recommendation.budget)
    terms["margin"] = None if decision.margin == DEFAULT_MARGIN else decision.margin
    terms["score"] = None if decision.score in (study.goal.score, study.dataset.score) else decision.score
    yield "To reproduce it"
    yield html.tag("pre", "", [reproducing(manifest, study.path.name, **terms)]) + html.facts(facts)


_ALL: tuple[Outlet, ...] = ("page", "terminal", "file")
_PRINTED: tuple[Outlet, ...] = ("terminal", "file")  # the dashboard has other pages for these
# By the key that unfolds each in the Verdict page's URL.
SECTIONS: dict[str, tuple[Callable[[Decision, Outlet], Blocks], tuple[Outlet, ...]]] = {
    "point": (operating.section, _ALL),
    "ladder": (ladder.section, _ALL),
    "classes": (ladder.by_class, _ALL),
    "gap": (verdict.section, _ALL),
    "warnings": (_data_warnings, ("terminal",)),
    "each": (verdict.by_label, _ALL),
    "gain": (verdict.by_slice, _ALL),
    "labels": (more_labels.section, _ALL),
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
