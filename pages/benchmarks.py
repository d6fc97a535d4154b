"""Do the paper's findings hold when we run it, and where does your study stand?"""

from collections.abc import Callable, Sequence

import altair as alt
import numpy as np
import streamlit as st

from core.analysis.answer import BERTS
from core.dashboard.widgets import buttons, url
from core.dashboard.widgets.drawing import draw
from core.dashboard.widgets.shell import current_study
from core.paper import reproduction
from core.paper.depths import reference_depths
from core.paper.gaussian_process import OBSERVATIONS, Experiment
from core.paper.profiles import Profile, References, outline_of, references
from core.paper.published import METRIC_ORDER, RIVALS
from core.reporting import benchmark_charts as charts
from core.reporting import benchmark_tables as tables
from core.reporting import benchmark_words as words
from core.reporting.markup import html
from core.reporting.palette import BY_KEY, HIGH_HALF, NEUTRAL
from core.store import parts
from core.store.notes import DEFAULT_MARGIN


def grid(colours: dict[str, str], drawn: dict[str, alt.LayerChart], across: int) -> None:
    """Charts by their descriptions, under one legend."""
    st.html(html.legend({name.removesuffix(" cased"): colour for name, colour in colours.items()}))
    place = st.grid(across)
    for description, chart in drawn.items():
        draw(chart, description, place)


def small_multiples(profiles: Sequence[Profile], across: int, height: int) -> None:
    colours = {each.names[key]: BY_KEY[key] for each in profiles for key in charts.DRAWN if key in each.names}
    drawn = {f"Our curves on {each.title}": charts.small_curves(each, height) for each in profiles}
    grid(colours, drawn, across)


def results(found: References) -> tuple[str, str]:
    profiles = found.profiles
    small_multiples([each for name, each in profiles.items() if name in ("conll2003", "sst")], 2, 300)
    st.html(html.note("Our run of the paper's Figure 1. Scores are on test, and bands are 95% intervals."))
    st.html(html.section("Table 1: score, gaps and sample complexity", "Choose a task to open its study."))
    st.html(tables.table_1(profiles).html())
    st.html(html.note(f"{words.METHOD} {words.not_run(profiles)}"))
    if misses := words.misses(profiles):
        st.html(html.section("▾ Where our BERT falls short, and the likely cause"))
        st.html(html.caveats(misses))
    with st.expander("The editions of the datasets"):
        st.html(html.caveats(words.editions(profiles)))
    return words.results_finding(profiles), words.closeness(profiles)


def curves(found: References) -> tuple[str, str]:
    for is_glue, title in ((False, "Figure 2: entities and sentences"), (True, "Figure 3: GLUE")):
        if profiles := [each for each in found.profiles.values() if each.is_glue == is_glue]:
            st.html(html.section(title))
            small_multiples(profiles, 4, 250)
    lede = "These are our own curves, on test, with 95% bands. SNIPS and TF-IDF are not in the paper."
    st.html(html.note(words.not_run(found.profiles)))
    return words.curves_finding(found.profiles), lede


def context(_: References) -> tuple[str, str]:
    if not (found := reference_depths()):
        return "No reference study has a first look.", "A study's Verdict shows how much context it needs."
    drawn = {f"The gain from context on {each.title}": charts.small_depths(each, found) for each in found}
    grid(charts.encoder_colours(found), drawn, 3 if len(found) <= 6 else 4)
    st.html(tables.depths_table(found).html())
    lede = (
        f"A dataset needs the fewest layers that come within {DEFAULT_MARGIN:g} points of its best linear model. "
        "The dashed line is its best model without context. On pairs, a trained head can gain far more."
    )
    return words.depths_finding(found), lede


def language(found: References) -> tuple[str, str]:
    tallies = reproduction.tallies(found.profiles)
    st.html(tables.claims_table(tallies).html())
    for number, rival in zip((2, 4), RIVALS, strict=True):
        st.html(html.section(f"Table {number}: the change in BERT's lead over {words.RIVAL_NAMES[rival]}"))
        st.html(tables.slices_table(found.profiles, rival).html())
    st.html(html.note(words.SLICES_NOTE))
    for profile in (each for each in found.profiles.values() if each.diagnostic):
        trained = f"Ours were trained on {profile.n_train:,} MNLI pairs, and the paper's on all of MNLI."
        st.html(html.section("Table 3: the GLUE diagnostic set", trained))
        st.html(tables.table_3(profile).html())
        st.html(html.note("The published Overall row exceeds all its categories, so it is probably no MCC."))
    return words.claims_finding(tallies), "A case is one task, cut in two at the median of one metric."


