"""The further training that could still change a study's answer, as the page and the terminal offer it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..analysis.answer import bert_of
from ..analysis.decision import Decision
from ..analysis.quantities import duration
from ..paths import is_bundled, read_only
from ..store import parts
from ..store.costs import costs_of
from ..store.read import Study
from ..study import Look

_TUNED_BERT = "tuned:bert"


@dataclass(frozen=True)
class Offer:
    button: str
    what: str
    seconds: float | None
    preset: str | None = None
    embeddings: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        return f"{self.what} {f'would take {duration(self.seconds)}' if self.seconds else 'is still to do'}."

    @property
    def flags(self) -> str:
        flags = {"preset": self.preset, "embeddings": ",".join(self.embeddings)}
        return " ".join(f"--{name} {value}" for name, value in flags.items() if value)


def may_extend(study: Study) -> bool:
    """Nothing is offered that `extend` would refuse, or before the runs already planned."""
    return study.has_text and parts.is_finished(study) and not (read_only() or is_bundled(study.path))


def offers(decision: Decision, every: bool = False) -> list[Offer]:
    """The likeliest gain on the ladder unless the answer is firm, or `every` one, and then the paper's study."""
    study = decision.study.whole
    if (decision.is_void and not every) or not may_extend(study):
        return []
    seconds = costs.estimates if (costs := costs_of(study)) else {}
    found = [*_on_the_ladder(decision, seconds)][: None if every else int(not decision.recommendation.firm)]
    if study.manifest.look and not study.manifest.trained:
        what, needed = "The paper's study", seconds.get("heads")
        if not _was_tuned(study.manifest.look):  # it goes on as a default run does
            what, needed = (
                "Fine-tuning and then the paper's study",
                needed and needed + seconds.get("tune", 0),
            )
        found.append(Offer("Run the paper's study", what, needed))
    return found


def _was_tuned(look: Look) -> bool:
    was_too_dear = any(name.startswith("tuned:") and name != _TUNED_BERT for name in look.skipped)
    return was_too_dear or any(each.by_fold for each in look.rungs)


def _on_the_ladder(decision: Decision, seconds: Mapping[str, float]) -> Iterator[Offer]:
    def of_model(button: str, what: str, name: str) -> Offer:
        return Offer(button, what, seconds.get(name), embeddings=(name,))

    ladder, look = decision.ladder, decision.study.whole.manifest.look
    if look is None:
        if not ladder.keys("fine_tuned"):
            yield of_model("Fine-tune BERT", "Fine-tuning BERT at every training size", "finetuned")
        return
    left_out = tuple(name for name in look.skipped if name != _TUNED_BERT)
    if not _was_tuned(look):
        what = "Frozen models are a lower bound. Fine-tuning the small ones"
        yield Offer("Fine-tune", what, seconds.get("tune"), preset="tune")
    for name in left_out:
        if not name.startswith("taught:") or len(left_out) == 1:
            yield of_model(f"Try {name}", f"Training {name}, which was left out,", name)
    if not ((bert := bert_of(ladder)) and ladder.rungs[bert.shown].method == "finetuned"):
        yield of_model("Fine-tune BERT", "Fine-tuning BERT", _TUNED_BERT)


def unlabelled_hint(decision: Decision) -> str:
    """What a teacher could do for the quickest model that can be taught, where the study has no text for that."""
    ladder, chosen = decision.ladder, decision.recommendation.embedding
    tables = [key for key in ladder.real if ladder.contenders[key].depth == 0]
    study = decision.study.whole
    if chosen is None or not tables or study.manifest.unlabelled or decision.is_void or not may_extend(study):
        return ""
    table, behind = ladder.rungs[tables[0]], ladder.gap(chosen, tables[0]).value
    if behind <= decision.margin or not ladder.contenders[chosen].is_contextual:
        return ""
    return f"With unlabelled texts, a teacher may close part of the {behind:.1f} points by which {table.name} trails."
