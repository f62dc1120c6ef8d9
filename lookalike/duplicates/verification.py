"""Sift candidate pairs: screen all of them on miniatures, then compare the remaining thumbnails."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from lookalike.array_files import ArrayFile
from lookalike.arrays import Flags, Integers, Pixels
from lookalike.duplicates.candidates import rows_in
from lookalike.duplicates.comparison import could_be_copies
from lookalike.duplicates.screening import SIDE, miniature, outlines, place
from lookalike.progress import OnProgress, no_progress
from lookalike.rows import blocks

_LEAST_CORRELATION = 0.7
_AT_ONCE = 16
_PICTURES_KEPT = 32

Result = TypeVar("Result")


def verify(
    pairs: Integers,
    pictures: Sequence[Pixels],
    *,
    threads: int = 1,
    progress: OnProgress = no_progress,
) -> Flags:
    """Whether each of `pairs` (p, 2) of rows of `pictures` could be one picture twice: shape (p,).

    A verdict depends on the two pictures alone, in either order. Each picture in `pairs` is read once, and
    again for a pair that passes the screen. `progress` counts first reads and pairs together.
    """
    verdicts = np.zeros(len(pairs), bool)
    if not len(pairs):
        return verdicts
    rows = rows_in(pairs)
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        threadpool_limits(1),
        ThreadPoolExecutor(threads) as pool,
    ):
        miniatures = ArrayFile.blank(
            file := Path(folder, "miniatures.npy"), (len(rows), SIDE * SIDE), np.uint8
        )
        with suppress(PermissionError):  # except on Windows, the file then goes however the process ends
            file.unlink()

        @lru_cache(_PICTURES_KEPT)
        def picture_at(row: int) -> Pixels:
            return pictures[row]

        def shrunk(block: slice) -> Pixels:
            return np.array([miniature(picture_at(row)).ravel() for row in rows[block].tolist()])

        def judged(block: slice) -> list[bool]:
            both = miniatures[np.searchsorted(rows, pairs[block])].reshape(-1, 2, SIDE, SIDE)
            return [
                bool(is_promising) and could_be_copies(*map(picture_at, pair))
                for pair, is_promising in zip(pairs[block].tolist(), _promising(both), strict=True)
            ]

        for block, small in _in_turn(pool, shrunk, len(rows)):
            miniatures[block] = small
            progress(block.stop, len(rows) + len(pairs))
        for block, found in _in_turn(pool, judged, len(pairs)):
            verdicts[block] = found
            progress(len(rows) + block.stop, len(rows) + len(pairs))
    return verdicts


def _promising(both: Pixels) -> Flags:
    """For pairs of miniatures (p, 2, SIDE, SIDE). A blank one correlates with nothing, not even itself."""
    one, other = outlines(both.swapaxes(0, 1))
    correlations = np.maximum(place(one, other)[0], place(other, one)[0])
    return (correlations >= _LEAST_CORRELATION) | (both[:, 0] == both[:, 1]).all(axis=(1, 2))


def _in_turn(pool: Executor, work: Callable[[slice], Result], count: int) -> Iterator[tuple[slice, Result]]:
    """`work` on short runs of `count` items. A block is queued at a time, which bounds the queue."""
    for block in blocks(count):
        runs = blocks(block.stop, _AT_ONCE, start=block.start)
        yield from zip(runs, pool.map(work, runs), strict=True)
