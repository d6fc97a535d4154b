"""The confidence above which a model's answers are shown to have a precision."""

from dataclasses import dataclass

import numpy as np

from ..ranking import lower_bound
from ..scoring import Array


@dataclass(frozen=True)
class Threshold:
    confidence: float  # answers count from this on
    precision: float  # the lower bound on theirs, from 0 to 1
    share: float  # of the answers
    reached: bool  # or else this is the best bound that any threshold has


def threshold_for(precision: float, confidence: Array, right: Array) -> Threshold:
    """The lowest whose bound reaches `precision`, from at least one held-out answer."""
    distinct, place = np.unique(-confidence, return_inverse=True)
    answered = np.bincount(place).cumsum()
    bounds = lower_bound(np.bincount(place, right).cumsum(), answered)
    enough = np.flatnonzero(bounds >= precision)
    at = enough[-1] if len(enough) else bounds.argmax()
    return Threshold(
        float(-distinct[at]), float(bounds[at]), float(answered[at] / len(right)), bool(len(enough))
    )
