"""Making a study's models those that `ship` writes, before they are asked."""

from collections.abc import Sequence
from contextlib import suppress

from ...analysis.decision import Decision, Terms
from ...analysis.ladder import CASCADE
from ...errors import StudyError
from ...paths import read_only
from ...store.read import Study
from ...study import Contender
from ..serving.live import usual_models
from ..serving.saved import refit_folder, saved_model, with_models
from .refit import Refit


def final_models(study: Study, named: Sequence[str]) -> Sequence[str]:
    """The keys to ask. Unless it is named or recommended, a model that would first train for long is left out."""
    lacking = {key: each for key, each in with_models(study).items() if _lacks_refit(study, each)}
    keys = named or usual_models(study)
    if not named and (slow := {key for key, each in lacking.items() if _is_slow(study, each)}):
        slow.discard(Decision(study, Terms()).recommendation.embedding or "")
        keys = [key for key in keys if key not in slow] or keys[:1]
    cascade = Decision(study, Terms()).ladder.rungs.get(CASCADE) if CASCADE in keys else None
    for key in lacking.keys() & {*keys, *(cascade.parts if cascade else ())}:
        with suppress(StudyError):  # a study that cannot be written to can still be asked
            _refit(study, lacking[key])
    return keys


def _lacks_refit(study: Study, contender: Contender) -> bool:
    """Without its text, a study can neither train nor ship."""
    if not contender.cross_validated or not study.has_text or read_only():
        return False
    is_final = contender.by_fold and study.folds.has_own_test
    return not is_final and not refit_folder(study, contender).exists()


def _is_slow(study: Study, contender: Contender) -> bool:
    look = study.whole.manifest.look
    return contender.by_fold or bool(contender.is_contextual and look and look.sample)


def _refit(study: Study, contender: Contender) -> None:
    if contender.by_fold:
        from ...training.tuning import refitted

        refitted(study, contender)
    elif not (stored := saved_model(study, contender)).holds_rare_words:
        Refit(study, stored).on_all_rows()
