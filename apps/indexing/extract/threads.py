"""Sharing the thread budget among pictures."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import cv2
from django.conf import settings
from threadpoolctl import threadpool_limits


@contextmanager
def picture_threads() -> Iterator[ThreadPoolExecutor]:
    """One picture for each thread. Libraries get none of their own: idle BLAS threads spin on the cores."""
    cv2.setNumThreads(1)
    with threadpool_limits(1), ThreadPoolExecutor(settings.THREADS) as pool:
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
