"""Reading English such as "blue on top, green below" as a painted canvas."""

import re

from lookalike.colour import PAINTS
from lookalike.colour.descriptor import GRID
from lookalike.ranking.query import Canvas, Rgb

_COLOURS = PAINTS | {"gray": PAINTS["grey"], "violet": PAINTS["purple"]}
_ROWS = {"top": 0, "above": 0, "upper": 0, "bottom": 2, "below": 2, "beneath": 2, "underneath": 2, "lower": 2}
_COLUMNS = {"left": 0, "right": 2}
_MIDDLES = {"middle", "centre", "center"}
_PLACES = {*_ROWS, *_COLUMNS, *_MIDDLES}
_FILLERS = {"a", "along", "and", "at", "corner", "hand", "in", "on", "side", "the", "to", "with"}


def sketch_from_words(text: str) -> Canvas | None:
    """The canvas that `text` describes, or None unless it is nothing but colours, each with its place.

    The colours come all before their places or all after them. A later phrase paints over an earlier one.
    """
    words = [word for word in re.findall(r"\w+", text.casefold()) if word not in _FILLERS]
    kinds = "".join("c" if word in _COLOURS else "p" if word in _PLACES else "?" for word in words)
    phrase = "cp+" if kinds.startswith("c") else "p+c"
    if not re.fullmatch(f"(?:{phrase})+", kinds):
        return None
    canvas: list[Rgb | None] = [None] * GRID**2
    for found in re.finditer(phrase, kinds):
        said = set(words[found.start() : found.end()])
        for cell in _cells(said):
            canvas[cell] = next(_COLOURS[word] for word in said if word in _COLOURS)
    return canvas


def _cells(words: set[str]) -> list[int]:
    """A direction that goes unmentioned spans the picture, unless the words say "middle"."""
    rest = {GRID // 2} if words & _MIDDLES else set(range(GRID))
    rows, columns = ({axis[word] for word in words if word in axis} or rest for axis in (_ROWS, _COLUMNS))
    return [row * GRID + column for row in rows for column in columns]
