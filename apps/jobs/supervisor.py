"""The embedded worker: a process of its own, so that a file that crashes a decoder takes nothing else down.

The child imports this module before Django is set up, so it imports no models at the top.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import wait

import django

RESTART_SECONDS = 0.5
GRACE_SECONDS = 3


@contextmanager
def embedded_worker(subject: str | None = None, *, preload: Sequence[str] = ()) -> Iterator[None]:
    """Keep a worker running, for all jobs or for one subject's, until the block ends.

    It imports the modules in `preload` without waiting for a job that needs them.
    """
    context = multiprocessing.get_context("spawn")  # forked children can hang in OpenMP
    stopping, stop = context.Pipe(duplex=False)

    def supervise() -> None:
        while not stopping.poll():
            process = context.Process(target=_work, args=[subject, preload])
            process.start()
            wait([process.sentinel, stopping])
            process.terminate()
            process.join(GRACE_SECONDS)
            process.kill()
            process.join()
            stopping.poll(RESTART_SECONDS)

    thread = threading.Thread(target=supervise)
    thread.start()
    try:
        yield
    finally:
        stop.send(None)
        thread.join()


def _work(subject: str | None, preload: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the parent, which sends SIGTERM
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if subject is None and hasattr(os, "nice"):
        os.nice(10)  # searches come first
    with suppress(KeyboardInterrupt):
        django.setup()
        from apps.jobs.chores import start_chores
        from apps.jobs.runner import work

        if subject is None:
            start_chores()
        for module in preload:
            import_module(module)
        work(subject)
    os._exit(0)  # without waiting for a download's threads


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
