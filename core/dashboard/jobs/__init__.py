"""Work done in other processes, so that browsing never loads torch and no page's life bounds a study's."""

# ruff: noqa: F401
from ...store.uploads import keep_upload
from ...training.progress import Preflight
from ...training.request import RunArguments
from .blocking import attach, measure, preflight
from .control import all_jobs, cancel, dismiss, extend, resume, stamp_of, start, status, withdraw
from .outcome import JobStatus
