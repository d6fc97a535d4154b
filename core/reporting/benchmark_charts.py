"""The charts of the Benchmarks page. All of them show our own measurements."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..analysis.quantities import rounded
from ..paper.depths import Depths
from ..paper.gaussian_process import OBSERVATIONS, Experiment
from ..paper.profiles import EmbeddingCosts, Outline, Profile
from ..scoring import SCORES
from .charts import RANGE, legible
from .labels import GAP, Box, Side, free_sides
from .palette import BY_KEY, HIGH_HALF, INK, NEUTRAL, by_name_of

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
_EVEN_UP_TO = 5  # larger leads are squeezed, so that one outlier does not crowd the rest
_PLOT_WIDTH, _PLOT_HEIGHT = 720, 350  # pixels that the placing's points span on a laptop
_LABEL_PLACES: dict[Side, dict[str, Any]] = {
    "above": {"dy": -GAP, "baseline": "bottom"},
    "right": {"dx": GAP, "align": "left"},
    "left": {"dx": -GAP, "align": "right"},
    "below": {"dy": GAP, "baseline": "top"},
}


def small_curves(profile: Profile, height: int) -> alt.LayerChart:
    points = [point for point in profile.points if point.embedding in DRAWN]
    frame = pd.DataFrame(
        {
            "Contender": profile.names[p.embedding],
            "x": p.fraction,
            "Rows": p.n_train,
            "value": p.score,
            "low": p.low,
            "high": p.high,
        }
        for p in points
    )
    ticks, title = sorted({point.fraction for point in points}), SCORES[profile.score].title
    x = alt.X(
        "x:Q",
        title=f"Fraction of {profile.n_train:,} rows",
        scale=alt.Scale(type="log", domain=[ticks[0] / 1.3, 1.3], nice=False),
        axis=alt.Axis(
            values=ticks, labelExpr="datum.value == 1 ? 'all' : '1/' + 1 / datum.value", grid=False
        ),
    )
    y = alt.Y("value:Q", title=title, scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(tickCount=4))
    colour = by_name_of({profile.names[p.embedding]: BY_KEY[p.embedding] for p in points}, legend=False)
    base = alt.Chart(frame).encode(x=x, color=colour)
    tooltip = [
        alt.Tooltip("Contender"),
        alt.Tooltip("Rows"),
        alt.Tooltip("value:Q", title=title, format=".1f"),
        *RANGE,
    ]
    layers = alt.layer(
        base.mark_area(opacity=0.12).encode(
            y=alt.Y("low:Q", title=title), y2=alt.Y2("high:Q"), tooltip=alt.TooltipValue(None)
        ),
        base.mark_line(strokeWidth=2.5, point={"size": 55}).encode(y=y, tooltip=tooltip),
    )
    return legible(layers.properties(title=alt.Title(profile.title, fontSize=16)), height)


def small_depths(found: Depths, among: Sequence[Depths]) -> alt.LayerChart:
    """As points over the best model without context, on one scale with the others in `among`."""
    gains = [gain for each in among for gain in each.gains.values()]
    frame = pd.DataFrame(
        {
            "Contender": each.base_name,
            "Model": each.name,
            "x": each.depth,
            "Score": found.scores[each],
            "value": gain,
        }
        for each, gain in found.gains.items()
    )
    y = alt.Y(
        "value:Q",
        title="Gain (points)",
        # Or the largest gain would flatten all the others.
        scale=alt.Scale(
            type="symlog", constant=3, domain=[min(0, *gains) - 1, max(0, *gains) + 1], nice=False
        ),
        axis=alt.Axis(values=[-30, -10, -3, 0, 3, 10, 30]),
    )
    lines = (
        alt.Chart(frame)
        .mark_line(strokeWidth=2.5, point={"size": 55})
        .encode(
            x=alt.X("x:Q", title="Layers", axis=alt.Axis(values=[0, 4, 8, 12], grid=False)),
            y=y,
            color=by_name_of(encoder_colours([found]), legend=False),
            tooltip=[alt.Tooltip("Model"), alt.Tooltip("Score:Q", format=".1f")],
        )
    )
    zero = alt.Chart().mark_rule(color=NEUTRAL, strokeDash=[5, 4]).encode(y=alt.datum(0))
    return legible((lines + zero).properties(title=alt.Title(found.title, fontSize=15)), 250)


def encoder_colours(found: Sequence[Depths]) -> dict[str, str]:
    """Each encoder has that of its deepest rung."""
    rungs = sorted(
        (each for one in found for each in one.scores if each.depth), key=lambda each: each.depth or 0
    )
    return {each.base_name: BY_KEY.get(each.key, HIGH_HALF) for each in rungs}


def placing(own: Outline, others: Sequence[Profile], metric: str, rival: str) -> alt.LayerChart:
    frame = pd.DataFrame(
        {
            "Study": each.title,
            "Score": SCORES[each.score].title,
            "x": each.language[metric],
            "own": each is own,
            **vars(each.standings[rival].gap),
        }
        for each in (*others, own)
        if rival in each.standings
    )
    frame["side"] = _label_sides(frame)
    title, across = f"Lead over {own.names[rival]} (points)", LANGUAGE_AXES[own.family][metric]
    base = alt.Chart(frame).encode(
        x=alt.X(
            "x:Q",
            title=across,
            scale=alt.Scale(zero=False, nice=False, padding=70),
            axis=alt.Axis(tickCount=6, grid=False),
        ),
        y=alt.Y(
            "value:Q",
            title=f"{title}, log-like scale",
            scale=alt.Scale(type="symlog", constant=_EVEN_UP_TO, nice=False, padding=28),
            axis=alt.Axis(values=[-40, -20, -10, -5, 0, 5, 10, 20, 40, 80], format="d"),
        ),
        tooltip=[
            alt.Tooltip("Study"),
            alt.Tooltip("Score"),
            alt.Tooltip("x:Q", title=across, format=".3~f"),
            alt.Tooltip("value:Q", title=title, format=".1f"),
            *RANGE,
        ],
    )
    mine, theirs = base.transform_filter(alt.datum.own), base.transform_filter(~alt.datum.own)
    layers = alt.layer(
        theirs.mark_circle(size=80, color=NEUTRAL, opacity=0.9),
        *(
            theirs.transform_filter(alt.datum.side == side)
            .mark_text(fontSize=14, color=INK, opacity=0.8, **place)
            .encode(text=alt.Text("Study:N"))
            for side, place in _LABEL_PLACES.items()
        ),
        mine.mark_rule(color=HIGH_HALF, strokeWidth=2).encode(y=alt.Y("low:Q"), y2=alt.Y2("high:Q")),
        mine.mark_point(shape="diamond", filled=True, size=300, color=HIGH_HALF, opacity=1),
    )
    return legible(layers, 480)


def _label_sides(frame: pd.DataFrame) -> list[Side | None]:
    """The user's study is the last row. A name with no room is left to the tooltip."""
    leads = np.array([*frame["value"], frame["low"].iloc[-1], frame["high"].iloc[-1], 0])
    heights = np.sign(leads) * np.log1p(np.abs(leads) / _EVEN_UP_TO)
    *across, own_x = frame["x"] * _PLOT_WIDTH / (np.ptp(frame["x"]) or 1)
    *up, own_y, low, high, _ = heights * _PLOT_HEIGHT / (np.ptp(heights) or 1)
    own = [Box(own_x, own_y, 9, 9), Box(own_x, (low + high) / 2, 2, (high - low) / 2)]
    return [*free_sides(list(zip(frame["Study"][:-1], across, up, strict=True)), own), None]


