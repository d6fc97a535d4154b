"""The further training that could still change a study's answer, as the page and the terminal offer it."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..analysis.answer import bert_of
from ..analysis.decision import Decision
from ..analysis.quantities import duration
from ..store import parts
from ..store.costs import costs_of

_TUNED_BERT = "tuned:bert"


@dataclass(frozen=True)
class Offer:
    button: str
    sentence: str
    preset: str | None = None
    embeddings: tuple[str, ...] = ()

    @property
    def flags(self) -> str:
        flags = {"preset": self.preset, "embeddings": ",".join(self.embeddings)}
        return " ".join(f"--{name} {value}" for name, value in flags.items() if value)


def offers(decision: Decision, every: bool = False) -> list[Offer]:
    """The likeliest gain on the ladder, or `every` one, and then the paper's study."""
    study = decision.study.whole
    if (decision.is_void and not every) or not parts.is_finished(study):
        return []
    found = [*_on_the_ladder(decision)][: None if every else 1]
    if study.manifest.look and not study.manifest.trained:
        found.append(Offer("Run the paper's study", _timed(decision, "The paper's study", "heads")))
    return found


def _on_the_ladder(decision: Decision) -> Iterator[Offer]:
    ladder, look = decision.ladder, decision.study.whole.manifest.look
    if look is None:
        if not ladder.keys("fine_tuned"):
            sentence = _timed(decision, "Fine-tuning BERT at every training size", "finetuned")
            yield Offer("Fine-tune BERT", sentence, embeddings=("finetuned",))
        return
    left_out = tuple(name for name in look.skipped if name != _TUNED_BERT)
    if not any(each.by_fold for each in look.rungs) and not any(
        name.startswith("tuned:") for name in left_out
    ):
        sentence = _timed(decision, "Frozen models are a lower bound. Fine-tuning the small ones", "tune")
        yield Offer("Fine-tune", sentence, preset="tune")
    for name in left_out:
        if not name.startswith("taught:") or len(left_out) == 1:
            yield Offer(
                f"Try {name}",
                _timed(decision, f"Training {name}, which was left out,", name),
                embeddings=(name,),
            )
    if not ((bert := bert_of(ladder)) and ladder.rungs[bert.shown].method == "finetuned"):
        yield Offer(
            "Fine-tune BERT", _timed(decision, "Fine-tuning BERT", _TUNED_BERT), embeddings=(_TUNED_BERT,)
        )


def _timed(decision: Decision, what: str, offer: str) -> str:
    costs = costs_of(decision.study)
    seconds = costs and costs.estimates.get(offer)
    return f"{what} would take {duration(seconds)}." if seconds else f"{what} is still to do."


def unlabelled_hint(decision: Decision) -> str:
    """What a teacher could do for the quickest model that can be taught, where the study has no text for that."""
    ladder, chosen = decision.ladder, decision.recommendation.embedding
    tables = [key for key in ladder.real if ladder.contenders[key].depth == 0]
    if chosen is None or not tables or decision.study.whole.manifest.unlabelled or decision.is_void:
        return ""
    table, behind = ladder.rungs[tables[0]], ladder.gap(chosen, tables[0]).value
    if behind <= decision.margin or not ladder.contenders[chosen].is_contextual:
        return ""
    return f"With unlabelled texts, a teacher may close part of the {behind:.1f} points by which {table.name} trails."
