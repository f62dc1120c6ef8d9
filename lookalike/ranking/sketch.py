"""How well each image fits a palette and a painted canvas."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from lookalike.arrays import Floats
from lookalike.colour import NAMES, name_probabilities
from lookalike.colour.descriptor import GRID
from lookalike.ranking.distances import STEPS, shortfall
from lookalike.ranking.index import Index
from lookalike.ranking.query import Query, Rgb
from lookalike.ranking.rows import EVERY, Rows

CELLS = GRID * GRID
# A colour that is wholly missing costs a lot, but leaves the other colours a say.
FLOOR = 0.01


def sketch_match(index: Index, query: Query, rows: Rows = EVERY) -> Floats | None:
    """In (0, 1] for each of `rows`, or None when no colour is asked for.

    Each colour is met as far as its region holds its names: one less Eq. 3. A colour of the canvas asks for
    all of its cells, and one of the palette for its share of the picture. The harmonic mean joins them, so
    that plenty of one colour cannot make up for the lack of another. Its square root lets a red car, which
    fills a small part of its picture, count against the text.
    """
    painted: dict[Rgb, list[int]] = {}
    for cell, rgb in enumerate(query.canvas or ()):
        if rgb is not None:
            painted.setdefault((rgb[0], rgb[1], rgb[2]), []).append(cell)
    palette = [(rgb, weight) for rgb, weight in query.palette if weight > 0]
    if not (painted or palette):
        return None
    if index.layouts is None:
        raise ValueError("The index lacks the layouts that a palette or a canvas needs.")
    cells = index.layouts.reshape(CELLS, len(NAMES), -1)[..., rows]
    means = []
    if painted:
        held = ((rgb, _pooled([cells[cell] for cell in region])) for rgb, region in painted.items())
        means.append(sum(1 / _met(rgb, 1, names) for rgb, names in held) / len(painted))
    if palette:
        whole = _pooled(list(cells))
        shares = _shares([weight for _, weight in palette])
        means.append(sum(s / _met(rgb, s, whole) for (rgb, _), s in zip(palette, shares, strict=True)))
    return np.array(means).mean(axis=0) ** -0.5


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


def _met(rgb: Rgb, share: float, held: Floats) -> Floats:
    """From FLOOR to 1 (n,): how far regions with names `held` (11, n) are `rgb` in `share` of their area."""
    wanted = share * _leading(name_probabilities(np.array(rgb, np.uint8)))
    return 1 - (1 - FLOOR) * shortfall(wanted[None], held)[0] / STEPS
