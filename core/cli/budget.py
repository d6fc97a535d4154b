"""The flags of the budget and the margin."""

from typing import Annotated

from typer import Option

Margin = Annotated[
    float | None,
    Option(help="The gain that would pay for a slower model: the study's, which is 2 points at first."),
]
MaxMs = Annotated[float | None, Option(help="Your budget: the median milliseconds for one row, on one core.")]
MaxMb = Annotated[float | None, Option(help="Your budget: the model's megabytes on disk.")]
