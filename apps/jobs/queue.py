"""The queue. Every job runs at least once, so handlers must be repeatable.

A worker holds a job by a lease, timed by the database's clock. The job's end and the steps that follow from
it are written in one transaction, so a crash neither loses nor doubles them.

Whatever starts or ends a job first locks its run. Otherwise, on PostgreSQL, two workers that finish the last
two jobs would each see the other's as unfinished, and neither would close the run.

A subject has two lanes, which do not wait for each other. Foreground runs go in the order of their starting,
and background runs in the order in which their delays end.

Spare runs, which may take days, have a third lane in the background's process. It rests while any subject's
foreground is at work, and lets other background jobs go first until it is overdue.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import F, Max, Min, Q, QuerySet, Sum
from django.db.models.functions import Now
from django.dispatch import Signal
from django.utils import timezone

from apps.jobs import bell
from apps.jobs.handlers import key_of
from apps.jobs.models import Job, Run, State

LEASE = timedelta(seconds=60)
HISTORY = timedelta(days=30)
REPEATS_KEPT = 5  # of a subject's successful runs with one title
READ_WITHIN = timedelta(minutes=1)  # by whatever waits for a run's outcome
MOST_DELAYS = 10  # for which a run can be postponed
QUICK_JOBS, QUICK_UNITS = 8, 20  # a run counts as quick for so many jobs, if each has no more to do
TAKEN_WITHIN = timedelta(seconds=5)  # a foreground job, if any worker serves its subject
OVERDUE = timedelta(minutes=1)  # since the spare lane's last turn
UNFINISHED = (State.WAITING, State.RUNNING)
GONE = "What it was working on has been deleted."

moved = Signal()  # another job may be next; sent once the change is committed
closed = Signal()  # a run has ended; sent likewise, with its `subject`


@dataclass(frozen=True)
class Step:
    """A job to be: `handler(job, **arguments)`, which may return further steps for the same run."""

    handler: Callable[..., "Iterable[Step] | None"]
    stage: int
    activity: str
    arguments: dict[str, Any] = field(default_factory=dict)
    unit: str = ""
    total: int = 0

    def as_fields(self) -> dict[str, Any]:
        return {**vars(self), "handler": key_of(self.handler)}


def start(
    subject: str,
    steps: Iterable[Step],
    title: str = "",
    *,
    background: bool = False,
    delay: timedelta = timedelta(0),
    spare: bool = False,
) -> Run:
    if (delay or spare) and not background:
        raise ValueError("Only a background run can be delayed or spare.")
    due = timezone.now() + delay if background else None
    return _open(subject, title, [step.as_fields() for step in steps], due, spare)


@transaction.atomic
def debounce(
    subject: str, steps: Iterable[Step], title: str, delay: timedelta, *, spare: bool = False
) -> Run:
    """Start a background run, or postpone the unstarted one with this title, which keeps its own steps."""
    _lock_subject(subject)
    unstarted = Run.objects.under_way().filter(subject=subject, title=title, due__isnull=False)
    if run := unstarted.select_for_update().first():
        run.due = min(timezone.now() + delay, run.created + MOST_DELAYS * delay)
        run.save(update_fields=["due"])
        return run
    return start(subject, steps, title, background=True, delay=delay, spare=spare)


def hurry(subject: str | None = None) -> bool:
    """End the delays of one subject or of all, keeping the runs' order. Returns whether there were any."""
    now = timezone.now()
    unstarted = _under_way(subject).filter(due__isnull=False)
    last = unstarted.aggregate(last=Max("due"))["last"]
    if last is None or last <= now:
        return False
    with transaction.atomic():
        _lock_subject(subject or "")
        unstarted.update(due=F("due") - (last - now))
        _announce()
    return True


@transaction.atomic
def cancel(run: Run) -> None:
    _lock_subject(run.subject)  # before the run, as in `debounce`: the caller may go on to start another
    if locked := _lock(run.pk):
        _close(locked, State.CANCELLED, "It was cancelled.")


def can_retry(run: Run) -> bool:
    """Whether `run` stopped short, could do better, and has not been started again."""
    again = Run.objects.filter(subject=run.subject, title=run.title, pk__gt=run.pk)
    return run.state in (State.FAILED, State.CANCELLED) and run.error != GONE and not again.exists()