def cost_bars(costs: EmbeddingCosts, of_memory: bool) -> alt.LayerChart:
    frame = pd.DataFrame(
        {
            "Embedding": row.title,
            "value": row.memory_bytes / 1e6 if of_memory else row.milliseconds,
            "colour": BY_KEY.get(row.key, BY_KEY["finetuned"]),
        }
        for row in costs.rows
    ).dropna()
    frame["text"] = [f"{rounded(value)} {'MB' if of_memory else 'ms'}" for value in frame["value"]]
    base = alt.Chart(frame).encode(
        x=alt.X(
            "value:Q",
            title="Memory (MB), log scale" if of_memory else "Time to embed a sentence (ms), log scale",
            scale=alt.Scale(
                type="log", domain=[frame["value"].min() / 2, frame["value"].max() * 8], nice=False
            ),
            axis=alt.Axis(values=[10.0**power for power in range(-3, 5)], format=",~g"),
        ),
        y=alt.Y("Embedding:N", title=None, sort=None, axis=alt.Axis(labelLimit=220, labelFontSize=14)),
        tooltip=alt.TooltipValue(None),
    )
    layers = alt.layer(
        base.mark_circle(size=300, opacity=1).encode(color=alt.Color("colour:N", scale=None)),
        base.mark_text(align="left", dx=14, fontSize=14, fontWeight=600, color=INK).encode(
            text=alt.Text("text:N")
        ),
    )
    return legible(layers, 230)


