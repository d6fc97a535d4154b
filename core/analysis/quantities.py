"""Times, sizes and sums of money, to the digits that a reader needs."""

import math

from ..data.wording import counted
from .intervals import Estimate


def rounded(value: float, digits: int = 2) -> str:
    """To significant digits, without an exponent."""
    if value == 0:
        return "0"
    places = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{round(value, places):,.{max(0, places)}f}".replace("-", "−")


def points(gap: Estimate) -> str:
    return f"{gap.value:z.1f} points ({gap.low:z.1f} to {gap.high:z.1f})".replace("-", "−")


def milliseconds(value: float) -> str:
    return f"{rounded(value)} ms"


def size(count: int) -> str:
    if count >= 10**9:
        return f"{count / 10**9:,.1f} GB"
    return f"{count / 10**6:,.0f} MB" if count >= 10**6 else f"{math.ceil(count / 10**3):,} kB"


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 50:
        return "under a minute"
    return f"about {counted(minutes, 'minute')}" if minutes < 90 else f"about {seconds / 3600:.1f} hours"


def months(value: float) -> str:
    if value < 1:
        return "under a month"
    return counted(round(value), "month") if value < 24 else f"{rounded(value / 12)} years"


def money(value: float) -> str:
    return f"{value:,.2f}" if 0.1 <= value < 100 else rounded(value, 3 if value > 1 else 2)
