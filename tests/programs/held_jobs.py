"""A handler for workers to import, which lasts for as long as a test wants."""

from pathlib import Path

from apps.jobs.handlers import handler
from tests.servers import wait_until


@handler("hold")
def hold(job, path):
    wait_until(Path(path).exists)
