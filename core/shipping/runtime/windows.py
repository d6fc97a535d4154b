from collections.abc import Iterator


def window_spans(total: int, room: int) -> Iterator[tuple[int, int, int]]:
    """Where each window starts, and from where to where its pieces are kept. No kept piece lacks context."""
    margin, done = room // 8, 0
    while done < total:
        start = max(0, done - margin)
        end = total if start + room >= total else start + room - margin
        yield start, done, end
        done = end
