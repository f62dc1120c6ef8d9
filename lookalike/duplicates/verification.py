"""Confirm candidate pairs: screen all of them on miniatures, then compare the few that remain in full."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from lookalike.arrays import Flags, Integers, Pixels
from lookalike.duplicates.comparison import same_picture
from lookalike.duplicates.screening import miniature, outline, place


def verify(
    pairs: Integers,
    pictures: Sequence[Pixels],
    *,
    threads: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Flags:
    """Whether each of `pairs` (p, 2) of rows of `pictures` is one picture twice: shape (p,)."""
    shapes = lru_cache(4096)(lambda row: outline(miniature(pictures[row])))
    verdicts = np.zeros(len(pairs), bool)
    for index, (i, j) in enumerate(pairs.tolist()):
        found, i, j = max(
            ((place(shapes(a), shapes(b)), a, b) for a, b in ((i, j), (j, i))), key=lambda x: x[0].correlation
        )
        verdicts[index] = found.correlation > 0.8 and same_picture(pictures[i], pictures[j], found.box)
        progress(index + 1, len(pairs))
    return verdicts