@transaction.atomic
def retry(run: Run) -> None:
    _lock_subject(run.subject)
    if (stored := Run.objects.filter(pk=run.pk).first()) and can_retry(stored):
        _open(run.subject, run.title, run.first_jobs, timezone.now() if run.background else None, run.spare)


def current_stage(run: Run) -> int | None:
    return run.jobs.filter(state__in=UNFINISHED).aggregate(stage=Min("stage"))["stage"]


def next_jobs(subject: str | None = None, *, background: bool | None = None, spare: bool = True) -> list[Job]:
    """The next job of each subject in one lane, or in all with the foreground first.

    Subjects take turns, so a small import does not wait for a large one, and a quick run goes ahead.
    """
    runs = [run for run in _next_runs(subject) if background in (None, run.background)]
    turns = [run.served for run in runs if run.spare]
    if turns and (not spare or is_foreground_busy()):
        runs = [run for run in runs if not run.spare]
    is_overdue = bool(turns) and max(turns) < timezone.now() - OVERDUE

    def place(job: Job) -> tuple[bool, bool, bool, datetime]:
        return job.run.background, job.run.spare != is_overdue, not _is_quick(job), job.run.served

    return sorted(filter(None, map(_next_in, runs)), key=place)


def is_foreground_busy(since: datetime | None = None) -> bool:
    """Whether a worker is at a foreground run or about to be, or one that came `since` is under way.

    A run that nobody serves does not count, or it would stop a command that works on another subject.
    """
    is_fresh = Q(served__gt=timezone.now() - TAKEN_WITHIN) | (Q(created__gt=since) if since else Q())
    runs = Run.objects.filter(state=State.RUNNING, background=False)
    held = Job.objects.filter(run__in=runs, state=State.RUNNING, lease_ends__gte=Now())
    return runs.filter(is_fresh).exists() or held.exists()


def is_in_the_way(job: Job) -> bool:
    """Whether a quick run has come since `job` began, and waits. Its rest can be a new step."""
    later = Run.objects.under_way().filter(background=False, created__gt=job.started)
    if _is_quick(job) or not later.exclude(subject=job.run.subject).exists():
        return False
    return any(_is_quick(each) and later.contains(each.run) for each in next_jobs(background=False))


def _is_quick(job: Job) -> bool:
    return job.total <= QUICK_UNITS and sum(job.run.workers.values()) < QUICK_JOBS


def claim(
    worker: str,
    subject: str | None = None,
    *,
    background: bool | None = None,
    spare: bool = True,
    pk: int | None = None,
) -> Job | None:
    """Take the next job, or job `pk` if that is one of the next."""
    for candidate in next_jobs(subject, background=background, spare=spare):
        if pk in (None, candidate.pk) and (job := _take(candidate.run, worker)):
            return job
    return None


def renew(job: Job) -> bool:
    """Extend the lease and save progress. Returns whether the job is still wanted."""
    held = _held(job).update(
        lease_ends=Now() + LEASE, activity=job.activity, unit=job.unit, done=job.done, total=job.total
    )
    return bool(held) and Run.objects.filter(pk=job.run_id, state=State.RUNNING).exists()


@transaction.atomic
def finish(job: Job, following: Iterable[Step]) -> None:
    if run := _end(job, state=State.DONE, done=job.total, total=job.total):
        run.workers[job.process] = run.workers.get(job.process, 0) + 1
        run.save(update_fields=["workers"])
        Job.objects.bulk_create(Job(run=run, **step.as_fields()) for step in following)
        if current_stage(run) is None:
            _close(run, State.DONE)


@transaction.atomic
def fail(job: Job, error: str) -> None:
    if run := _end(job, state=State.FAILED):
        # A file's name can bring what PostgreSQL's text cannot hold.
        _close(run, State.FAILED, error.encode(errors="replace").decode().replace("\0", "?"))


@transaction.atomic
def release(job: Job, *, crashed: bool) -> None:
    """Put back a job that its worker did not finish. Only a crash counts as an attempt."""
    _end(job, state=State.WAITING, offered=None, attempts=F("attempts") - (0 if crashed else 1))


@transaction.atomic
def fold(job: Job, before: datetime) -> None:
    """Make one row of the jobs at `job`'s stage that began `before`, to keep a long run quick to sum."""
    done = Job.objects.filter(run=job.run_id, stage=job.stage, state=State.DONE, started__lt=before)
    if _lock(job.run_id) and (first := done.order_by("pk").first()):
        done.filter(pk=first.pk).update(**done.aggregate(done=Sum("done"), total=Sum("total")))
        done.exclude(pk=first.pk).delete()


