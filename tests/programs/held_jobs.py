"""A handler for workers to import, which lasts for as long as a test wants."""

from pathlib import Path

from tests.servers import wait_until


def hold(job, path):
    wait_until(Path(path).exists)
