"""Which rows of an unlabelled file would teach the most: those that the best models doubt, and unlike each other."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...analysis.decision import Decision, Terms
from ...analysis.export import Columns, apart_from, distinct
from ...corpus import Example
from ...data.options import ReadOptions
from ...data.rows import read_rows
from ...data.splits.copies import near_copies
from ...errors import DataError, Option, StudyError
from ...scoring import Array
from ...store.read import Study
from ...tasks.answers import Answer
from .live import Answered, LiveModel
from .saved import with_models

_SHORTLIST = 3  # times as many rows as are wanted
_NEARLY = 0.9  # of the doubt of the last row that doubt alone would pick; variety admits none under that


def worth_labelling(
    study: Study, file: Path, options: ReadOptions | None, wanted: int, device: str
) -> Columns:
    """The file's own columns for those rows, the most useful first. Texts that the study has are left out."""
    if wanted < 1:
        raise DataError("is out of range.", "Give a whole number above 0.", what=Option("rows", str(wanted)))
    rows = read_rows(file, study.task, options)
    examples = [each for each in rows.inputs if each]
    cells = [row for row, each in zip(rows.cells, rows.inputs, strict=True) if each]
    if not len(new := _new_rows(study, examples)):
        raise DataError("It holds no text that the study lacks.", "Give a file of new texts.").within(file)
    doubts, answers = _doubts(study, [examples[row] for row in new], device)
    picked = in_turn(doubts, [each.label for each in answers], wanted)
    own = {name: [cells[row][at] for row in new[picked]] for at, name in enumerate(distinct(rows.header))}
    added: Columns = {
        "suggested_label": [answers[at].worded({}) for at in picked],
        "doubt": doubts[picked].astype(float).round(4).tolist(),
    }
    return apart_from(own, added) | added


def in_turn(doubts: Array, classes: Sequence[object], wanted: int) -> Array:
    """Of the most doubtful rows, one of each predicted class in turn, so that no one confusion fills the list."""
    ranked, seen, turns = np.argsort(-doubts, kind="stable")[: _SHORTLIST * wanted], Counter[object](), []
    shortlist = ranked[doubts[ranked] >= _NEARLY * doubts[ranked[:wanted][-1]]]
    for row in shortlist:
        turns.append(seen[classes[row]])
        seen[classes[row]] += 1
    return np.asarray(shortlist[np.argsort(turns, kind="stable")][:wanted])


def _new_rows(study: Study, examples: Sequence[Example]) -> Array:
    """One of each set of near copies, unless the study has one."""
    known = study.examples(np.arange(len(study.all_texts))) if study.has_text else []
    firsts = np.unique(near_copies([*known, *examples]), return_index=True)[1] - len(known)
    return np.sort(firsts[firsts >= 0])


def _doubts(study: Study, examples: Sequence[Example], device: str) -> tuple[Array, list[Answer]]:
    """The best model's. A number comes with no confidence, so there the two best are set against each other."""
    rungs, saved = Decision(study, Terms()).ladder.rungs, with_models(study)
    keys = [key for key in rungs if key in saved and saved[key].role != "floor"]
    best = iter(sorted(keys, key=lambda key: -rungs[key].levelled_score))

    def ask_next() -> list[Answered]:
        if (key := next(best, None)) is None:
            raise StudyError(
                f"{study.path.name} has {'only one' if keys else 'no'} saved model to choose rows with.",
                "Finish a study of your own, with its first look.",
            )
        return list(LiveModel(study, key, device).answered(examples))

    said = ask_next()
    answers = [each.answer for each in said]
    if answers[0].value is None:
        return np.array([*map(_doubt, said)]), answers
    return np.ptp([[each.raw.values[0] for each in own] for own in (said, ask_next())], axis=0), answers


def _doubt(row: Answered) -> float:
    """How near the second class comes to the first, or else the doubt about the least certain item."""
    if row.raw.probabilities is None or row.answer.label is None:
        return 1 - (row.answer.confidence or 0)
    second, first = np.sort(row.raw.probabilities[0])[-2:]
    return float(1 - first + second)
