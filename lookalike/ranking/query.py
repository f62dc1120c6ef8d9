"""What a searcher has said so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from lookalike.arrays import Flags, Floats
from lookalike.imaging.cropping import Box
from lookalike.ranking.ann.estimates import PerImage

Rgb = tuple[int, int, int]
Canvas = Sequence[Rgb | None]  # the 3 x 3 cells, row by row; None leaves a cell free


class Method(StrEnum):
    ADAPTIVE = "adaptive"
    CLASSIC = "classic"
    QBSE = "qbse"
    RIS = "ris"


class Goal(StrEnum):
    """Whether the searcher wants one picture or many of a kind. AUTO infers it from the marks."""

    AUTO = "auto"
    ONE = "one"
    MANY = "many"


class Mark(StrEnum):
    LIKE = "like"
    CONTENT = "content"
    COLOUR = "colour"
    UNLIKE = "unlike"


# The marks that ask for more of a picture's content, and of its colours.
FOR_CONTENT = (Mark.LIKE, Mark.CONTENT)
FOR_COLOUR = (Mark.LIKE, Mark.COLOUR)


@dataclass(frozen=True)
class Round:
    """One page of results, by image id, and the searcher's marks."""

    shown: Sequence[int] = ()
    marks: Mapping[int, Mark] = field(default_factory=dict)
    boxes: Mapping[int, Box] = field(default_factory=dict)  # of the marks that are about a part alone


@dataclass(frozen=True)
class Example:
    """A picture from outside the collection. It counts as an image with this `mark`."""

    content: Floats
    colour: Floats
    posterior: Floats | None = None  # as in `Index.posteriors`
    vector: Floats | None = None  # (d,), as in `Index.vectors`
    layout: Floats | None = None  # (99,), as in `Index.layouts`
    mark: Mark = Mark.LIKE
    part: Floats | None = None  # (d,), as a region's vector, if it was cut out of a larger picture


@dataclass(frozen=True)
class Query:
    concepts: Sequence[int] = ()  # the entries of q that are 1
    phrase: PerImage | None = None  # (n,): free text is a concept of its own, with these probabilities
    examples: Sequence[Example] = ()
    rounds: Sequence[Round] = ()
    weight: float = 0.5  # λ: 1 is content alone, 0 is colour and layout alone
    method: Method = Method.CLASSIC
    excluded: Sequence[PerImage] = ()  # (n,) each: the probabilities of a word that is not wanted
    palette: Sequence[tuple[Rgb, float]] = ()  # colours, and weights in any unit
    canvas: Canvas | None = None
    pinned: Flags | None = None  # (n,): images that come before all others, such as those an identifier names
    allowed: Flags | None = None  # (n,): the images that pass the filters
    goal: Goal = Goal.AUTO  # for method `adaptive`
    recalled: Sequence[int] = ()  # ids of images to show even if they have been shown or marked
    parts: PerImage | None = None  # (n,): nats from the regions, for method `adaptive`: see `feedback.parts`

    def latest_marks(self) -> dict[int, Mark]:
        return {image: mark for turn in self.rounds for image, mark in turn.marks.items()}

    def latest_boxes(self) -> dict[int, Box]:
        boxes = {image: turn.boxes.get(image) for turn in self.rounds for image in turn.marks}
        return {image: box for image, box in boxes.items() if box}

    def of_whole_pictures(self) -> "Query":
        """Without what is said of parts alone. Such a picture was not passed over, either."""
        boxed = self.latest_boxes()
        rounds = [
            Round(
                [image for image in turn.shown if image not in boxed],
                {image: mark for image, mark in turn.marks.items() if image not in boxed},
            )
            for turn in (self.rounds if boxed else ())
        ]
        examples = [each if each.part is None else replace(each, vector=None) for each in self.examples]
        return replace(self, rounds=rounds or self.rounds, examples=examples)

    def marked(self, *marks: Mark) -> list[int]:
        """Ids of the images whose latest mark is one of `marks`."""
        return [image for image, mark in self.latest_marks().items() if mark in marks]

    def examples_marked(self, *marks: Mark) -> list[Example]:
        return [example for example in self.examples if example.mark in marks]

    def seen(self) -> set[int]:
        """Ids of the images that are not to be shown again."""
        return {image for turn in self.rounds for image in (*turn.shown, *turn.marks)} - {*self.recalled}

    def balance(self, *, content: bool, colour: bool) -> float:
        """λ, given which sides of the slider have terms. A side that stands alone gets all the weight."""
        return self.weight if content and colour else float(content)
