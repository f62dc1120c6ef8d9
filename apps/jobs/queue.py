"""The queue. Every job runs at least once, so handlers must be repeatable.

A worker claims a job with one conditional UPDATE and holds it by a lease. The job's end and the steps that
follow from it are written in one transaction, so a crash neither loses nor doubles them.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Min, Q, QuerySet
from django.utils import timezone

from apps.jobs.models import Job, Run, State

LEASE = timedelta(seconds=60)
UNFINISHED = (State.WAITING, State.RUNNING)


@dataclass(frozen=True)
class Step:
    """A job to be: `handler(job, **arguments)`, which may return further steps for the same run."""

    handler: Callable[..., "Iterable[Step] | None"]
    stage: int
    activity: str
    arguments: dict[str, Any] = field(default_factory=dict)
    unit: str = ""
    total: int = 0


@transaction.atomic
def start(subject: str, steps: Iterable[Step], title: str = "") -> Run:
    run = Run.objects.create(subject=subject, title=title)
    _enqueue(run.pk, steps)
    return run


def current_stage(run: Run) -> int | None:
    return run.jobs.filter(state__in=UNFINISHED).aggregate(stage=Min("stage"))["stage"]


def claim(worker: str, subject: str | None = None) -> Job | None:
    """Take the next job. Subjects take turns, so a small import does not wait for a large one."""
    running = Run.objects.filter(state=State.RUNNING)
    if subject:
        running = running.filter(subject=subject)
    oldest = running.values("subject").annotate(first=Min("pk")).values("first")
    for run in Run.objects.filter(pk__in=oldest).order_by("served"):
        now = timezone.now()
        free = Q(state=State.WAITING) | Q(state=State.RUNNING, lease_ends__lt=now)
        for job in run.jobs.filter(free, stage=current_stage(run) or 0).order_by("pk")[:8]:
            if run.jobs.filter(free, pk=job.pk).update(
                state=State.RUNNING,
                worker=worker,
                lease_ends=now + LEASE,
                attempts=F("attempts") + 1,
                started=now,
                done=0,
            ):
                Run.objects.filter(pk=run.pk).update(served=now)
                return Job.objects.filter(pk=job.pk).first()
    return None


def renew(job: Job) -> None:
    _held(job).update(
        lease_ends=timezone.now() + LEASE,
        activity=job.activity,
        unit=job.unit,
        done=job.done,
        total=job.total,
    )


@transaction.atomic
def finish(job: Job, following: Iterable[Step]) -> None:
    if _held(job).update(state=State.DONE, done=job.total, total=job.total):
        _enqueue(job.run_id, following)
        if current_stage(job.run) is None:
            _close(job.run, State.DONE)


@transaction.atomic
def fail(job: Job, error: str) -> None:
    if _held(job).update(state=State.FAILED):
        _close(job.run, State.FAILED, error)


def release(worker: str, *, crashed: bool) -> None:
    """Put back what a stopped worker held. Only a crash counts as an attempt."""
    Job.objects.filter(state=State.RUNNING, worker=worker).update(
        state=State.WAITING, attempts=F("attempts") - (0 if crashed else 1)
    )


def _held(job: Job) -> QuerySet[Job]:
    """The job's row, unless its lease ran out and another worker took it."""
    return Job.objects.filter(pk=job.pk, state=State.RUNNING, worker=job.worker)


def _close(run: Run, state: State, error: str = "") -> None:
    Run.objects.filter(pk=run.pk, state=State.RUNNING).update(state=state, error=error)
    run.jobs.all().delete()


def _enqueue(run_id: int, steps: Iterable[Step]) -> None:
    Job.objects.bulk_create(
        Job(
            run_id=run_id,
            stage=step.stage,
            handler=f"{step.handler.__module__}.{step.handler.__name__}",
            arguments=step.arguments,
            activity=step.activity,
            unit=step.unit,
            total=step.total,
        )
        for step in steps
    )
