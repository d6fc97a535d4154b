"""What matters to the user, where that is more than a plain score: the operating point that they ask for."""

from pydantic import BaseModel, ConfigDict, field_validator

from .corpus import ScoreName
from .errors import Option, WorthitError


class Goal(BaseModel):
    """Targets are in points. In what is asked over a stored goal, an empty class or a target of 0 lifts that one."""

    model_config = ConfigDict(frozen=True)

    positive: str | None = None  # the class to catch
    min_precision: float | None = (
        None  # of its answers; or without one, of all that the model does not abstain on
    )
    min_recall: float | None = None
    out_of_scope: str | None = None  # the class whose rows are examples of what to refuse

    @field_validator("positive", "out_of_scope", mode="before")
    @classmethod
    def _as_text(cls, label: object) -> str | None:
        """A table's classes may be numbers or booleans."""
        return None if label is None else f"{label:g}" if isinstance(label, float) else str(label)

    def updated(self, asked: "Goal") -> "Goal":
        """A new target replaces both of the old ones."""
        for name, value in (("min_precision", asked.min_precision), ("min_recall", asked.min_recall)):
            if value is not None and not (value == 0 or 1 <= value < 100):
                fix = "Give it in points, from 1 to under 100, such as 90."
                raise WorthitError("is out of range.", fix, what=Option(name, f"{value:g}"))
        kept = self.model_dump(exclude={"min_precision", "min_recall"} if asked.names_a_target else None)
        return Goal(
            **{name: value or None for name, value in (kept | asked.model_dump(exclude_none=True)).items()}
        )

    @property
    def alone(self) -> "Goal":
        """What to ask, to get this whatever is stored."""
        return Goal(
            positive=self.positive or "",
            min_precision=self.min_precision or 0,
            min_recall=self.min_recall or 0,
            out_of_scope=self.out_of_scope or "",
        )

    @property
    def names_a_target(self) -> bool:
        return self.min_precision is not None or self.min_recall is not None

    @property
    def score(self) -> ScoreName | None:
        """What is left to make as large as can be, once the targets are met."""
        if not self.names_a_target:
            return None
        return "answered" if self.positive is None else "recall" if self.min_precision else "precision"

    @property
    def catches(self) -> bool:
        return self.positive is not None and self.names_a_target

    @property
    def refuses(self) -> bool:
        """To a model that catches one class, the out-of-scope one is a class like any other."""
        return self.out_of_scope is not None and not self.catches

    @property
    def abstains(self) -> bool:
        return self.refuses or self.score == "answered"
