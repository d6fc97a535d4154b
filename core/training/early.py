"""An answer from a sample, where the first look itself will take minutes to give one. It is never stored."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..models.contenders import kind_of
from ..models.contenders.tfidf import Tfidf
from ..models.fitting.folds import tuned_on_dev
from ..scoring import SCORES, cheapest_within
from ..store.notes import kept_terms
from ..store.read import Study
from ..study import FULL, Contender
from .loading import choices_of, with_rungs
from .pace import expected, fold_plan, plan_of
from .pool import Pool

log = logging.getLogger("worthit")

SAMPLE_ROWS = 5000
_LONG_WAIT = 90  # seconds for TF-IDF alone


def early_answer(study: Study, device: str, say: Callable[[str], None]) -> str:
    """From TF-IDF and the first encoder. Empty where the study will soon have its own."""
    manifest, folds, task = study.manifest, study.folds, study.task
    waiting = manifest.look.waiting if manifest.look else ()
    coming = [*(each for each in manifest.rungs if not each.by_fold), *expected(waiting, manifest)]
    tfidf = next((each for each in coming if each.family == Tfidf.family), None)
    if tfidf is None or study.runs_of(tfidf, FULL) or len(folds.order) < 2 * SAMPLE_ROWS:
        return ""
    plan = fold_plan(manifest, plan_of(manifest, study.all_texts))
    if kind_of(tfidf).work(tfidf, plan, FULL).seconds("cpu") < _LONG_WAIT:
        return ""
    kept = np.sort(folds.order[:SAMPLE_ROWS])
    pool = Pool(
        study, replace(folds, rows=folds.rows[kept], of_row=folds.of_row[kept], order=np.arange(len(kept)))
    )
    (test, dev), scores, answer = map(pool.rows_of, apart := folds.present[:2]), {}, ""
    train, gold = pool.folds.training_rows(apart, FULL), pool.gold.take(test)
    for rung in (tfidf, *_first_encoder(study, coming, pool, device)):
        name = rung.name if rung.is_contextual else "TF-IDF"
        say(f"{name}: trying a sample. {answer}".strip())
        outputs = tuned_on_dev(task, pool.gold, pool.solver(rung, device), train, dev)[2]
        scores[name] = SCORES[study.dataset.score](gold, task.decide(outputs[test], gold.offsets).values)
        advice = _advice(scores, kept_terms(study).margin)
        log.info("%s", answer := f"So far, from a sample of {len(train):,} training rows: {advice}")
    return answer


def _advice(cheapest_first: Mapping[str, float], margin: float) -> str:
    chosen = cheapest_within(margin, cheapest_first)
    others = (f" {name} scores {score:.1f}." for name, score in cheapest_first.items() if name != chosen)
    return f"use {chosen}, which scores {cheapest_first[chosen]:.1f}.{''.join(others)}"


def _first_encoder(study: Study, coming: Sequence[Contender], pool: Pool, device: str) -> list[Contender]:
    """Whole. One that is still to load has only the name that it was asked for by."""
    first = next((each for each in coming if each.is_contextual), None)
    if first is None or first in study.manifest.rungs:
        return [
            each for each in coming if first and (each.family, each.source) == (first.family, first.source)
        ][-1:]
    return [with_rungs((), choices_of([first.name], study.manifest)[0], pool.workspace(device, None))[-1]]
