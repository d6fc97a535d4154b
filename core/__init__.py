"""Does this dataset need BERT? The names below are the whole public API; every module is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .analysis.labels_or_compute import Prices
    from .analysis.report import Report
    from .api import (
        Cache,
        Check,
        attach,
        cache,
        check,
        compare,
        diagnose,
        export_examples,
        export_report,
        export_study,
        extend,
        import_study,
        measure,
        predict,
        report,
        run,
        studies,
    )
    from .data.options import ReadOptions
    from .engine.live import Prediction
    from .engine.progress import Progress
    from .errors import WorthitError

__all__ = [
    "Cache",
    "Check",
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
    "export_examples",
    "export_report",
    "export_study",
    "extend",
    "import_study",
    "measure",
    "predict",
    "report",
    "run",
    "studies",
]


def __getattr__(name: str) -> object:
    # On first use, so that importing one module of the engine does not import all the others.
    if name in __all__:
        return getattr(import_module(".errors" if name == "WorthitError" else ".api", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
