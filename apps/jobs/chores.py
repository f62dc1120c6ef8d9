"""Housekeeping that is due even when nothing happens. Workers do it when they start, and then every hour."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from django.conf import settings
from django.db import connection
from filelock import FileLock

INTERVAL_SECONDS = 3600

Chore = TypeVar("Chore", bound=Callable[[], object])

logger = logging.getLogger(__name__)
_chores: list[Callable[[], object]] = []
services: dict[Callable[[], None], Callable[[], bool]] = {}


def chore(function: Chore) -> Chore:
    """Register `function`, from an app's `ready`. It runs beside jobs, and may be stopped at any point."""
    _chores.append(function)
    return function


def service(function: Callable[[], None], is_needed: Callable[[], bool]) -> None:
    """Register `function` likewise. Beside a worker, it gets a process of its own whenever it is needed."""
    services[function] = is_needed


def start_chores() -> None:
    def repeat() -> None:
        while True:
            do_chores()
            connection.close()
            time.sleep(INTERVAL_SECONDS)

    threading.Thread(target=repeat, daemon=True).start()


def do_chores() -> None:
    # Either another worker is at it, or the shared volume is away.
    with suppress(OSError), FileLock(settings.SCRATCH_FOLDER / "chores.lock", timeout=0):
        for function in _chores:
            try:
                function()
            except Exception:
                logger.exception("The chore %s failed", function.__name__)
