"""Signs that the scores do not mean what they seem to. Some of them void a firm answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ..data.language import is_english, language_names
from ..data.wording import counted, listed, quoted
from ..models.embeddings.known import SHORT_NAMES, knows
from ..scoring import SCORES
from ..study import AddedFile, Dataset
from .ladder import Ladder

NOTHING_LEARNED = "nothing_learned"
_FLOOR = "the usual answer"  # no contender's key has a space
_SCORES_OF_EVERY_CLASS = ("macro_f1", "f1", "mcc")
_NOTABLE_WEIGHT = 0.02  # of a class in the score
_NOTABLE_LEAK, _NOTABLE_COPIES = 0.01, 0.1  # shares of the rows
_NOTABLE_FLATTERY, _NOTABLE_HARM = 0.5, 2.0  # points
_FEWEST_FAMILIES, _ENOUGH_MET = 20, 10


@dataclass(frozen=True)
class DataFinding:
    kind: str
    message: str
    voids: bool  # no answer can be firm, and more labels of the same kind would not help


def findings(ladder: Ladder, margin: float) -> tuple[DataFinding, ...]:
    if not ladder.real:
        return ()
    return (
        *_few_families(ladder),
        *_related(ladder.view.dataset, margin),
        *_nothing_learned(ladder, margin),
        *_language(ladder),
        *_copies(ladder, margin),
        *_rare(ladder),
        *_giveaways(ladder.view.dataset),
        *_harmful_rows(ladder.view.whole.manifest.extra, margin),
    )


def related_rows(dataset: Dataset) -> str:
    """What was found to tie the rows together, and what was done about it. Empty where nothing was."""
    if (related := dataset.related) is None:
        return ""
    column, shared = quoted(related.column), related.shared_with_test
    trial = f"a quick model scored {related.mixed:.1f} with the rows mixed, and {related.apart:.1f}"
    if related.drifts:
        found = f"The rows drift along {column}: {trial} on the latest. So the latest rows are the test."
    else:
        found = f"Rows of one {column} are related: {trial} with each {column} held out."
        if shared is None:
            found += f" So the scores here are for a new {column}."
        elif shared:
            found += f" Of your test rows, {shared:.0%} share theirs with train, which flatters the scores."
        else:
            found += " So models are tuned that way. Your test rows are used as given."
    return f"{found} To hold rows out by content alone, turn off the automatic split."


def _related(dataset: Dataset, margin: float) -> Iterator[DataFinding]:
    if related := dataset.related:
        flattery = (related.shared_with_test or 0) * (related.mixed - related.apart)
        kind = "drift" if related.drifts else "hidden_group"
        yield DataFinding(kind, related_rows(dataset), flattery > margin)


def _harmful_rows(extra: AddedFile | None, margin: float) -> Iterator[DataFinding]:
    if extra and extra.trial and extra.trial[0] - extra.trial[1] > max(margin, _NOTABLE_HARM):
        trial = "a quick model scored {:.1f} without them, and {:.1f} with".format(*extra.trial)
        message = f"The {extra.texts:,} extra training rows do harm: {trial}. Run a new study without them."
        yield DataFinding("harmful_rows", message, False)


def _few_families(ladder: Ladder) -> Iterator[DataFinding]:
    """A family of copies is one piece of evidence, and one that outweighs the others leaves them little say."""
    sizes = np.unique(ladder.view.copies()[ladder.view.rows("test")], return_counts=True)[1]
    if sizes.sum() ** 2 / (sizes**2).sum() < min(_FEWEST_FAMILIES, sizes.sum() / 3):
        yield DataFinding(
            "few_families",
            f"The {sizes.sum():,} tested rows are near copies of {counted(len(sizes), 'text')}, and {sizes.max():,} "
            "of a single one. That is too little to test on. Drop the copies, or add texts that differ.",
            True,
        )


def _nothing_learned(ladder: Ladder, margin: float) -> Iterator[DataFinding]:
    """Guessing beats the majority class on macro-F1, so a model must also beat it on a score where chance gets 0."""
    task, own = ladder.view.task, ladder.plain_score
    floors = [_FLOOR, *(key for key in ladder.keys("floor") if ladder.contenders[key].method != "linear")]
    # A model may rank a rare class well, and never find it the likeliest.
    chance = own if SCORES[own].ranks else task.chance_score
    lead, learned = (ladder.compared(each, _FLOOR).lead(ladder.real, floors) for each in (own, chance))
    found = f"No model is shown to beat {task.floor_name}"
    if learned.low <= 0:
        advice = "Check the labels, and that the right column was read as the text."
        if (rows := ladder.view.n_train(ladder.fraction)) < task.fewest_rows:
            advice = (
                f"{rows:,} training rows are few: as a rule of thumb, it takes {task.fewest_rows:,} or more."
            )
        yield DataFinding(NOTHING_LEARNED, f"{found}. {advice}", True)
    elif lead.low <= 0 and lead.value <= margin:
        advice = f"They have learned something, which {SCORES[chance].title} would show."
        yield DataFinding(NOTHING_LEARNED, f"{found} on {SCORES[own].title}. {advice}", True)


def _language(ladder: Ladder) -> Iterator[DataFinding]:
    if is_english(language := ladder.view.dataset.language or "en"):
        return
    models = ladder.contenders.values()
    if not (foreign := [each for each in models if each.english_only or not knows(each.source, language)]):
        return
    names = listed(dict.fromkeys(each.base_name or each.name for each in foreign))
    found = f"The text is in {language_names()[language]} ('{language}'), which is foreign to {names}."
    if any(each.is_contextual and each not in foreign for each in models):
        yield DataFinding("language", found, False)
        return
    others = " and ".join(key for key, source in SHORT_NAMES.items() if knows(source, language))
    advice = f"These encoders know it: {others}." if others else "Name an encoder that knows it."
    yield DataFinding("language", f"{found} {advice}", True)


def _copies(ladder: Ladder, margin: float) -> Iterator[DataFinding]:
    study, best = ladder.view, ladder.comparison.best(ladder.real)
    view, copies = ladder.views[best], study.copies()
    tested = copies[view.rows("test")]
    leaked = np.zeros(len(tested), bool)
    for answered, learned_from in view.training_rows(ladder.fraction):
        leaked[answered] = np.isin(tested[answered], copies[learned_from])
    if leaked.mean() >= _NOTABLE_LEAK:
        gold, scorer, kept = view.gold("test"), SCORES[ladder.score], np.flatnonzero(~leaked)
        found = f"{leaked.mean():.0%} of the tested rows have a near copy among the training rows."
        if not len(kept):
            yield DataFinding("near_duplicates", f"{found} The scores say nothing about new text.", True)
            return
        clean = fmean(scorer(gold.take(kept), each[gold.items_of(kept)]) for each in ladder.answers(best))
        rung = ladder.rungs[best]
        if (flattery := rung.score - clean) >= min(_NOTABLE_FLATTERY, margin):
            message = f"{found} Without them, {rung.name} scores {flattery:.1f} points less."
            yield DataFinding("near_duplicates", message, flattery > margin)
    elif study.folds.present and (distinct := len(np.unique(copies))) <= (1 - _NOTABLE_COPIES) * len(copies):
        found = f"The {len(copies):,} rows hold only {distinct:,} distinct texts, and near copies of those."
        message = f"{found} Copies are tested together, so they flatter no score."
        yield DataFinding("near_duplicates", message, False)


def _rare(ladder: Ladder) -> Iterator[DataFinding]:
    study, best = ladder.view, ladder.comparison.best(ladder.real)
    support, names = study.task.support(study.gold("test")), np.array(study.task.label_names, object)
    if not support.any() or SCORES[ladder.plain_score].ranks:
        return
    answers = ladder.answers(best, study.dataset.score)[0]
    _, given, met = study.task.class_totals(ladder.views[best].gold("test"), answers)
    even = ladder.score in _SCORES_OF_EVERY_CLASS
    weight = (support > 0) / np.count_nonzero(support) if even else support / support.sum()
    # One row of such a class moves the score by over a point, which no other row does.
    few = (support > 0) & (100 * weight > support) & (2 * support < support.max()) & even
    # A model that was tested on one fold may have met too few of a class's rows to tell.
    ignored = (given == 0) & (met >= support.clip(max=_ENOUGH_MET)) & (weight >= _NOTABLE_WEIGHT / 2)
    if few.any():
        sizes = listed(
            f"{quoted(names[at])} ({counted(int(support[at]), 'row')})" for at in np.flatnonzero(few)
        )
        yield DataFinding("rare_class", f"The score depends on classes with few tested rows: {sizes}.", True)
    elif ignored.any():
        message = f"{ladder.rungs[best].name}, the best model, never predicts {listed(map(quoted, names[ignored]))}."
        yield DataFinding("rare_class", message, bool(weight[ignored].sum() >= _NOTABLE_WEIGHT))


def _giveaways(dataset: Dataset) -> Iterator[DataFinding]:
    if dataset.giveaways:
        found = f"The label is all but decided by {listed(map(_placed, dataset.giveaways))}."
        advice = "Unless new texts will have the same, remove that from the data."
        yield DataFinding("label_in_text", f"{found} {advice}", False)


def _placed(phrase: str) -> str:
    place = " at the start" if phrase.startswith("^") else " at the end" if phrase.endswith("$") else ""
    return quoted(phrase.strip("^$ ")) + place
