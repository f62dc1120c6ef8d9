"""Lending a second core to one search, while no other has it."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock

_lent = Lock()


def in_halves(work: Callable[[slice], object], count: int, *, worth_it_from: int) -> None:
    """Do `work`, which must release the interpreter's lock, on `count` items.

    The cut does not depend on whether the second core is free, so neither does the result.
    """
    first, second = slice(0, count // 2), slice(count // 2, count)
    if count < worth_it_from:
        work(slice(0, count))
    elif _lent.acquire(blocking=False):
        try:
            helped = _helper(os.getpid()).submit(work, second)
            work(first)
            helped.result()
        finally:
            _lent.release()
    else:
        work(first)
        work(second)


@cache
def _helper(process: int) -> ThreadPoolExecutor:
    """One for each process, because a forked child lacks its parent's threads."""
    return ThreadPoolExecutor(1)
