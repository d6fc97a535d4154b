"""What a model says of one example, as a caller gets it."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Entity:
    start: int  # tokens, from 0
    end: int  # exclusive
    type: str
    text: str  # as it stands in the input
    start_char: int
    end_char: int


@dataclass(frozen=True)
class Excerpt:
    start: int  # characters of the passage, from 0
    end: int  # exclusive
    text: str


@dataclass(frozen=True)
class Answer:
    """Which fields are set depends on the task."""

    label: str | None = None
    value: float | None = None
    entities: tuple[Entity, ...] | None = None
    confidence: float | None = None  # that of the least certain token or label, where there are several
    tags: tuple[str, ...] | None = None  # of each token, where they are not spans
    labels: tuple[str, ...] | None = None  # all that apply
    span: Excerpt | None = None
    guess: str | None = None  # the likeliest class, where the model abstains and so gives no label

    def worded(self, names: Mapping[str, str]) -> str:
        """Empty where it holds no entity, no label or no words of the passage."""
        if self.span is not None:
            return self.span.text
        if self.labels is not None:
            return "; ".join(names.get(label, label) for label in self.labels)
        if self.entities is not None:
            return "; ".join(f"{each.text} ({names.get(each.type, each.type)})" for each in self.entities)
        if self.label is not None:
            return names.get(self.label, self.label)
        return "" if self.value is None else in_full(self.value)


def in_full(value: float, digits: int = 4) -> str:
    """To significant digits, but 47,460 and not 4.746e+04."""
    return f"{float(f'{value:.{digits}g}'):,.15g}"
