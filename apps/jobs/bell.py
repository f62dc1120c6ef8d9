"""Waking idle workers. Watching a file's time costs far less than asking the database as often."""

import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings

LISTEN_SECONDS = 0.03


def ring() -> None:
    with suppress(OSError):  # workers also look for jobs unasked
        (settings.SCRATCH_FOLDER / "jobs.bell").touch()


def listen() -> Callable[[float], None]:
    """Returns a function that sleeps for some seconds, or until the bell has rung since this call."""
    heard = _last_rung()

    def sleep(seconds: float) -> None:
        end = time.monotonic() + seconds
        while _last_rung() == heard and time.monotonic() < end:
            time.sleep(LISTEN_SECONDS)

    return sleep


def _last_rung() -> int:
    with suppress(OSError):
        return (settings.SCRATCH_FOLDER / "jobs.bell").stat().st_mtime_ns
    return 0
