"""Pairwise distances, computed offline: section 4.1 of van de Weijer, Khan and Masana."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.ranking.distances import Steps, shortfall
from lookalike.ranking.order import nearest

NEIGHBOURS = 24
ROWS_AT_ONCE = 64


def table_bytes(images: int) -> int:
    """Size of one cue's complete table."""
    return images * images * np.dtype(np.uint16).itemsize


def neighbours_of(image: int, distances: Steps) -> Integers:
    """The nearest others (k,) of the image at row `image`, given its `distances` (n,)."""
    closest = nearest(distances, NEIGHBOURS + 1)
    return closest[closest != image][:NEIGHBOURS]


def tabulate(
    descriptors: Floats,
    *,
    table: Steps | None = None,
    threads: int = 1,
    progress: Callable[[int], None] = lambda rows: None,
) -> Integers:
    """Each image's nearest others (n, k), given `descriptors` (d, n).

    Where `table` (n, n) is given, row a receives F(a, b) for every b.
    """
    images = descriptors.shape[1]
    neighbours = np.empty((images, min(NEIGHBOURS, images - 1)), np.int32)

    def fill(start: int) -> int:
        stop = min(start + ROWS_AT_ONCE, images)
        rows = shortfall(descriptors[:, start:stop].T, descriptors)
        if table is not None:
            table[start:stop] = rows
        for image, row in enumerate(rows, start):
            neighbours[image] = neighbours_of(image, row)
        return stop

    with ThreadPoolExecutor(threads) as pool:
        for stop in pool.map(fill, range(0, images, ROWS_AT_ONCE)):
            progress(stop)
    return neighbours
