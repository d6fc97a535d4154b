"""The answer in plain words: whether the data needs BERT, and how the recommended model compares."""

from dataclasses import dataclass

from ..models.embeddings.known import BERT_CASED, BERT_UNCASED, KNOWN_ENCODERS, MULTILINGUAL_BERT, full_source
from ..study import Contender
from .goal_words import behaviour
from .ladder import Ladder, Rung
from .quantities import milliseconds, points, rounded, size
from .timing import NOISE

BERTS = (BERT_UNCASED, BERT_CASED, MULTILINGUAL_BERT)
_SHARES = {2: "half", 3: "a third", 4: "a quarter", 5: "a fifth", 10: "a tenth"}


@dataclass(frozen=True)
class Bert:
    """BERT on a ladder, or the encoder that the user put in its place."""

    name: str
    keys: list[str]  # every model that is made of it, cheapest first
    shown: str  # the one to compare with: the best fine-tuned one, or else the best frozen one


def bert_of(ladder: Ladder) -> Bert | None:
    named, first = ladder.view.whole.manifest.encoder, ladder.contenders.get("bert")
    sources = (full_source(named),) if named else (first.source,) if first else ()
    own = [ladder.contenders[key] for key in ladder.contextual]
    if not (family := [c for c in own if c.source in BERTS] or [c for c in own if c.source in sources]):
        return None
    keys, tuned = [c.key for c in family], [c.key for c in family if c.method == "finetuned"]
    return Bert(_family_name(family[0]), keys, ladder.comparison.best(tuned or keys))


def _family_name(own: Contender) -> str:
    if own.source in BERTS:
        return "BERT"
    return KNOWN_ENCODERS[own.source].name if own.source in KNOWN_ENCODERS else own.base_name or own.name


def needs_bert(ladder: Ladder, chosen: str, margin: float, is_void: bool) -> tuple[bool | None, str]:
    """None where the study cannot say."""
    if (bert := bert_of(ladder)) is None:
        return None, "BERT has not been tried yet." if ladder.is_unfinished else "BERT was not tried."
    others = [key for key in ladder.real if key not in bert.keys]
    if is_void:
        return None, f"These scores cannot say whether you need {bert.name}."
    if not others:
        return None, f"Only {bert.name} was tried."
    best = ladder.comparison.best(bert.keys)
    gain = ladder.gap(best, ladder.comparison.best(others) if chosen in bert.keys else chosen)
    if chosen not in bert.keys and round(gain.value, 9) > margin:  # the budget rules out whatever does better
        gain = ladder.gap(best, ladder.comparison.best(others))
        if round(gain.value, 9) > margin:
            does = "does" if gain.low > 0 else "may do"
            return True, f"{bert.name} {does} better, but not within your budget."
    needed = chosen in bert.keys
    if needed and gain.value <= margin:  # the others that are as good cost more still
        return True, f"{bert.name} is the cheapest that will do."
    need = f"{'need' if needed else 'do not need'} {bert.name}."
    if gain.low <= margin < gain.high:
        return needed, f"You probably {need}"
    # Fine-tuning could still lift the side that lost.
    is_tried = any((key in bert.keys) != needed for key in ladder.converged)
    is_unbeatable = not needed and ladder.rungs[chosen].low >= 100 - margin
    is_final = not ladder.is_unfinished and (is_tried or is_unbeatable)
    return needed, f"You {need}" if is_final else f"So far, you {need}"


def rivals_of(ladder: Ladder, chosen: str) -> list[str]:
    """BERT, or without it the best model that reads context, then the best cheap one, and the best given one."""
    bert, best = bert_of(ladder), ladder.comparison.best
    strong, cheap = ladder.contextual, ladder.keys("cheap")
    rivals = [bert.shown if bert else best(strong)] if strong else []
    if cheap and (chosen not in cheap or not rivals):
        rivals.append(best(cheap))
    if given := ladder.keys("given"):
        rivals.append(best(given))
    return [key for key in rivals if key != chosen]


def not_shippable(ladder: Ladder, chosen: str, shippable: str | None) -> str:
    """Of a given model that is recommended."""
    if chosen == shippable:
        return ""
    name = ladder.rungs[chosen].name
    instead = f" Of those that it can ship, use {ladder.rungs[shippable].name}." if shippable else ""
    return f"{name} is your own, so worthit cannot ship it, and only its answers can teach.{instead}"


def trade(ladder: Ladder, chosen: str) -> str:
    """Its score and cost, and what it gains or saves against each rival."""
    own = ladder.rungs[chosen]
    does = [] if ladder.view.goal.score else [f"scores {own.levelled_score:z.1f}"]
    does += [behaviour(ladder.views[chosen], own.point)] if own.point else []
    is_partial = own.rows_tested < len(ladder.view.rows("test"))
    allowing = ", and allowing for how hard those are" * bool(own.shift)
    it = f"Tested on {own.rows_tested:,} of the rows{allowing}, it" if is_partial else "It"
    scores = f"{it} {', '.join(does)}{f', at {price(own)}' if own.median_ms else ''}."
    clauses = [_against(ladder, own, ladder.rungs[key]) for key in rivals_of(ladder, chosen)]
    return f"{scores} That is {', and '.join(clauses)}." if clauses else scores


def _against(ladder: Ladder, own: Rung, rival: Rung) -> str:
    gap, contender = ladder.gap(own.embedding, rival.embedding), ladder.contenders[rival.embedding]
    side = f"{points(gap)} ahead of" if gap.value >= 0 else f"{points(-gap)} behind"
    how = "frozen " if contender.role == "contextual" else "" if rival.converged else "unconverged "
    return f"{side} {how}{rival.name}{_time_against(own, rival)}"


def _time_against(own: Rung, other: Rung) -> str:
    if own.median_ms is None or other.median_ms is None:
        return ""
    times = other.median_ms / own.median_ms
    if times < 1 / NOISE:
        return f", at {rounded(1 / times)}× the time"
    if times < NOISE:
        return ", in about the same time"
    if times < 1.8:
        return f", in {1 / times:.0%} of the time"
    share = _SHARES.get(round(times), f"1/{rounded(times, 2 if times >= 9.5 else 1)}")
    return f", in {share}{'' if share == 'half' else ' of'} the time"


def price(rung: Rung) -> str:
    time = f"{milliseconds(rung.median_ms or 0)} a row"
    if rung.parts:
        time += f" on average ({milliseconds(rung.p95_ms)} at p95)" if rung.p95_ms else " on average"
    return f"{time} and {size(rung.disk_bytes)}" if rung.disk_bytes else time
