"""Measurements against plain baselines. docs/performance.md has the commands and the current figures."""

import core  # noqa: F401  (it sets how torch's threads wait, which must precede torch)
