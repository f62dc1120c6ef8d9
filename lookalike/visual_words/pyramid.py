"""The spatial pyramid (Lazebnik, Schmid and Ponce 2006): a histogram for each region of the picture."""

import numpy as np

from lookalike.arrays import Floats, Integers

GRID = 4
CELLS = GRID * GRID


def _regions() -> Floats:
    row, column = np.indices((GRID, GRID)).reshape(2, -1)
    quarter = 2 * (row // 2) + column // 2
    middle = np.isin(row, (1, 2)) & np.isin(column, (1, 2))
    return np.array([np.ones(CELLS), middle, *(quarter == which for which in range(4))], dtype=np.float32)


# (regions, cells): the whole picture, its middle, and its four quarters.
REGIONS = _regions()
REGION_WEIGHTS = np.array([4, 4, 1, 1, 1, 1], dtype=np.float32) / 12


def cells_of(boxes: Floats) -> Integers:
    """The cell (p,) of a 4 x 4 grid, row by row, that holds the centre of each of `boxes` (p, 4)."""
    column, row = ((boxes[:, :2] + boxes[:, 2:]) * (GRID / 2)).astype(np.intp).T
    return row * GRID + column


def pyramid_histogram(terms: Integers, cells: Integers, size: int) -> Floats:
    """Float32 (regions * size,): the pyramid of patches with `terms` (p,) below `size`, in `cells` (p,)."""
    roots = region_roots(terms, cells, size)
    return normalised(roots, roots.sum(axis=1))


def region_roots(terms: Integers, cells: Integers, size: int, votes: Floats | None = None) -> Floats:
    """Float32 (regions, size): the square root of each region's count of each term, or of its `votes` (p,).

    Roots keep a word that fills a lawn or a sky from outvoting the rest (Jegou, Douze and Schmid 2009).
    """
    counts = np.bincount(cells.astype(np.intp) * size + terms, votes, minlength=CELLS * size)
    return np.sqrt(REGIONS @ counts.reshape(CELLS, size).astype(np.float32))


def normalised(roots: Floats, totals: Floats) -> Floats:
    """`roots` (regions, size) as one vector, with each region's total in `totals` scaled to its weight."""
    return (roots * (REGION_WEIGHTS / np.maximum(totals, 1e-12))[:, None]).ravel()
