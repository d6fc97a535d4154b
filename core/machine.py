"""What this machine is, found without torch."""

import os
import platform
import re
import runpy
import shutil
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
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


def seems_to_have_cuda() -> bool:
    """An NVIDIA driver, and a torch that was built for it. The one that pip installs on Windows is not."""
    torch = find_spec("torch")
    assert torch is not None and torch.origin is not None
    build = runpy.run_path(str(Path(torch.origin).with_name("version.py")))
    return build["cuda"] is not None and shutil.which("nvidia-smi") is not None
