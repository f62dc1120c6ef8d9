"""Running jobs and keeping their leases, for the embedded worker and Celery's alike."""

import logging
import math
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import connection
from filelock import FileLock, Timeout

from apps.jobs import bell, queue
from apps.jobs.handlers import find_handler
from apps.jobs.models import Job, Run, State, Unwanted
from apps.jobs.outages import DATABASE_TROUBLE, outlasting_outages
from lookalike.errors import UserError

MAX_ATTEMPTS = 5
HEARTBEAT_SECONDS = 0.5
IDLE_SECONDS = 1  # between looks for what rings no bell, such as a delay's end
STOP_SECONDS = 15  # for an unwanted job to reach its next report

logger = logging.getLogger(__name__)


def work(subject: str | None = None, *, until_idle: bool = False, spare: bool = True) -> None:
    """Run jobs, all or one subject's, for someone who is waiting: in every lane, and ending delays."""
    while True:
        with outlasting_outages():
            sleep = bell.listen()
            if _take_turn(subject, background=False):
                continue
            # A long job begun now would leave the rest of the subject's import to the worker that is at it.
            if not (subject and Run.objects.under_way().filter(subject=subject, background=False).exists()):
                queue.hurry(subject)
                if _take_turn(subject, background=True, spare=spare):
                    continue
            if until_idle:
                return
            sleep(IDLE_SECONDS)


def work_in_lane(*, background: bool, idle_seconds: float = math.inf) -> None:
    """Run one lane's jobs as they become due, until there has been none for `idle_seconds`."""
    worked = time.monotonic()
    while time.monotonic() - worked < idle_seconds:
        with outlasting_outages():
            sleep = bell.listen()
            if _take_turn(None, background=background):
                worked = time.monotonic()
            else:
                sleep(min(IDLE_SECONDS, idle_seconds))


def has_work(subject: str | None = None, *, background: bool, spare: bool = True) -> bool:
    release_abandoned_jobs()
    return bool(queue.next_jobs(subject, background=background, spare=spare))


def _take_turn(subject: str | None, *, background: bool, spare: bool = True) -> bool:
    if found := has_work(subject, background=background, spare=spare):
        work_once(subject, background=background, spare=spare)
    return found


def work_once(
    subject: str | None = None, *, background: bool | None = None, spare: bool = True, pk: int | None = None
) -> None:
    """Run one job, unless another worker is quicker."""
    worker = f"{uuid.uuid4().hex}@{os.getpid()}@{socket.gethostname()}"
    with _sign_of_life(worker):
        if job := queue.claim(worker, subject, background=background, spare=spare, pk=pk):
            run_job(job)


def run_job(job: Job) -> None:
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise UserError(f"The worker died {MAX_ATTEMPTS} times at “{job.activity}”. It may lack memory.")
        with _heartbeat(job):
            following = list(find_handler(job.handler)(job, **job.arguments) or ())
    except Unwanted:
        queue.release(job, crashed=False)
    except KeyboardInterrupt:
        queue.release(job, crashed=False)
        raise
    except DATABASE_TROUBLE as error:
        if job.attempts < MAX_ATTEMPTS:
            raise  # which abandons the job, to be tried again once the database answers
        connection.close()
        reason = str(error).partition("\n")[0]
        queue.fail(job, f"The database could not be used: {reason}")
    except ObjectDoesNotExist:
        queue.fail(job, queue.GONE)
    except UserError as error:
        queue.fail(job, str(error))
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        queue.fail(job, f"{job.activity} failed: {error.strerror or error}{where}")
    except Exception:
        if Job.objects.filter(pk=job.pk).exists():  # otherwise its subject was deleted under it
            logger.exception("%s failed", job)
        queue.fail(job, f"{job.activity} failed unexpectedly. The worker’s output says why.")
    else:
        queue.finish(job, following)


def release_abandoned_jobs() -> None:
    """Free the jobs of this host's dead workers now.

    Those of other hosts wait out their leases: a lock that fails to cross machines must not steal live jobs.
    """
    for job in Job.objects.filter(state=State.RUNNING, worker__endswith=f"@{socket.gethostname()}"):
        with suppress(Timeout), _sign_of_life(job.worker):
            queue.release(job, crashed=True)


@contextmanager
def _sign_of_life(worker: str) -> Iterator[None]:
    """Lock the worker's file, or raise Timeout. The system unlocks it however the process ends."""
    path = Path(settings.SCRATCH_FOLDER, f"worker-{worker.partition('@')[0]}.lock")
    lock = FileLock(path)
    lock.acquire(timeout=0)
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            path.unlink()


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    finished = threading.Event()

    def beat() -> None:
        while job.wanted and not finished.wait(HEARTBEAT_SECONDS):
            with outlasting_outages():  # the lease outlasts many missed beats
                job.wanted = queue.renew(job)
        connection.close()
        if not finished.wait(STOP_SECONDS):
            os._exit(1)  # nothing gentler stops compiled code; the supervisor or Celery starts a new process

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
