"""Each vector's nearest others: exact in a small collection, and among k-means cells in a large one."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from lookalike.array_files import ArrayFile, Matrix
from lookalike.arrays import Floats, Integers
from lookalike.progress import OnProgress, no_progress
from lookalike.rows import Rows, blocks
from lookalike.visual_words.kmeans import learn_centres

EXACT_ROWS = 20_000
# A row is a candidate in this many cells besides its own, so that a border does not part two neighbours.
_VISITS = 7
_SAMPLES_PER_CELL = 16
_MOST_SAMPLES = 16_384
_MOST_ROWS = 2048
_MOST_VISITORS = 8192
_SCORES_AT_ONCE = 1 << 21

Distances = Callable[[Floats, Floats], Floats | Integers]  # (m, k), from vectors (m, d) to others (k, d)


@dataclass(frozen=True)
class Roots:
    """The square roots of `histograms` (n, d) that sum to 1, which are unit vectors."""

    histograms: Matrix

    def __len__(self) -> int:
        return len(self.histograms)

    def __getitem__(self, rows: Rows) -> Floats:
        return np.sqrt(self.histograms[rows])


Vectors = Matrix | Roots


def opposed_cosines(vectors: Floats, others: Floats) -> Floats:
    return -vectors @ others.T


def nearest_vectors(vectors: Vectors, count: int = 24, **options: Any) -> Integers:
    """int32 (n, min(count, n - 1)): each row's nearest others in unit `vectors` (n, d), nearest first."""
    table = np.empty((len(vectors), max(min(count, len(vectors) - 1), 0)), np.int32)
    fill_neighbours(vectors, table, **options)
    return table


def fill_neighbours(
    vectors: Vectors,
    table: Integers | ArrayFile,
    *,
    distances: Distances = opposed_cosines,
    threads: int = 1,
    seed: int = 0,
    progress: OnProgress = no_progress,
) -> None:
    """`nearest_vectors`, into a `table` (n, k) that need not fit in memory."""
    count, done = table.shape[1], 0

    def nearest(neighbourhood: tuple[Integers, Integers]) -> Integers:
        return _nearest_among(vectors, *neighbourhood, count, distances)

    waiting = neighbourhoods(vectors, at_least=count + 1, seed=seed)
    with ThreadPoolExecutor(threads) as pool:
        while count and (parts := list(islice(waiting, 32 * threads))):
            with threadpool_limits(1):
                for (rows, _), found in zip(parts, pool.map(nearest, parts), strict=True):
                    table[rows] = found
                    progress(done := done + len(rows), len(vectors))


@dataclass(frozen=True)
class Exhaustive:
    """The rows of a neighbour table that are asked for, each found by a comparison with all `vectors`."""

    vectors: Vectors
    count: int = 24

    def __getitem__(self, rows: Integers) -> Integers:
        everyone = np.arange(len(self.vectors))
        return _nearest_among(
            self.vectors, rows, everyone, min(self.count, len(everyone) - 1), opposed_cosines
        )


def neighbourhoods(
    vectors: Vectors, *, at_least: int = 64, seed: int = 0
) -> Iterator[tuple[Integers, Integers]]:
    """Pairs of ascending `rows` of `vectors` (n, d) and the `candidates` for their nearest neighbours.

    Every row is in exactly one `rows`. The `candidates` include them, and number `at_least` or all n.
    Up to EXACT_ROWS, all rows are candidates. Beyond it, the work grows as n^1.5 at most.
    """
    total = len(vectors)
    if total <= EXACT_ROWS:
        everyone = np.arange(total)
        yield from ((everyone[block], everyone) for block in blocks(total, _MOST_ROWS))
        return
    random = np.random.default_rng(seed)
    cells = _nearest_cells(vectors, random)
    # Each cell lists its own rows first, then those for which it is second nearest, and so on.
    listed = np.argsort(cells.T.ravel(), kind="stable").astype(np.int32)
    direction = random.standard_normal(vectors[:1].shape[1], np.float32)
    for entries in np.split(
        listed, np.cumsum(sum(np.bincount(own, minlength=cells.max() + 1) for own in cells.T))[:-1]
    ):
        members, visitors = entries[entries < total], entries[entries >= total][:_MOST_VISITORS] % total
        if len(members) > _MOST_ROWS:
            # k-means cannot divide a crowd of near copies, so it is cut into overlapping slices.
            places = np.concatenate([vectors[members[block]] @ direction for block in blocks(len(members))])
            members = members[np.argsort(places, kind="stable")]
        for block in blocks(len(members), _MOST_ROWS):
            around = members[max(block.start - _MOST_ROWS, 0) : block.stop + _MOST_ROWS]
            candidates = np.union1d(around, visitors)
            if len(candidates) < at_least:
                candidates = np.union1d(candidates, np.arange(min(at_least, total)))
            yield np.sort(members[block]), candidates


def _nearest_cells(vectors: Vectors, random: np.random.Generator) -> Integers:
    """(n, up to 1 + _VISITS): each row's nearest k-means centres, nearest first."""
    total = len(vectors)
    count = 2 * math.isqrt(total)
    sample = np.sort(
        random.choice(
            total, min(count * _SAMPLES_PER_CELL, max(_MOST_SAMPLES, 4 * count), total), replace=False
        )
    )
    centres = learn_centres(vectors[sample], count, seed=int(random.integers(1 << 31)))
    halves = 0.5 * np.einsum("kd,kd->k", centres, centres)
    best = _Best(total, min(1 + _VISITS, len(centres)))
    for block in blocks(total):
        best.offer(block, halves - vectors[block] @ centres.T, np.arange(len(centres)))
    return best.names


def _nearest_among(
    vectors: Vectors, rows: Integers, candidates: Integers, count: int, distances: Distances
) -> Integers:
    """(r, count): the nearest of the ascending `candidates` to each of `rows`, other than itself."""
    own, best = vectors[rows], _Best(len(rows), count + 1)
    for block in blocks(len(candidates), min(max(_SCORES_AT_ONCE // len(rows), 1), _MOST_ROWS)):
        best.offer(slice(None), distances(own, vectors[candidates[block]]), candidates[block])
    others_first = np.argsort(best.names == rows[:, None], axis=1, kind="stable")
    return np.take_along_axis(best.names, others_first[:, :count], axis=1)


class _Best:
    """For each of `rows` rows, the `names` of the `count` least distances so far. Ties go to the earlier."""

    def __init__(self, rows: int, count: int) -> None:
        self.distances = np.full((rows, count), np.inf, np.float32)
        self.names = np.full((rows, count), -1, np.int32)

    def offer(self, rows: slice, distances: Floats | Integers, names: Integers) -> None:
        offered = np.ascontiguousarray(distances, np.float32)
        _insert(self.distances[rows], self.names[rows], offered, names.astype(np.int32))


@numba.njit(cache=True, nogil=True)
def _insert(least: Floats, holders: Integers, distances: Floats, names: Integers) -> None:
    last = least.shape[1] - 1
    for row in range(len(distances)):
        offered, kept, kept_names = distances[row], least[row], holders[row]
        bound = kept[last]
        for column in range(len(names)):
            if offered[column] < bound:
                place = np.searchsorted(kept, offered[column], side="right")
                for later in range(last, place, -1):
                    kept[later], kept_names[later] = kept[later - 1], kept_names[later - 1]
                kept[place], kept_names[place] = offered[column], names[column]
                bound = kept[last]