def yours(found: References) -> tuple[str, str]:
    study = parts.main(current_study())
    # The benchmarks' leads are frozen BERT's, so no other encoder's is set among them.
    bert = [each for each in study.manifest.trained if each.role == "contextual" and each.source in BERTS]
    shown = (each for each in study.manifest.contenders if each in bert or not each.is_contextual)
    own = outline_of(study.view(shown) if bert else study)
    others = reproduction.peers(own, found.profiles.values())
    rivals = {key: own.names[key] for key in charts.DRAWN[1:] if key in own.standings}
    if not (rivals and bert):
        return "This study has no gap to place.", "Extend it with BERT, and with GloVe or TF-IDF."
    if not others:
        return f"{own.title} is the only benchmark of its kind.", "Choose another study in the sidebar."
    with st.container(horizontal=True, gap="large"):
        rival = url.segments("against", "Against", rivals)
        metric = url.segments("metric", "By", {key: key.capitalize() for key in METRIC_ORDER})
    st.html(html.legend({own.title: HIGH_HALF, "Benchmarks, as we measured them": NEUTRAL}))
    draw(charts.placing(own, others, metric, rival), f"BERT's lead against {metric}")
    st.html(tables.peers_table(own, others, rival).html())
    lede = "Tasks differ in score and size too, so a neighbour is only a hint."
    return words.placing_finding(own, others, rival), lede


def costs(found: References) -> tuple[str, str]:
    st.html(tables.costs_table(found.costs).html())
    st.html(html.note(f"Measured on {found.costs.machine}. {found.costs.method}"))
    lede = "The paper's Section 2.1: the embeddings alone. Verdict has the costs of a study's whole models."
    return words.costs_finding(found.costs), lede


def slider(param: str, label: str, stops: Sequence[float], default: float) -> float:
    return url.select(param, label, {stop: str(stop) for stop in stops}, (), default, st.select_slider)


def theory(found: References) -> tuple[str, str]:
    similar, number = found.similarities, url.number("draw") or 0
    with st.container(horizontal=True, gap="large", vertical_alignment="bottom"):
        observations = int(slider("observations", "Observations a word", OBSERVATIONS, 4))
        noise = slider("noise", "Noise in an observation", (0.5, 1, 2, 4, 8), 2)
        buttons.press("Draw again", "shuffle", on_click=lambda: url.update(draw=number + 1))
    experiment = Experiment(np.array(similar.cosines), noise, number)
    left, right = st.columns([3, 2], gap="large")
    draw(charts.posteriors(experiment, similar.words, observations), "The two posteriors", left)
    draw(charts.convergence(experiment, observations), "Their errors as the observations grow", right)
    method = (
        f"Each word's true value is drawn so that words with similar {similar.source} vectors get similar "
        "values. One Gaussian process knows those similarities, and the other has random circulant vectors. "
        "Left: both posteriors for one draw, with 95% intervals. Right: their exact root-mean-square errors."
    )
    st.html(html.note(method))
    lede = "The paper's Appendix B.3: a good prior helps while data is scarce. Add observations, and the two agree."
    return words.theory_finding(experiment, observations), lede


# Each draws itself, and returns its headline and lede.
SECTIONS: dict[str, tuple[str, Callable[[References], tuple[str, str]]]] = {
    "results": ("Results", results),
    "curves": ("All curves", curves),
    "context": ("How much context", context),
    "language": ("Language", language),
    "yours": ("Your study", yours),
    "costs": ("Costs", costs),
    "theory": ("Why random works", theory),
}

top = st.empty()
titles = {key: title for key, (title, _) in SECTIONS.items()}
title, show = SECTIONS[url.segments("section", "Section", titles, label_visibility="collapsed")]
with st.sidebar:
    st.caption("Contextual Embeddings: When Are They Worth It? Arora, May, Zhang and Ré, ACL 2020.")
    st.caption("Its published figures stand in shaded columns. All else is measured or computed by worthit.")
top.html(html.headline(f"The paper, reproduced · {title}", *show(references())))
