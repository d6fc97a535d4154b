"""The charts of the Benchmarks page. All of them show our own measurements."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..paper.depths import Depths
from ..paper.gaussian_process import OBSERVATIONS, Experiment
from ..paper.profiles import Outline, Profile
from ..scoring import SCORES
from . import labels
from .chart_parts import INTERVAL, Point, between, by_model, curves, dashed, legible, tips
from .palette import BY_KEY, HIGH_HALF, INK, NEUTRAL, shades

DRAWN = ("bert", "glove", "random", "tfidf")
PRIORS = {"Pretrained prior": BY_KEY["glove"], "Random prior": BY_KEY["random"]}
LANGUAGE_AXES = {
    "sentence": {
        "complexity": "Mean dependency length",
        "ambiguity": "Mean entropy, as a share of the most",
        "unseen": "Mean share of unseen words",
    },
    "tagging": {
        "complexity": "Mean tokens in an entity",
        "ambiguity": "Mean types of an entity token",
        "unseen": "Share of entity tokens unseen",
    },
}
_GAINS = [-30, -10, -3, 0, 3, 10, 30]
_EVEN_UP_TO = 5  # larger leads are squeezed, so that one outlier does not crowd the rest


def small_curves(profile: Profile, height: int) -> alt.LayerChart:
    drawn, names = [each for each in profile.points if each.embedding in DRAWN], profile.names
    points = [Point(names[each.embedding], each.n_train, each.score, each.low, each.high) for each in drawn]
    ticks = {each.n_train: "all" if each.fraction == 1 else f"1/{1 / each.fraction:g}" for each in drawn}
    colour = by_model({names[each.embedding]: BY_KEY[each.embedding] for each in drawn})
    across, up = f"Fraction of {profile.n_train:,} rows", SCORES[profile.score].title
    return legible(curves(points, ticks, across, up, colour, dot=55), height, title=profile.title)


def small_depths(found: Depths, among: Sequence[Depths]) -> alt.LayerChart:
    """As points over the best model without context, on one scale with the others in `among`."""
    gains = [gain for each in among for gain in each.gains.values()]
    frame = pd.DataFrame(
        {"Model": each.base_name, "Layers": each.depth, "Score": round(found.scores[each], 1), "value": gain}
        for each, gain in found.gains.items()
    )
    # Or the largest gain would flatten all the others.
    scale = between(min(0, *gains) - 1, max(0, *gains) + 1, type="symlog", constant=3)
    y = alt.Y("value:Q", title="Gain (points)", scale=scale).axis(values=_GAINS, tickCount=len(_GAINS))
    x, colour = alt.X("Layers:Q").axis(values=[0, 4, 8, 12]), by_model(encoder_colours([found]))
    lines = alt.Chart(frame).mark_line(strokeWidth=2.5, point={"size": 55})
    lines = lines.encode(x, y, colour, tooltip=tips("Model", "Layers", "Score"))
    return legible([lines, dashed(alt.YDatum(0))], 250, title=found.title)


def encoder_colours(found: Sequence[Depths]) -> dict[str, str]:
    """Each encoder has a light shade, which suits both themes."""
    rungs = (each for one in found for each in one.scores if each.depth)
    return {each.base_name: next(iter(shades(each)[1:]), HIGH_HALF) for each in rungs}


def placing(own: Outline, others: Sequence[Profile], metric: str, rival: str) -> alt.LayerChart:
    frame = pd.DataFrame(
        {"name": each.title, "Score": SCORES[each.score].title, "x": each.language[metric], **vars(lead.gap)}
        for each in (own, *others)
        if (lead := each.standings.get(rival))
    )
    heights = np.sign(frame["value"]) * np.log1p(frame["value"].abs() / _EVEN_UP_TO)
    frame = frame.assign(across=_spread(frame["x"]), up=_spread(heights), ink=INK, ringed=frame.index == 0)
    title = f"Lead over {own.names[rival]} (points)"
    across = LANGUAGE_AXES[own.family][metric]
    x = alt.X("x:Q", title=across).scale(zero=False, nice=False, padding=70).axis(tickCount=6)
    y = (
        alt.Y("value:Q", title=f"{title}, log-like scale")
        .scale(type="symlog", constant=_EVEN_UP_TO, nice=False, padding=28)
        .axis(values=[-40, -20, -10, -5, 0, 5, 10, 20, 40, 80], format="d", tickCount=10)
    )
    base = alt.Chart(frame).encode(x, y, tooltip=tips("name", "Score", value=title))
    mine = base.transform_filter("datum.ringed")
    layers = [
        base.transform_filter("!datum.ringed").mark_circle(size=80, color=NEUTRAL, opacity=0.9),
        mine.mark_rule(color=HIGH_HALF, strokeWidth=2).encode(*INTERVAL),
        mine.mark_point(shape="diamond", filled=True, size=300, color=HIGH_HALF, opacity=1),
        *labels.names(frame, frame, x, y),
    ]
    return legible(layers, 480)


def _spread(values: Any) -> Any:
    """From 0 to 1, with the room that the scale leaves at each end."""
    return 0.1 + 0.8 * (values - values.min()) / (np.ptp(values) or 1)


def posteriors(experiment: Experiment, words: Sequence[str], observations: int) -> alt.LayerChart:
    priors = (experiment.pretrained, experiment.random)
    found = (experiment.posterior(prior, observations) for prior in priors)
    frame = pd.DataFrame(
        {"Model": name, "Word": word, "value": mean, "low": mean - 1.96 * sd, "high": mean + 1.96 * sd}
        for name, posterior in zip(PRIORS, found, strict=True)
        for word, mean, sd in zip(words, posterior.mean, posterior.deviation, strict=True)
    )
    reach = float(np.abs(experiment.truth).max()) + 1.5
    place = (
        alt.X("Word:N", title=None, sort=None).axis(labelAngle=-50, labelOverlap=False),
        alt.Y("value:Q", title="A word's value").scale(domain=[-reach, reach], clamp=True),
        by_model({**PRIORS, "True value": INK}, 3),
    )
    tooltip = tips("Word", value="Value", digits=2)
    base = alt.Chart(frame).encode(*place, alt.XOffset("Model:N"), tooltip=tooltip)
    truth = alt.Chart(pd.DataFrame({"Model": "True value", "Word": words, "value": experiment.truth}))
    layers = [
        base.mark_rule(strokeWidth=2, opacity=0.45).encode(*INTERVAL),
        base.mark_circle(size=60, opacity=1),
        truth.mark_tick(thickness=2.5, size=18, opacity=1).encode(*place),
    ]
    return legible(layers, 420)


def convergence(experiment: Experiment, observations: int) -> alt.LayerChart:
    colours = {f"{name}'s error": colour for name, colour in PRIORS.items()} | {"Between the two": HIGH_HALF}
    frame = pd.DataFrame(
        {"Model": name, "Observations": own.observations, "Distance": round(distance, 3)}
        for own in map(experiment.expected, OBSERVATIONS)
        for name, distance in zip(colours, (own.pretrained_error, own.random_error, own.apart), strict=True)
    )
    x = alt.X("Observations:Q", title="Observations of each word (log scale)").scale(type="log", nice=False)
    x, y = x.axis(values=[*OBSERVATIONS[::2]]), alt.Y("Distance:Q", title="Expected distance")
    lines = alt.Chart(frame).encode(x, y, by_model(colours, 1), tooltip=tips("Observations", "Distance"))
    return legible([lines.mark_line(strokeWidth=3), dashed(alt.XDatum(observations))], 420)
