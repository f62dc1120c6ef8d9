"""Requests take turns, and one that only waits, for a slow download or a decoder, lets the next go first.

A turn comes with a database connection, so there are never more connections than turns.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import LifoQueue

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper

_thread = threading.local()


class Turns:
    """`count` turns. `need_threads` is told how many threads it now takes to keep all of them in use."""

    def __init__(self, count: int, need_threads: Callable[[int], None]) -> None:
        self._need_threads = need_threads
        self._lock = threading.Lock()
        self._needed = self._most_needed = count
        self._free = LifoQueue[BaseDatabaseWrapper]()  # a quiet site keeps using one connection
        for _ in range(count):
            database = connections.create_connection(DEFAULT_DB_ALIAS)
            database.inc_thread_sharing()
            self._free.put(database)

    @contextmanager
    def taken(self) -> Iterator[None]:
        self._take()
        try:
            yield
        finally:
            self._give_back()

    @contextmanager
    def lent(self) -> Iterator[None]:
        self._count_threads(+1)
        self._give_back()
        try:
            yield
        finally:
            self._count_threads(-1)
            self._take()

    def _take(self) -> None:
        connections[DEFAULT_DB_ALIAS], _thread.turns = self._free.get(), self

    def _give_back(self) -> None:
        self._free.put(connections[DEFAULT_DB_ALIAS])
        del connections[DEFAULT_DB_ALIAS], _thread.turns

    def _count_threads(self, change: int) -> None:
        with self._lock:
            self._needed += change
            if self._needed > self._most_needed:
                self._most_needed = self._needed
                self._need_threads(self._needed)


@contextmanager
def standing_aside() -> Iterator[None]:
    """Lend this thread's turn, if it has one and no transaction.

    The caller must hold no lock that a request may want, and no open cursor (`QuerySet.iterator`).
    """
    if (turns := getattr(_thread, "turns", None)) and not connection.in_atomic_block:
        with turns.lent():
            yield
    else:
        yield
