"""Outliving a database that drops its connections or restarts."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, connection

DATABASE_TROUBLE = (InterfaceError, OperationalError)
PAUSE_SECONDS = 1

logger = logging.getLogger(__name__)


@contextmanager
def outlasting_outages() -> Iterator[None]:
    """For the body of a loop: trouble ends this turn only, and the next has a new connection."""
    try:
        yield
    except DATABASE_TROUBLE as error:
        logger.error("Trying the database again: %s", str(error).partition("\n")[0])
        connection.close()
        time.sleep(PAUSE_SECONDS)
