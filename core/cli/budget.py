"""The flags of the budget, the margin and the operating point."""

from typing import Annotated

from typer import Option

Margin = Annotated[
    float | None,
    Option(help="The gain that would pay for a slower model: the study's, which is 2 points at first."),
]
MaxMs = Annotated[float | None, Option(help="Your budget: the median milliseconds for one row, on one core.")]
MaxMb = Annotated[float | None, Option(help="Your budget: the model's megabytes on disk.")]
Positive = Annotated[str | None, Option(metavar="LABEL", help="The class to catch.")]
MinPrecision = Annotated[
    float | None,
    Option(
        metavar="POINTS",
        help="Catch all that can be of --positive at this precision. Without that, abstain to keep it. 0 lifts it.",
    ),
]
MinRecall = Annotated[
    float | None,
    Option(metavar="POINTS", help="Catch this much of --positive, as precisely as can be. 0 lifts it."),
]
