"""How the page's address writes a mark, a box, and a picture that has both."""

import math
import re
from dataclasses import dataclass, replace

from apps.search.query.examples import KEY_LENGTH, SOURCE_PATTERN
from lookalike.imaging.cropping import WHOLE, Box, checked_box
from lookalike.ranking.query import Mark

LETTERS = {Mark.LIKE: "l", Mark.CONTENT: "c", Mark.COLOUR: "k", Mark.UNLIKE: "n"}
MARKS = {letter: mark for mark, letter in LETTERS.items()}
SIDES = ("left", "top", "right", "bottom")
CORNERS = "(?:-[0-9]{1,3}){4}"


def corners_of(box: Box) -> str:
    """For example -10-20-45-80, and nothing for the whole picture."""
    return "" if box == WHOLE else "".join(f"-{100 * side:.0f}" for side in box)


def parse_corners(text: str | None) -> Box:
    left, top, right, bottom = (int(side) / 100 for side in (text or "-0-0-100-100").split("-")[1:])
    return checked_box((left, top, right, bottom))


def enclosing(box: Box, margin: float = 0) -> Box:
    """The least box that an address can hold, around `box` and its `margin`."""
    left, top = (min(max(math.floor(round(100 * (side - margin), 3)), 0), 99) for side in box[:2])
    right, bottom = (min(math.ceil(round(100 * (side + margin), 3)), 100) for side in box[2:])
    return left / 100, top / 100, max(right, left + 1) / 100, max(bottom, top + 1) / 100


@dataclass(frozen=True)
class Specimen:
    """An example or a pick: an upload or a picture of the collection, a part of it, and why it is given."""

    source: str
    box: Box = WHOLE
    mark: Mark = Mark.LIKE

    def __str__(self) -> str:
        return f"{self.source}-{LETTERS[self.mark]}{corners_of(self.box)}"

    @classmethod
    def parse(cls, text: str) -> "Specimen":
        if not (found := re.fullmatch(f"({SOURCE_PATTERN})-([lckn])({CORNERS})?", text)):
            raise ValueError("an example is not in the form that the page writes")
        return cls(found[1], parse_corners(found[3]), MARKS[found[2]])

    @property
    def pk(self) -> int | None:
        """None for an upload."""
        return int(self.source) if len(self.source) < KEY_LENGTH else None

    @property
    def sides(self) -> dict[str, int]:
        """In per cents."""
        return {name: round(100 * side) for name, side in zip(SIDES, self.box, strict=True)}

    @property
    def whole(self) -> "Specimen":
        return replace(self, box=WHOLE)

    @property
    def roles(self) -> list["Specimen"]:
        return [replace(self, mark=mark) for mark in Mark]
