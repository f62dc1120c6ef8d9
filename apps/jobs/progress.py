"""How far a run has come, for pages and terminals alike."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, Min, OuterRef, Q, Sum
from django.utils import timezone

from apps.jobs.models import Run, State
from apps.jobs.queue import UNFINISHED, current_stage

# Batches older than this say nothing about today's rate: the run may have been stopped in between.
RATE_WINDOW = timedelta(minutes=5)


@dataclass(frozen=True)
class Progress:
    activity: str
    unit: str = ""
    done: int = 0
    total: int = 0
    per_second: float | None = None

    @property
    def seconds_left(self) -> float | None:
        return (self.total - self.done) / self.per_second if self.per_second else None

    @property
    def rate(self) -> str:
        if not self.per_second:
            return ""
        if self.unit == "bytes":
            return f"{self.per_second / 10**6:,.1f} MB/s"
        if self.per_second < 1:
            return f"{self.per_second * 60:.1f} {self.unit}/min"
        return f"{self.per_second:,.1f} {self.unit}/s"

    @property
    def amount(self) -> str:
        if not self.total or not self.unit:
            return ""
        if self.unit == "bytes":
            return f"{self.done // 10**6:,} of {self.total // 10**6:,} MB"
        return f"{self.done:,} of {self.total:,} {self.unit}"

    @property
    def time_left(self) -> str:
        if self.seconds_left is None:
            return ""
        if self.seconds_left < 90:
            return f"about {max(5, round(self.seconds_left / 5) * 5)} s left"
        if self.seconds_left < 90 * 60:
            return f"about {self.seconds_left / 60:.0f} min left"
        return f"about {self.seconds_left / 3600:.1f} h left"

    @property
    def detail(self) -> str:
        return ", ".join(filter(None, [self.amount, self.time_left]))


def present_run(subject: str) -> Run | None:
    """The run under way, the foreground's first, or else one that still needs attention, or else the last.

    Spare runs are left out, here and in `unresolved_run`: nothing waits for them.
    """
    runs = Run.objects.filter(subject=subject, spare=False)
    return runs.under_way().first() or unresolved_run(subject) or runs.order_by("ended", "pk").last()


def unresolved_run(subject: str) -> Run | None:
    """The last foreground run if it stopped short, or else a background failure not made good since."""
    runs = Run.objects.filter(subject=subject, spare=False).order_by("pk")
    if (last := runs.filter(background=False).last()) and last.state in (State.FAILED, State.CANCELLED):
        return last
    made_good = runs.filter(background=True, title=OuterRef("title"), pk__gt=OuterRef("pk"), state=State.DONE)
    return runs.filter(~Exists(made_good), background=True, state=State.FAILED).last()


def progress_of(run: Run) -> Progress:
    """Progress of the stage that `run` is in."""
    jobs = run.jobs.filter(stage=current_stage(run) or 0)
    job = jobs.filter(state__in=UNFINISHED).order_by("pk").first()
    if job is None:
        return Progress("Finishing")
    now = timezone.now()
    recent = Q(state=State.RUNNING) | Q(started__gt=now - RATE_WINDOW)
    sums = jobs.aggregate(
        finished=Sum("done", default=0),
        whole=Sum("total", default=0),
        lately=Sum("done", filter=recent),
        since=Min("started", filter=recent),
    )
    per_second = None
    if sums["lately"] and job.unit and now > sums["since"]:
        per_second = sums["lately"] / (now - sums["since"]).total_seconds()
    return Progress(job.activity, job.unit, sums["finished"], sums["whole"], per_second)
