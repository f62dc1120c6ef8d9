"""The runs, as the jobs page lists them."""

from dataclasses import dataclass

from django.db.models import Max, Q
from django.utils import timezone

from apps.jobs.models import Run, State
from apps.jobs.progress import Progress, progress_of
from apps.jobs.queue import can_retry

SHOWN_ENDED = 30


@dataclass(frozen=True)
class Entry:
    run: Run
    state: str
    progress: Progress | None
    workers: list[tuple[str, int]]  # each process, and how many jobs it has finished
    can_retry: bool

    @property
    def is_delayed(self) -> bool:
        return self.run.due is not None and self.run.due > timezone.now()


def entries() -> list[Entry]:
    """Runs under way, and then those that ended last. Successes with one title are listed once."""
    runs = Run.objects.defer("first_jobs")
    successes = runs.filter(state=State.DONE).values("subject", "title").annotate(last=Max("pk"))
    listed = Q(pk__in=successes.values("last")) | Q(state__in=(State.FAILED, State.CANCELLED))
    ended = list(runs.filter(listed).order_by("-ended")[:SHOWN_ENDED])
    return [_entry(run) for run in [*runs.under_way(), *ended]]


def _entry(run: Run) -> Entry:
    if run.state != State.RUNNING:
        return Entry(run, run.get_state_display(), None, sorted(run.workers.items()), can_retry(run))
    busy = {job.process: 0 for job in run.jobs.filter(state=State.RUNNING)}
    workers = sorted((busy | run.workers).items())
    return Entry(run, "Running" if busy else "Waiting", progress_of(run), workers, can_retry=False)
