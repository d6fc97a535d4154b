"""Training: features, heads, the learning-rate sweep, and the runner that fills a study."""

import os

# By default torch's threads spin for long while they wait, and training all but stops when the dashboard or
# another study wants a core. This has to be set before torch is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")
