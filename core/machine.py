"""What this machine is, found without torch."""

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
