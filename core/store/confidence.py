"""A run's answers with a confidence that is the chance of being right. A study stores them as the model gave them."""

from ..scoring import Predictions
from ..study import FULL, NO_FOLD, Contender, Run, Split
from ..tasks.calibration import Calibration, CrossCalibration
from .memo import remembered
from .read import Study


def calibrated_predictions(study: Study, run: Run, split: Split = "test") -> Predictions:
    found, fitted = study.predictions(run, split), _fitted(study.whole, study.contender(run.contender), run)
    return fitted.apply(study.rows(split), study.gold(split), found) if fitted else found


def calibration_of(study: Study, contender: Contender) -> Calibration | None:
    """Of the first seed's full-size model."""
    fitted = _fitted(study.whole, contender, study.whole.runs_of(contender, FULL)[0])
    return fitted.for_new_rows if fitted else None


@remembered
def _fitted(study: Study, contender: Contender, run: Run) -> CrossCalibration | None:
    """On the run's answers in the folds, or on dev. None where it has no confidence, or reads no text."""
    if contender.role in ("given", "floor"):
        return None
    only_on_test = not contender.cross_validated or run.folds == (NO_FOLD,)
    own = study.view([contender], "test" if only_on_test else "folds")
    split: Split = "test" if contender.cross_validated else "dev"
    if (found := own.predictions(run, split)).confidence is None:
        return None
    return CrossCalibration(own.task, own.rows(split), own.gold(split), found)
