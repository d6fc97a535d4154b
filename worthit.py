"""Lets a clone be imported as `worthit`, as the installed package is."""

from pathlib import Path

__path__ = [str(Path(__file__).parent)]

from worthit.core import __all__, __getattr__  # noqa: F401
