"""Does this dataset need BERT? The names below are the whole public API; every module is internal."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .analysis.diff import Diff
    from .analysis.labels_or_compute import Prices
    from .api.library import Cache, attach, cache, export_study, import_study, studies
    from .api.models import diagnose, evaluate, label_next, measure, predict, ship
    from .api.results import diff, export_corrected, export_examples, export_report, report, save_slice
    from .api.training import Check, check, compare, extend, run
    from .data.options import ReadOptions
    from .errors import WorthitError
    from .reporting.notebook import Report
    from .shipping.serving.gate import Evaluation
    from .shipping.serving.live import Prediction
    from .training.progress import Progress

# By default torch's threads spin for long while they wait, and training all but stops when the dashboard or
# another study wants a core. This has to be set before torch is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")

__all__ = [
    "Cache",
    "Check",
    "Diff",
    "Evaluation",
    "Prediction",
    "Prices",
    "Progress",
    "ReadOptions",
    "Report",
    "WorthitError",
    "attach",
    "cache",
    "check",
    "compare",
    "diagnose",
    "diff",
    "evaluate",
    "export_corrected",
    "export_examples",
    "export_report",
    "export_study",
    "extend",
    "import_study",
    "label_next",
    "measure",
    "predict",
    "report",
    "run",
    "save_slice",
    "ship",
    "studies",
]


def __getattr__(name: str) -> object:
    # On first use, so that importing one module does not import all the others.
    if name in __all__:
        return getattr(import_module(".errors" if name == "WorthitError" else ".api", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
