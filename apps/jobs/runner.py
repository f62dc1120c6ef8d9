"""A worker: claims jobs, runs them, and keeps their leases."""

import logging
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection
from django.utils.module_loading import import_string
from filelock import FileLock, Timeout

from apps.jobs import queue
from apps.jobs.models import Job, State
from lookalike.errors import UserError

MAX_ATTEMPTS = 5
HEARTBEAT_SECONDS = 0.5
IDLE_SECONDS = 0.3

logger = logging.getLogger(__name__)


def work(subject: str | None = None, *, until_idle: bool = False) -> None:
    """Run jobs, all or those of one subject."""
    worker = f"{uuid.uuid4().hex}@{socket.gethostname()}"
    try:
        with FileLock(_sign_of_life(worker)):
            while True:
                release_dead_workers()
                if job := queue.claim(worker, subject):
                    run_job(job)
                elif until_idle:
                    return
                else:
                    time.sleep(IDLE_SECONDS)
    finally:
        queue.release(worker, crashed=False)
        _sign_of_life(worker).unlink(missing_ok=True)


def run_job(job: Job) -> None:
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise UserError(f"The worker died {MAX_ATTEMPTS} times at “{job.activity}”. It may lack memory.")
        with _heartbeat(job):
            following = list(import_string(job.handler)(job, **job.arguments) or ())
    except (UserError, OSError, OperationalError) as error:
        queue.fail(job, str(error))
    except Exception as error:
        if Job.objects.filter(pk=job.pk).exists():  # otherwise its subject was deleted under it
            logger.exception("%s failed", job)
        queue.fail(job, f"{job.activity} failed: {error!r}")
    else:
        queue.finish(job, following)


def release_dead_workers() -> None:
    """Free the jobs of this machine's dead workers now. Those of other machines wait out their leases."""
    local = Job.objects.filter(
        run__state=State.RUNNING, state=State.RUNNING, worker__endswith=f"@{socket.gethostname()}"
    )
    for worker in set(local.values_list("worker", flat=True)):
        with suppress(Timeout), FileLock(_sign_of_life(worker), timeout=0):
            queue.release(worker, crashed=True)


def _sign_of_life(worker: str) -> Path:
    """A file that the worker keeps locked. The system unlocks it however the process ends."""
    return settings.SCRATCH_FOLDER / f"worker-{worker.partition('@')[0]}.lock"


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            with suppress(OperationalError):  # a busy database: the lease outlasts many missed beats
                queue.renew(job)
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
