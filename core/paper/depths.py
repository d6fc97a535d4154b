"""How much context each reference study needs, by its first look."""

from dataclasses import dataclass
from functools import cache

from ..corpus import ScoreName
from ..paths import BUNDLED
from ..scoring import SCORES, cheapest_within
from ..store import layout, parts
from ..store.notes import DEFAULT_MARGIN
from ..store.read import Study
from ..study import FULL, Contender


@dataclass(frozen=True)
class Depths:
    name: str
    title: str
    score: ScoreName
    scores: dict[Contender, float]  # of each rung that reads the text

    @property
    def without_context(self) -> Contender:
        return max((each for each in self.scores if not each.is_contextual), key=self.scores.__getitem__)

    @property
    def gain(self) -> float:
        return max(self.scores.values()) - self.scores[self.without_context]

    @property
    def gains(self) -> dict[Contender, float]:
        """Of each encoder's rungs, over the best model without context."""
        level = self.scores[self.without_context]
        return {each: score - level for each, score in self.scores.items() if each.depth is not None}

    @property
    def layers_needed(self) -> int:
        """The fewest that come within the usual margin of the best rung."""
        shallow_first = sorted(self.scores, key=lambda each: each.depth or 0)
        return cheapest_within(DEFAULT_MARGIN, {each: self.scores[each] for each in shallow_first}).depth or 0


def depths_of(study: Study) -> Depths | None:
    """On the rows that the study's Verdict compares them on."""
    if (look := parts.look(study)) is None:
        return None
    scorer = SCORES[study.dataset.score]
    scores = {
        each: scorer(look.gold("test"), look.predicted(look.runs_at(each.key, FULL)[0]))
        for each in look.manifest.trained
        if each.role != "floor" and each.method == "linear"
    }
    return Depths(study.path.name, study.dataset.title, study.dataset.score, scores)


@cache
def reference_depths() -> list[Depths]:
    """Those that gain the least from context first. The samples are no evidence, and are left out."""
    folders = (look.parent for look in sorted(BUNDLED.glob(f"studies/*/{layout.LOOK}")))
    found = (depths_of(Study(folder)) for folder in folders if not (folder / layout.TEXTS).exists())
    return sorted(filter(None, found), key=lambda each: (each.layers_needed, each.gain))