def posteriors(experiment: Experiment, words: Sequence[str], observations: int) -> alt.LayerChart:
    found = (
        experiment.posterior(prior, observations) for prior in (experiment.pretrained, experiment.random)
    )
    frame = pd.DataFrame(
        {"Contender": name, "Word": word, "value": mean, "low": mean - 1.96 * sd, "high": mean + 1.96 * sd}
        for name, posterior in zip(PRIORS, found, strict=True)
        for word, mean, sd in zip(words, posterior.mean, posterior.deviation, strict=True)
    )
    x = alt.X("Word:N", title=None, sort=None, axis=alt.Axis(labelAngle=-50, labelOverlap=False))
    reach = float(np.abs(experiment.truth).max()) + 1.5
    scale = alt.Scale(domain=[-reach, reach], nice=False, clamp=True)
    y = alt.Y("value:Q", title="A word's value", scale=scale, axis=alt.Axis(tickCount=5))
    colour = by_name_of({**PRIORS, "True value": INK})
    base = alt.Chart(frame).encode(x=x, xOffset=alt.XOffset("Contender:N"), color=colour)
    truth = alt.Chart(pd.DataFrame({"Contender": "True value", "Word": words, "value": experiment.truth}))
    tooltip = [
        alt.Tooltip("Word"),
        alt.Tooltip("Contender:N", title="Under"),
        alt.Tooltip("value:Q", format=".2f"),
    ]
    layers = alt.layer(
        base.mark_rule(strokeWidth=2, opacity=0.45).encode(y=alt.Y("low:Q"), y2=alt.Y2("high:Q")),
        base.mark_circle(size=60, opacity=1).encode(y=y, tooltip=tooltip),
        truth.mark_tick(thickness=2.5, size=18, opacity=1).encode(x=x, y=y, color=colour, tooltip=tooltip),
    )
    return legible(layers, 420)


def convergence(experiment: Experiment, observations: int) -> alt.LayerChart:
    colours = {f"{name}'s error": colour for name, colour in PRIORS.items()}
    colours["Between the two"] = HIGH_HALF
    frame = pd.DataFrame(
        {"Contender": name, "Observations": each.observations, "Distance": distance}
        for each in map(experiment.expected, OBSERVATIONS)
        for name, distance in zip(
            colours, (each.pretrained_error, each.random_error, each.apart), strict=True
        )
    )
    x = alt.X(
        "Observations:Q",
        title="Observations of each word (log scale)",
        scale=alt.Scale(type="log", nice=False),
        axis=alt.Axis(values=list(OBSERVATIONS[::2]), grid=False),
    )
    lines = (
        alt.Chart(frame)
        .mark_line(strokeWidth=3)
        .encode(
            x=x,
            y=alt.Y("Distance:Q", title="Expected distance", axis=alt.Axis(tickCount=5)),
            color=by_name_of(colours, columns=1),
            tooltip=[alt.Tooltip("Observations"), alt.Tooltip("Distance:Q", format=".3f")],
        )
    )
    here = alt.Chart(pd.DataFrame({"Observations": [observations]})).encode(x=x)
    return legible(lines + here.mark_rule(color=NEUTRAL, strokeDash=[5, 4], strokeWidth=2), 420)
