"""Pairwise distances, computed offline: section 4.1 of van de Weijer, Khan and Masana."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from lookalike.array_files import ArrayFile
from lookalike.arrays import Floats, Integers
from lookalike.progress import OnProgress, no_progress
from lookalike.ranking.ann.estimates import roughly
from lookalike.ranking.ann.levels import rough_shortfall
from lookalike.ranking.ann.screen import FEWEST_CANDIDATES
from lookalike.ranking.ann.top_k import leading, nearest
from lookalike.ranking.distances import Steps, shortfall
from lookalike.ranking.index import Index
from lookalike.rows import blocks

NEIGHBOURS = 24
ROWS_AT_ONCE = 64


def table_bytes(images: int) -> int:
    """Size of one cue's complete table."""
    return images * images * np.dtype(np.uint16).itemsize


def nearest_to(index: Index, row: int, among: Integers | None, *, by_colour: bool) -> Integers:
    """The rows (k,) nearest to `row`, by Eq. 3 on colours or else by vectors, `among` some rows or all."""
    vectors: Any = index.vectors
    if vectors is None and not by_colour:
        return np.empty(0, np.intp)
    bands = index.colour.at(np.array([row])).T
    if among is None and index.screen:
        rough = (
            -rough_shortfall(bands, index.screen.band_levels)
            if by_colour
            else roughly(index.products(vectors[row]))
        )
        among = leading(rough, FEWEST_CANDIDATES)
    others = np.setdiff1d(np.arange(len(index.ids)) if among is None else among, [row])
    distances = (
        shortfall(bands, index.colour.at(others))[0] if by_colour else -(vectors[others] @ vectors[row])
    )
    return others[nearest(distances, NEIGHBOURS)]


def fill_table(
    descriptors: Floats, table: Steps | ArrayFile, *, threads: int = 1, progress: OnProgress = no_progress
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
