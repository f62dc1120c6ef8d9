"""The embedded worker: a process of its own, so that a file that crashes a decoder takes nothing else down.

The child imports this module before Django is set up, so it imports no models at the top.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import wait

import django
from django.db import connection

RESTART_SECONDS = 0.5
ASK_SECONDS = 1  # whether a process is needed
GRACE_SECONDS = 3
LINGER_SECONDS = 120  # before an idle background worker gives its memory back
# Searches come first, then imports. Lower still, a busy site would starve the background lane.
FOREGROUND_NICENESS, BACKGROUND_NICENESS = 10, 17


@contextmanager
def embedded_worker(
    subject: str | None = None, *, preload: Sequence[str] = (), spare: bool = False
) -> Iterator[None]:
    """Keep a worker for one subject's jobs, or one for each lane of all subjects, until the block ends.

    It imports the modules in `preload` without waiting for a job that needs them. One subject's worker leaves
    its `spare` runs alone, unless they are asked for.
    """
    with (
        _supervised(partial(_work, subject, preload, spare), 0 if subject else FOREGROUND_NICENESS),
        nullcontext() if subject else background_worker(),
    ):
        yield


@contextmanager
def background_worker() -> Iterator[None]:
    """Have a process for the background lane and for each service while needed, until the block ends."""
    from apps.jobs.chores import services
    from apps.jobs.outages import outlasting_outages
    from apps.jobs.runner import has_work

    def ask(is_needed: Callable[[], bool]) -> bool:
        with outlasting_outages(), suppress(OSError):  # a shared volume can be away for a while too
            return is_needed()
        return False

    has_jobs = partial(has_work, background=True)
    with ExitStack() as stack:
        stack.enter_context(_supervised(_work_in_background, BACKGROUND_NICENESS, partial(ask, has_jobs)))
        for function, is_needed in services.items():
            stack.enter_context(_supervised(function, FOREGROUND_NICENESS, partial(ask, is_needed)))
        yield


@contextmanager
def _supervised(
    work: Callable[[], None], niceness: int, is_needed: Callable[[], bool] = lambda: True
) -> Iterator[None]:
    context = multiprocessing.get_context("spawn")  # forked children can hang in OpenMP
    stopping, stop = context.Pipe(duplex=False)

    def supervise() -> None:
        while not stopping.poll():
            if not is_needed():
                stopping.poll(ASK_SECONDS)
            else:
                process = context.Process(target=_live, args=[work, niceness])
                process.start()
                wait([process.sentinel, stopping])
                process.terminate()
                process.join(GRACE_SECONDS)
                process.kill()
                process.join()
                stopping.poll(RESTART_SECONDS)
        connection.close()

    thread = threading.Thread(target=supervise)
    thread.start()
    try:
        yield
    finally:
        stop.send(None)
        thread.join()


def _live(work: Callable[[], None], niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the parent, which sends SIGTERM
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(niceness)
    with suppress(KeyboardInterrupt):
        django.setup()
        work()
    os._exit(0)  # without waiting for a download's threads


def _work(subject: str | None, preload: Sequence[str], spare: bool) -> None:
    from apps.jobs.chores import start_chores
    from apps.jobs.runner import work, work_in_lane

    for module in preload:
        import_module(module)
    if subject:
        work(subject, spare=spare)
    else:
        start_chores()
        work_in_lane(background=False)


def _work_in_background() -> None:
    from apps.jobs.runner import work_in_lane

    work_in_lane(background=True, idle_seconds=LINGER_SECONDS)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
