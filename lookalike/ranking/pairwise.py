"""Pairwise distances, computed offline: section 4.1 of van de Weijer, Khan and Masana."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Floats, Integers
from lookalike.progress import OnProgress, no_progress
from lookalike.ranking.ann.top_k import nearest
from lookalike.ranking.distances import Steps, shortfall
from lookalike.rows import blocks

NEIGHBOURS = 24
ROWS_AT_ONCE = 64


def table_bytes(images: int) -> int:
    """Size of one cue's complete table."""
    return images * images * np.dtype(np.uint16).itemsize


def neighbours_of(image: int, distances: Steps | Floats) -> Integers:
    """The nearest others (k,) of the image at row `image`, given its `distances` (n,)."""
    closest = nearest(distances, NEIGHBOURS + 1)
    return closest[closest != image][:NEIGHBOURS]


def fill_table(
    descriptors: Floats, table: Matrix, *, threads: int = 1, progress: OnProgress = no_progress
) -> None:
    """Give row a of `table` (n, n) the distance F(a, b) to every b, from `descriptors` (d, n)."""

    def distances(rows: slice) -> Steps:
        return shortfall(descriptors[:, rows].T, descriptors)

    parts = blocks(len(table), ROWS_AT_ONCE)
    with ThreadPoolExecutor(threads) as pool:
        for rows, part in zip(parts, pool.map(distances, parts), strict=True):
            table[rows] = part
            progress(rows.stop, len(table))


def shortfall_of_roots(roots: Floats, others: Floats) -> Steps:
    """F as `neighbours.Distances`, between histograms that are given as their `neighbours.Roots`."""
    return shortfall(np.square(roots), np.square(others).T)
