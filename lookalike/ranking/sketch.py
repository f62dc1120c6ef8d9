"""How well each image fits a palette and a painted canvas."""

from collections.abc import Sequence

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

    Each colour is met as far as its region holds its names: one less Eq. 3. A cell of the canvas asks for the
    whole cell, and a colour of the palette for its share of the picture. The geometric mean joins them, so
    that plenty of one colour cannot make up for the lack of another.
    """
    painted = [(cell, rgb) for cell, rgb in enumerate(query.canvas or ()) if rgb is not None]
    palette = [(rgb, weight) for rgb, weight in query.palette if weight > 0]
    if not (painted or palette):
        return None
    if index.layouts is None:
        raise ValueError("The index lacks the layouts that a palette or a canvas needs.")
    cells = index.layouts.reshape(CELLS, len(NAMES), -1)[..., rows]
    logs = []
    if painted:
        logs.append(sum(_log_met(rgb, 1 / CELLS, cells[cell]) for cell, rgb in painted) / len(painted))
    if palette:
        whole, shares = cells.sum(axis=0), _shares([weight for _, weight in palette])
        logs.append(sum(s * _log_met(rgb, s, whole) for (rgb, _), s in zip(palette, shares, strict=True)))
    return np.exp(np.array(logs).mean(axis=0))


def _shares(weights: Sequence[float]) -> Floats:
    relative = np.divide(weights, max(weights))  # the sum of the weights themselves may overflow
    return relative / relative.sum()


def _log_met(rgb: Rgb, share: float, held: Floats) -> Floats:
    """How far regions that hold names `held` (11, n) have `share` of the picture in `rgb`, as a log (n,).

    Names are soft: pure black is only 0.30 "black". Squaring them keeps a colour's leading names, and drops
    the tail that any dull picture would satisfy.
    """
    names = name_probabilities(np.array(rgb, np.uint8)) ** 2
    lacking = shortfall((share * names / names.sum())[None], held)[0] / STEPS
    return np.log(1 - (1 - FLOOR) * lacking)
