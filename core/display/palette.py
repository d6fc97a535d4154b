"""One colour per contender everywhere. They follow Okabe and Ito's colour-blind-safe set, and suit both themes."""

from collections.abc import Collection
from itertools import cycle

import altair as alt

from ..store.read import Study

_FIXED = {"bert": "#2F7FD1", "glove": "#E69F00", "random": "#009E73"}
_SPARE = ("#CC79A7", "#D55E00", "#56B4E9", "#8C8C8C")
# Tints for classes. The class is also written under the word, so colour never has to carry it alone.
CLASS_TINTS = ("#E0567A", "#3FB6C9", "#9B6BDF", "#B5A42B", "#E0803C", "#6FAE4B", "#7C8DB5")
NEUTRAL = "#8A90A0"
LOW_HALF, HIGH_HALF = "#B4B9C9", "#7168D6"


def colours(study: Study) -> dict[str, str]:
    spare = cycle(_SPARE)
    return {each.key: _FIXED.get(each.key) or next(spare) for each in study.manifest.contenders}


def by_contender(study: Study, legend: bool = True, only: Collection[str] | None = None) -> alt.Color:
    """For charts whose data has a Contender column of names."""
    by_name = {study.contender(key).name: colour for key, colour in colours(study).items()}
    names = [name for name in by_name if only is None or name in only]
    return alt.Color(
        "Contender:N",
        scale=alt.Scale(domain=names, range=[by_name[name] for name in names]),
        legend=alt.Legend(title=None, orient="top", symbolOpacity=1, symbolType="circle") if legend else None,
    )
