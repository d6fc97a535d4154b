"""Keeping within a GPU's memory, and going on with smaller batches when it runs out."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

import numpy as np
import torch

from ...errors import Option, WorthitError
from ...machine import return_freed_memory
from ...scoring import Array

T = TypeVar("T")
log = logging.getLogger("worthit")
_BATCHES_PER_CLEARING = 32
_batches = count(1)


def before_batch(device: torch.device) -> None:
    """Nearly every batch has a new shape, and MPS keeps a compiled graph for each."""
    if device.type == "mps" and next(_batches) % _BATCHES_PER_CLEARING == 0:
        torch.mps.empty_cache()


def before_encoding(device: torch.device) -> None:
    """An encoder's shapes also fragment the heap. A head's steps are too short to pay for taking pages anew."""
    before_batch(device)
    if device.type != "mps" and next(_batches) % _BATCHES_PER_CLEARING == 0:
        return_freed_memory()


class InParts:
    """Cuts batches into parts, twice as many after each time that memory runs out."""

    def __init__(self) -> None:
        self._parts = 1

    def __call__(self, rows: Array, work: Callable[[list[Array]], T]) -> T:
        """`work` gets the rows in parts, and must be safe to start over."""
        while True:
            parts = min(self._parts, len(rows))
            try:
                return work(np.array_split(rows, parts))
            except RuntimeError as error:
                if not is_out_of_memory(error) or parts == len(rows):
                    raise
            # Outside the handler, whose traceback holds on to the failed attempt's tensors.
            self._parts = 2 * parts
            torch.cuda.empty_cache()
            log.debug("Out of memory: trying the batch in %d parts", self._parts)


@contextmanager
def memory_explained(device: torch.device) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise WorthitError(
            f"The device {device} ran out of memory, and smaller batches do not help.",
            "Close other programs that use it, or choose another ",
            Option("device"),
            ", then resume; finished runs are kept.",
        ) from error


def is_out_of_memory(error: RuntimeError) -> bool:
    # MPS and the CPU's allocator raise a plain RuntimeError.
    signs = ("out of memory", "Invalid buffer size", "can't allocate memory")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)
