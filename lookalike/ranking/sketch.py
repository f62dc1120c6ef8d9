"""How well each image fits a palette and a painted canvas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np

from lookalike.arrays import Floats
from lookalike.colour import NAMES, name_probabilities
from lookalike.colour.descriptor import GRID
from lookalike.ranking.ann.levels import rough_shortfall
from lookalike.ranking.distances import STEPS, shortfall
from lookalike.ranking.index import Index
from lookalike.ranking.query import Query, Rgb
from lookalike.rows import EVERY, Rows
from lookalike.stacks import Bins

CELLS = GRID * GRID
# A colour that is wholly missing costs a lot, but leaves the other colours a say.
FLOOR = 0.01
WHOLE = tuple(range(CELLS))


@dataclass(frozen=True, eq=False)
class _Wish:
    """One colour: the `names` (11,) that a `region` of cells should hold, and its `say` in the mean."""

    names: Floats
    region: tuple[int, ...]
    say: float


def sketch_match(index: Index, query: Query, rows: Rows = EVERY) -> Floats | None:
    """In (0, 1] for each of `rows`, or None when no colour is asked for.

    Each colour is met as far as its region holds its names: one less Eq. 3. A colour of the canvas asks for
    all of its cells, and one of the palette for its share of the picture. The harmonic mean joins them, so
    that plenty of one colour cannot make up for the lack of another. Its square root lets a red car, which
    fills a small part of its picture, count against the text.
    """
    if not (wishes := _wishes(query)):
        return None
    cells = index.layouts_at(rows).reshape(CELLS, len(NAMES), -1)
    pooled = cache(lambda region: _pooled([cells[cell] for cell in region]))
    return _joined(
        wishes, lambda wish: 1 - (1 - FLOOR) * shortfall(wish.names[None], pooled(wish.region))[0] / STEPS
    )


def has_sketch(query: Query) -> bool:
    return any(weight > 0 for _, weight in query.palette) or any(query.canvas or ())


def region_names(layouts: Floats) -> Floats:
    """The leading names (110, m) of each cell of `layouts` (99, m), and then of the whole picture."""
    cells = list(layouts.reshape(CELLS, len(NAMES), -1))
    return np.vstack([*map(_leading, cells), _pooled(cells)])


def rough_sketch_match(levels: Bins, query: Query) -> Floats | None:
    """Float32 (n,): about `sketch_match`, from the levels of `region_names`. Cells are judged one by one."""

    def met(wish: _Wish) -> Floats:
        wanted = np.zeros((CELLS + 1, len(NAMES)), np.float32)
        wanted[CELLS if wish.region == WHOLE else list(wish.region)] = wish.names
        return 1 - (1 - FLOOR) * rough_shortfall(wanted.reshape(1, -1), levels)

    return _joined(wishes, met) if (wishes := _wishes(query)) else None


def _wishes(query: Query) -> list[_Wish]:
    """The canvas and the palette have an equal say."""
    painted: dict[Rgb, list[int]] = {}
    for cell, rgb in enumerate(query.canvas or ()):
        if rgb is not None:
            painted.setdefault((rgb[0], rgb[1], rgb[2]), []).append(cell)
    palette = [(rgb, weight) for rgb, weight in query.palette if weight > 0]
    kinds = bool(painted) + bool(palette)
    wishes = [_Wish(_names(rgb), tuple(cells), 1 / len(painted) / kinds) for rgb, cells in painted.items()]
    if palette:
        shares = zip(palette, _shares([weight for _, weight in palette]), strict=True)
        wishes += [_Wish(share * _names(rgb), WHOLE, float(share) / kinds) for (rgb, _), share in shares]
    return wishes


def _joined(wishes: Sequence[_Wish], met: Callable[[_Wish], Floats]) -> Floats:
    """`met` says, from FLOOR to 1, how far each image's region holds a wish's names."""
    return reduce(np.add, (wish.say / met(wish) for wish in wishes)) ** -0.5


def _shares(weights: Sequence[float]) -> Floats:
    relative = np.divide(weights, max(weights))  # the sum of the weights themselves may overflow
    return relative / relative.sum()


def _leading(names: Floats) -> Floats:
    """`names` (11, ...) squared and scaled to sum to 1, or left at 0 for a transparent cell.

    Names are soft: pure black is only 0.30 "black". Squaring keeps the leading ones, and shrinks the tail by
    which any dark or dull region would pass for blue or red.
    """
    squares = np.square(names)
    return squares / np.maximum(squares.sum(axis=0), 1e-12)


def _pooled(cells: Sequence[Floats]) -> Floats:
    """The leading names (11, n) of a region made of `cells` (11, n)."""
    return reduce(np.add, map(_leading, cells)) / len(cells)


def _names(rgb: Rgb) -> Floats:
    return _leading(name_probabilities(np.array(rgb, np.uint8)))
