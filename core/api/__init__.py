"""The public operations, with the types that they take and give. Only those that train or run a model load torch."""

# ruff: noqa: F401
from ..analysis.diff import Diff
from ..analysis.labels_or_compute import Prices
from ..data.options import ReadOptions
from ..reporting.notebook import Report
from ..shipping.serving.gate import Evaluation
from ..shipping.serving.live import Prediction
from ..training.progress import Progress
from .library import Cache, attach, cache, export_study, import_study, studies
from .models import diagnose, evaluate, label_next, measure, predict, predict_file, ship
from .results import diff, export_corrected, export_examples, export_report, report, save_slice
from .training import Check, check, compare, extend, run
