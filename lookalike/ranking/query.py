"""What a searcher has said so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from lookalike.arrays import Floats


class Method(StrEnum):
    CLASSIC = "classic"
    QBSE = "qbse"
    RIS = "ris"


class Mark(StrEnum):
    LIKE = "like"
    CONTENT = "content"
    COLOUR = "colour"
    UNLIKE = "unlike"


@dataclass(frozen=True)
class Round:
    """One page of results, by image id, and the searcher's marks."""

    shown: Sequence[int] = ()
    marks: Mapping[int, Mark] = field(default_factory=dict)


@dataclass(frozen=True)
class Example:
    """A picture from outside the collection. It counts as a liked image."""

    content: Floats
    colour: Floats
    posterior: Floats | None = None  # as in `Index.posteriors`


@dataclass(frozen=True)
class Query:
    concepts: Sequence[int] = ()  # the entries of q that are 1
    phrase: Floats | None = None  # (n,): free text is a concept of its own, with these probabilities
    examples: Sequence[Example] = ()
    rounds: Sequence[Round] = ()
    weight: float = 0.5  # λ: 1 is content alone, 0 is colour and layout alone
    method: Method = Method.CLASSIC

    def marked(self, *marks: Mark) -> list[int]:
        """Ids of the images whose latest mark is one of `marks`."""
        latest = {image: mark for turn in self.rounds for image, mark in turn.marks.items()}
        return [image for image, mark in latest.items() if mark in marks]

    def seen(self) -> set[int]:
        return {image for turn in self.rounds for image in (*turn.shown, *turn.marks)}
