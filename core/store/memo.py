"""Results that are kept for as long as the `Study` they came from, which never changes."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

P = ParamSpec("P")
Study = TypeVar("Study")
T = TypeVar("T")


def remembered(compute: Callable[Concatenate[Study, P], T]) -> Callable[Concatenate[Study, P], T]:
    """The result must not refer to the study, or neither would ever be freed."""
    known: WeakKeyDictionary[Study, dict[object, T]] = WeakKeyDictionary()

    @wraps(compute)
    def recall(study: Study, /, *args: P.args, **kwargs: P.kwargs) -> T:
        results, key = known.setdefault(study, {}), (args, *kwargs.items())
        if key not in results:
            results[key] = compute(study, *args, **kwargs)
        return results[key]

    return recall