@transaction.atomic
def _open(subject: str, title: str, jobs: list[dict[str, Any]], due: datetime | None, spare: bool) -> Run:
    # A subject's runs must commit in the order of their ids, or a late one would cut into its successor.
    _lock_subject(subject)
    run = Run.objects.create(
        subject=subject, title=title, first_jobs=jobs, background=bool(due), due=due, spare=spare
    )
    if not Job.objects.bulk_create(Job(run=run, **fields) for fields in jobs):
        _close(run, State.DONE)
    _announce()
    return run


def _lock_subject(subject: str) -> None:
    """Until the transaction ends. On SQLite every transaction has the whole database to itself."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [subject])


def _lock(pk: int) -> Run | None:
    """Run `pk`, locked for a change that is announced when it commits."""
    _announce()
    return Run.objects.select_for_update().filter(pk=pk).first()


def _announce() -> None:
    transaction.on_commit(bell.ring)
    transaction.on_commit(lambda: moved.send(None))


def _under_way(subject: str | None) -> QuerySet[Run]:
    return Run.objects.under_way().filter(Q(subject=subject) if subject else Q())


def _next_runs(subject: str | None) -> list[Run]:
    """The run that has its turn in each lane. A job that is being stopped holds back all lanes."""
    winding_down = Job.objects.filter(state=State.RUNNING, lease_ends__gte=Now(), run__ended__isnull=False)
    runs = _under_way(subject).exclude(subject__in=winding_down.values("run__subject"))
    lanes: dict[tuple[str, bool, bool], Run] = {}
    for run in runs.exclude(due__gt=timezone.now()).defer("first_jobs"):
        lanes.setdefault((run.subject, run.background, run.spare), run)
    return list(lanes.values())


def _next_in(run: Run) -> Job | None:
    free = Q(state=State.WAITING) | Q(state=State.RUNNING, lease_ends__lt=Now())
    return run.jobs.filter(free, stage=current_stage(run) or 0).order_by("pk").first()


@transaction.atomic
def _take(chosen: Run, worker: str) -> Job | None:
    if chosen.due:  # it may have been postponed since, and another may have started in its place
        _lock_subject(chosen.subject)
        if chosen not in _next_runs(chosen.subject):
            return None
    run = _lock(chosen.pk)
    if not run or run.state != State.RUNNING or not (job := _next_in(run)):
        return None
    now = timezone.now()
    run.jobs.filter(pk=job.pk).update(
        state=State.RUNNING,
        worker=worker,
        lease_ends=Now() + LEASE,
        attempts=F("attempts") + 1,
        started=now,
        done=0,
    )
    Run.objects.filter(pk=run.pk).update(served=now, due=None)
    return Job.objects.filter(pk=job.pk).first()


def _held(job: Job) -> QuerySet[Job]:
    """The job's row, unless its lease ran out and another worker took it."""
    return Job.objects.filter(pk=job.pk, state=State.RUNNING, worker=job.worker)


def _end(job: Job, **changes: Any) -> Run | None:
    """Let go of `job`. Returns its run if the outcome still counts."""
    run = _lock(job.run_id)
    if run and run.state == State.RUNNING:
        return run if _held(job).update(**changes) else None
    _held(job).delete()
    return None


def _close(run: Run, state: State, error: str = "") -> None:
    now = timezone.now()
    Run.objects.filter(pk=run.pk, state=State.RUNNING).update(state=state, error=error, ended=now)
    # Jobs under way keep their rows, which hold back the subject's next run until they have stopped.
    run.jobs.exclude(state=State.RUNNING).delete()
    transaction.on_commit(lambda: closed.send(None, subject=run.subject), robust=True)
    transaction.on_commit(lambda: _prune(run), robust=True)


def _prune(ended: Run) -> None:
    """Drop old runs and routine repeats. The last with each title stays, to tell how that work stands."""
    now = timezone.now()
    last = Run.objects.values("subject", "background", "title").annotate(last=Max("pk")).values("last")
    successes = Run.objects.filter(subject=ended.subject, title=ended.title, state=State.DONE)
    repeats = Q(pk__in=successes.order_by("-pk")[REPEATS_KEPT:], ended__lt=now - READ_WITHIN)
    Run.objects.filter(repeats | Q(ended__lt=now - HISTORY)).exclude(pk__in=last).delete()
