"""Pairwise distances, computed offline: section 4.1 of van de Weijer, Khan and Masana."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.neighbours import neighbourhoods
from lookalike.progress import OnProgress, no_progress
from lookalike.ranking.distances import Steps, shortfall
from lookalike.ranking.order import nearest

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
    descriptors: Floats, table: Steps, *, threads: int = 1, progress: OnProgress = no_progress
) -> None:
    """Give row a of `table` (n, n) the distance F(a, b) to every b, from `descriptors` (d, n)."""

    def fill(start: int) -> int:
        rows = slice(start, start + ROWS_AT_ONCE)
        table[rows] = shortfall(descriptors[:, rows].T, descriptors)
        return start

    with ThreadPoolExecutor(threads) as pool:
        for start in pool.map(fill, range(0, len(table), ROWS_AT_ONCE)):
            progress(start, len(table))


def nearest_by_shortfall(
    histograms: Floats, *, threads: int = 1, progress: OnProgress = no_progress
) -> Integers:
    """Each image's nearest others (n, k) under F, given `histograms` (d, n) that sum to 1."""
    images = histograms.shape[1]
    neighbours = np.empty((images, min(NEIGHBOURS, images - 1)), np.int32)

    def fill(rows: Integers, candidates: Integers, among: Floats) -> int:
        own = np.searchsorted(candidates, rows)
        for row, place, distances in zip(rows, own, shortfall(histograms[:, rows].T, among), strict=True):
            neighbours[row] = candidates[neighbours_of(place, distances)]
        return len(rows)

    done = 0
    with ThreadPoolExecutor(threads) as pool:
        for rows, unordered in neighbourhoods(np.sqrt(histograms.T, order="C")):
            candidates = np.sort(unordered)
            among = partial(
                fill, candidates=candidates, among=np.ascontiguousarray(histograms[:, candidates])
            )
            for count in pool.map(among, np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)):
                progress(done := done + count, images)
    return neighbours
