"""Sharing arithmetic among threads that sleep while they wait.

BLAS's own threads meet at the end of every product, and spin until all have arrived. On a busy machine one
of them is often off its core, so each small product lasts a time slice. Lookalike's processes therefore give
BLAS one thread, and cut long loops and large products into pieces for whichever thread is free.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from lookalike.arrays import Floats
from lookalike.rows import blocks

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_PIECE_PRODUCTS = 2 * 10**7  # multiplications that are worth waking a thread for
_PIECE_ROWS = 192  # fewer would spend their time on repacking the other matrix


def in_parallel(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
    """`map`, for `work` that releases the interpreter's lock."""
    if (threads := min(_threads(), len(pieces))) < 2:
        yield from map(work, pieces)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, pieces)


def product(left: Floats, right: Floats) -> Floats:
    """`left` (n, k) @ `right` (k, m). The cuts depend on the shapes alone, and so does the result."""
    rows = max(_PIECE_ROWS, _PIECE_PRODUCTS // max(right.size, 1))
    if not isinstance(left, np.ndarray) or len(left) <= rows:  # a sparse matrix stays whole
        return left @ right
    result = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    list(in_parallel(lambda part: np.matmul(left[part], right, out=result[part]), blocks(len(left), rows)))
    return result


def _threads() -> int:
    """The process's budget, unless BLAS spends it, as in a notebook."""
    budget = os.environ.get("OMP_NUM_THREADS", "")
    return int(budget) if budget.isdecimal() and os.environ.get("OPENBLAS_NUM_THREADS") == "1" else 1
