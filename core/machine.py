"""What this machine is, and how this process keeps its memory. None of it needs torch."""

import ctypes
import gc
import os
import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def machine_name() -> str:
    """Its processor and cores. Studies are shared, so this names no host."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return f"{' '.join(processor.split())}, {cores} core{'s' * (cores > 1)}"


def return_freed_memory() -> None:
    """glibc keeps what was freed between live blocks, which after a large model is hundreds of megabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def collect_garbage_rarely() -> None:
    """For a process of our own. At the default rate, collecting takes a sixth of the time of the libraries' imports."""
    gc.set_threshold(30_000)
