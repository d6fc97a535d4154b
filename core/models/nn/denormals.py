"""Counting the tiniest floats as zero. An overfitted LSTM is full of them, and they slow an Intel CPU twentyfold."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

_ENVIRONMENT_BYTES = 256  # more than any platform's fenv_t


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """The calling program gets its own setting back."""
    before = sys.float_info.min / 2 == 0
    _flush(True)
    try:
        yield
    finally:
        _flush(before)


def _flush(on: bool) -> None:
    torch.set_flush_denormal(on)
    # That sets this thread alone, and GNU OpenMP does not pass it on. So each of torch's threads copies it.
    if (library := _torch_with_openmp()) is not None:
        environment = ctypes.create_string_buffer(_ENVIRONMENT_BYTES)
        library.fegetenv(environment)
        library.GOMP_parallel(library.fesetenv, environment, torch.get_num_threads(), 0)


@cache
def _torch_with_openmp() -> ctypes.CDLL | None:
    if sys.platform != "linux":
        return None
    library = ctypes.CDLL(torch._C.__file__)
    return library if hasattr(library, "GOMP_parallel") and hasattr(library, "fesetenv") else None
