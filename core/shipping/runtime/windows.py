from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .base import Array

Frame = Sequence[Sequence[int]]


def special_tokens(probe: Any) -> Frame:
    """From any encoded text or pair: the special tokens before, between and after its texts."""
    frame: list[list[int]] = [[]]
    for piece, text in zip(probe.ids, probe.sequence_ids, strict=True):
        if text is None:
            frame[-1].append(piece)
        elif text == len(frame) - 1:
            frame.append([])
    return frame


def window_spans(total: int, room: int) -> Iterator[tuple[int, int, int]]:
    """Where each window starts, and from where to where its pieces are kept. No kept piece lacks context."""
    margin, done = room // 8, 0
    while done < total:
        start = max(0, done - margin)
        end = total if start + room >= total else start + room - margin
        yield start, done, end
        done = end


def windows_of(ids: Array, frame: Frame, limit: int, framed: bool) -> Iterator[tuple[Array, slice]]:
    """What to feed, and which outputs to keep. `ids` that are `framed` by special tokens keep those too."""
    before, after = frame
    inner = ids[len(before) : len(ids) - len(after)] if framed else ids
    room = limit - len(before) - len(after)
    for start, first, end in window_spans(len(inner), room):
        window = np.array([*before, *inner[start : start + room], *after], ids.dtype)
        low = 0 if framed and first == 0 else len(before) + first - start
        high = len(window) if framed and end == len(inner) else len(before) + end - start
        yield window, slice(low, high)
