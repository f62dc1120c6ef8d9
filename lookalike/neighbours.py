"""Each vector's nearest others: exact in a small collection, and among k-means cells in a large one."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.progress import OnProgress, no_progress
from lookalike.words.kmeans import learn_centres

EXACT_ROWS = 20_000
CARRIED_ROWS = 5_000  # the most scans that an update may take, and the least size at which it pays
# A row is a candidate in this many cells besides its own, so that a border does not part two neighbours.
_VISITS = 7
_SAMPLES_PER_CELL = 16
_MOST_ROWS = 2048
_MOST_VISITORS = 8192
_SCORES_AT_ONCE = 1 << 22


def nearest_vectors(
    vectors: Floats,
    count: int = 24,
    *,
    seed: int = 0,
    progress: OnProgress = no_progress,
) -> Integers:
    """int32 (n, min(count, n - 1)): each row's nearest others in unit `vectors` (n, d), nearest first."""
    total, done = len(vectors), 0
    count = max(min(count, total - 1), 0)
    nearest = np.empty((total, count), np.int32)
    if not count:
        return nearest
    for rows, candidates in neighbourhoods(vectors, at_least=count + 1, seed=seed):
        others = np.asarray(vectors[candidates], np.float32)
        for block in _blocks(np.searchsorted(candidates, rows), len(candidates)):
            cosines = others[block] @ others.T
            cosines[np.arange(len(block)), block] = -np.inf
            nearest[candidates[block]] = candidates[_largest(cosines, count)]
            done += len(block)
            progress(done, total)
    return nearest


def carried_over(
    earlier: Integers | None, moves: Integers, total: int, scan: Callable[[Integers], Floats | Integers]
) -> Integers | None:
    """The neighbour table (total, k) after a small change, or None where building it anew is the better way.

    `earlier` (m, k) is the table from before, and `moves` (m,) each of its rows' place now, or -1 if it has
    gone. `scan(rows)` gives their distances (len(rows), total). Scanned are the new rows, their neighbours,
    and rows that lost one. Others keep their lists, though a new row might have earned a late place there.
    """
    if earlier is None or min(total, len(earlier)) <= CARRIED_ROWS:
        return None
    count, kept = earlier.shape[1], moves >= 0
    nearest = np.full((total, count), -1, np.int32)
    nearest[moves[kept]] = moves[earlier[kept]]
    new, stale = np.flatnonzero((nearest < 0).all(axis=1)), np.flatnonzero((nearest < 0).any(axis=1))
    if len(stale) + count * len(new) > CARRIED_ROWS:
        return None

    def renew(rows: Integers) -> None:
        for block in _blocks(rows, total // 4):
            scores = -np.asarray(scan(block), np.float32)
            scores[np.arange(len(block)), block] = -np.inf
            nearest[block] = _largest(scores, count)

    renew(stale)
    renew(np.setdiff1d(nearest[new], stale))
    return nearest


def neighbourhoods(
    vectors: Floats, *, at_least: int = 64, seed: int = 0
) -> Iterator[tuple[Integers, Integers]]:
    """Pairs of ascending `rows` of `vectors` (n, d) and the `candidates` for their nearest neighbours.

    Every row is in exactly one `rows`. The `candidates` include them, and number `at_least` or all n.
    Up to EXACT_ROWS there is one neighbourhood. Beyond it, the work grows as n^1.5 at most.
    """
    total, dimensions = vectors.shape
    if total <= EXACT_ROWS:
        yield np.arange(total), np.arange(total)
        return
    random = np.random.default_rng(seed)
    cells = _nearest_cells(vectors, random)
    # Each cell lists its own rows first, then those for which it is second nearest, and so on.
    listed = np.argsort(cells.T.ravel(), kind="stable")
    direction = random.standard_normal(dimensions, np.float32)
    for entries in np.split(listed, np.cumsum(np.bincount(cells.ravel()))[:-1]):
        members, visitors = entries[entries < total], entries[entries >= total][:_MOST_VISITORS] % total
        if len(members) > _MOST_ROWS:
            # k-means cannot divide a crowd of near copies, so it is cut into overlapping slices.
            places = np.concatenate([vectors[block] @ direction for block in _blocks(members, dimensions)])
            members = members[np.argsort(places, kind="stable")]
        for start in range(0, len(members), _MOST_ROWS):
            around = members[max(start - _MOST_ROWS, 0) : start + 2 * _MOST_ROWS]
            candidates = np.union1d(around, visitors)
            if len(candidates) < at_least:
                candidates = np.union1d(candidates, np.arange(min(at_least, total)))
            yield np.sort(members[start : start + _MOST_ROWS]), candidates


def _nearest_cells(vectors: Floats, random: np.random.Generator) -> Integers:
    """(n, up to 1 + _VISITS): each row's nearest k-means centres, nearest first."""
    total = len(vectors)
    count = 2 * math.isqrt(total)
    sample = np.sort(random.choice(total, min(count * _SAMPLES_PER_CELL, total), replace=False))
    centres = learn_centres(np.asarray(vectors[sample]), count, seed=int(random.integers(1 << 31)))
    halves = 0.5 * np.einsum("kd,kd->k", centres, centres)
    cells = np.empty((total, min(1 + _VISITS, len(centres))), np.int32)
    for block in _blocks(np.arange(total), max(centres.shape)):
        cells[block] = _largest(vectors[block] @ centres.T - halves, cells.shape[1])
    return cells


def _blocks(rows: Integers, width: int) -> list[Integers]:
    """`rows` in runs short enough to hold `width` numbers for each."""
    step = max(_SCORES_AT_ONCE // width, 1)
    return [rows[start : start + step] for start in range(0, len(rows), step)]


def _largest(scores: Floats, count: int) -> Integers:
    """The columns (r, count) of each row's largest `scores` (r, c), largest first."""
    columns = np.argpartition(scores, -count, axis=1)[:, -count:]
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)
