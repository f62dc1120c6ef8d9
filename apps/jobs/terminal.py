"""Progress bars on standard error."""

import sys
import time
from collections.abc import Iterator

from django.db.models import Max, Q
from tqdm import tqdm

from apps.jobs import queue
from apps.jobs.models import Run, RunQuerySet, State
from apps.jobs.outages import outlasting_outages
from apps.jobs.progress import Progress, progress_of, unresolved_run

POLL_SECONDS = 0.2
LOG_SECONDS = 5  # between lines, when standard error is not a terminal


def follow(run: Run, *, with_background: bool = True) -> Run | None:
    """Show progress until `run` ends and, if it succeeds, until what its subject then had to do is done.

    Later runs are not awaited, since a watched folder may start them without end. Nor are other spare ones.
    Returns it as it ended, or the background run that failed in its wake, or None if it was deleted.
    """
    runs, ended = Run.objects.filter(Q(spare=False) | Q(pk=run.pk), subject=run.subject), None
    while True:
        with outlasting_outages():
            if ended is None or ended.state == State.RUNNING:
                if not (stored := runs.filter(pk=run.pk).first()):
                    return None
                if stored.state == State.DONE:
                    runs = runs.filter(pk__lte=runs.aggregate(last=Max("pk", default=0))["last"])
                ended = stored
            if ended.state != State.RUNNING and not (with_background and ended.state == State.DONE):
                return ended
            if first := runs.under_way().first():
                if first.background:
                    queue.hurry(run.subject)
                _show(first, runs)
            elif ended.state == State.DONE:
                failed = unresolved_run(run.subject)
                is_ours = failed and failed.background and failed.ended and failed.ended >= run.created
                return failed if is_ours else ended


def _show(run: Run, among: RunQuerySet) -> None:
    interactive = sys.stderr.isatty()
    logged_activity, logged_at = "", 0.0
    layout = "{desc} {percentage:3.0f}% |{bar}|{postfix}"
    with tqdm(total=1, bar_format=layout, leave=False, dynamic_ncols=True, disable=not interactive) as bar:
        for progress in _watch(run, among):
            share = progress.done / max(progress.total, 1)
            if interactive:
                bar.n, bar.desc = share, progress.activity
                bar.bar_format = layout.replace("{postfix}", f" {progress.detail}")
                bar.refresh()
            elif progress.activity != logged_activity or time.monotonic() > logged_at + LOG_SECONDS:
                logged_activity, logged_at = progress.activity, time.monotonic()
                print(f"{progress.activity} {share:.0%} {progress.detail}".rstrip(), file=sys.stderr)


def _watch(run: Run, among: RunQuerySet) -> Iterator[Progress]:
    """The progress of `run`, for as long as it is the first under way."""
    while True:
        with outlasting_outages():
            if among.under_way().first() != run:
                return
            yield progress_of(run)
        time.sleep(POLL_SECONDS)


def show_all_progress() -> None:
    """Follow every run, the foreground's first, for as long as the process lives."""
    runs = Run.objects.filter(due=None)
    while True:
        with outlasting_outages():
            if not (run := runs.under_way().first()):
                time.sleep(1)
                continue
            _show(run, runs)
            if ended := runs.filter(pk=run.pk, ended__isnull=False).first():
                prefix = "Error: " if ended.state == State.FAILED else ""
                print(prefix + (ended.error or "Up to date."), file=sys.stderr)
