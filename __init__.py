"""The installed package. Its public names are those of `core`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .core import *  # noqa: F403
elif __package__:  # a test runner may load this file by its path
    from .core import __all__, __getattr__  # noqa: F401
