"""Confirm candidate pairs: screen all of them on miniatures, then compare the few that remain in full."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from tempfile import TemporaryFile

import numpy as np

from lookalike.arrays import Flags, Floats, Integers, Pixels
from lookalike.duplicates.comparison import same_picture
from lookalike.duplicates.screening import SIDE, miniature, outline, place
from lookalike.progress import OnProgress, no_progress

_LEAST_CORRELATION = 0.7
_AT_ONCE = 256
_OUTLINES_KEPT = 8192
_PICTURES_KEPT = 32


def verify(
    pairs: Integers,
    pictures: Sequence[Pixels],
    *,
    threads: int = 1,
    progress: OnProgress = no_progress,
) -> Flags:
    """Whether each of `pairs` (p, 2) of rows of `pictures` is one picture twice: shape (p,).

    A verdict depends on the two pictures alone, in either order. Each picture in `pairs` is read once, and
    again for a pair that passes the screen. `progress` counts first reads and pairs together.
    """
    verdicts = np.zeros(len(pairs), bool)
    if not len(pairs):
        return verdicts
    rows = np.unique(pairs)
    # Miniatures wait on disk, so that they take no memory that the system cannot reclaim.
    with TemporaryFile() as file, ThreadPoolExecutor(threads) as pool:
        miniatures = np.asarray(np.memmap(file, np.uint8, "w+", shape=(len(rows), SIDE, SIDE)))

        @lru_cache(_OUTLINES_KEPT)
        def outline_at(slot: int) -> Floats:
            return outline(miniatures[slot])

        @lru_cache(_PICTURES_KEPT)
        def picture_at(slot: int) -> Pixels:
            return pictures[int(rows[slot])]

        def promising(first: int, second: int) -> bool:
            one, other = outline_at(first), outline_at(second)
            correlation = max(place(one, other).correlation, place(other, one).correlation)
            # A blank picture correlates with nothing, not even itself.
            return correlation >= _LEAST_CORRELATION or np.array_equal(miniatures[first], miniatures[second])

        for start in range(0, len(rows), _AT_ONCE):
            stop = min(start + _AT_ONCE, len(rows))
            miniatures[start:stop] = list(
                pool.map(lambda slot: miniature(picture_at(slot)), range(start, stop))
            )
            progress(stop, len(rows) + len(pairs))
        for start in range(0, len(pairs), _AT_ONCE):
            slots = np.searchsorted(rows, pairs[start : start + _AT_ONCE]).tolist()
            # Screening is many small operations, for which threads would only contend for the GIL.
            kept = {index: pair for index, pair in enumerate(slots, start) if promising(*pair)}
            verdicts[list(kept)] = list(
                pool.map(lambda pair: same_picture(*map(picture_at, pair)), kept.values())
            )
            progress(len(rows) + start + len(slots), len(rows) + len(pairs))
    return verdicts
