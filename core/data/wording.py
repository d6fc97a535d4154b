"""Phrases that the messages of this package share."""

from collections.abc import Iterable, Sequence

_SHOWN_CHARACTERS = 40
_SHOWN_ITEMS = 5


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted(value: str) -> str:
    return repr(value if len(value) <= _SHOWN_CHARACTERS else value[:_SHOWN_CHARACTERS] + "…")


def listed(items: Iterable[str], most: int = _SHOWN_ITEMS) -> str:
    everything = list(items)
    hidden = len(everything) - most
    return ", ".join(everything[:most]) + (f" and {hidden:,} more" if hidden > 0 else "")


def places(unit: str, numbers: Sequence[int]) -> str:
    """'line 4' or 'lines 4, 9, 12'."""
    return f"{unit}{'s' * (len(numbers) > 1)} {listed(map(str, numbers))}"
