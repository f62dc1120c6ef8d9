"""Handing jobs to Celery. The job table stays the record, so a lost or repeated message does no harm.

Only each subject's next job is on offer, and claiming it offers the one after. So idle workers join in at
once, and subjects take turns however many jobs they have. Background jobs are never on offer, as they would
occupy Celery's process: each worker has another for them (supervisor.py).
"""

import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from celery import shared_task
from django.db.models import Q
from django.db.models.functions import Now
from django.dispatch import receiver
from kombu.exceptions import OperationalError as BrokerError

from apps.jobs import queue
from apps.jobs.models import Job
from apps.jobs.outages import outlasting_outages
from apps.jobs.runner import release_abandoned_jobs, work_once

OFFER_AGAIN = timedelta(seconds=5)
SWEEP_SECONDS = 1


@shared_task
def run(pk: int) -> None:
    with outlasting_outages():
        work_once(pk=pk)


@receiver(queue.moved)
def offer_next_jobs(**_: Any) -> None:
    due = Q(offered=None) | Q(offered__lt=Now() - OFFER_AGAIN)
    with suppress(BrokerError):  # a sweep offers them again
        for job in queue.next_jobs(background=False):
            if Job.objects.filter(due, pk=job.pk).update(offered=Now()):
                run.delay(job.pk)


def sweep(pulse: Path | None) -> None:
    """Keep offering what Redis lost and what dead workers left, touching `pulse` each time."""
    while True:
        with outlasting_outages(), suppress(OSError):  # a shared volume can be away for a while too
            release_abandoned_jobs()
            offer_next_jobs()
            if pulse:
                pulse.touch()
        time.sleep(SWEEP_SECONDS)
