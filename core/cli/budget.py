"""The flags of the budget."""

from typing import Annotated

from typer import Option

MaxMs = Annotated[float | None, Option(help="Your budget: the median milliseconds for one row, on one core.")]
MaxMb = Annotated[float | None, Option(help="Your budget: the model's megabytes on disk.")]
