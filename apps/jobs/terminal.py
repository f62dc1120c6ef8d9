"""Progress bars on standard error."""

import sys
import time
from collections.abc import Iterator

from tqdm import tqdm

from apps.jobs.models import Run, State
from apps.jobs.outages import outlasting_outages
from apps.jobs.progress import Progress, present_run, progress_of

POLL_SECONDS = 0.2
LOG_SECONDS = 5  # between lines, when standard error is not a terminal


def follow(run: Run) -> Run | None:
    """Show progress until `run` ends. Returns it as it ended, or None if it was deleted."""
    interactive = sys.stderr.isatty()
    logged_activity, logged_at = "", 0.0
    layout = "{desc} {percentage:3.0f}% |{bar}|{postfix}"
    with tqdm(total=1, bar_format=layout, leave=False, dynamic_ncols=True, disable=not interactive) as bar:
        for progress in _watch(run):
            share = progress.done / max(progress.total, 1)
            if interactive:
                bar.n, bar.desc = share, progress.activity
                bar.bar_format = layout.replace("{postfix}", f" {progress.detail}")
                bar.refresh()
            elif progress.activity != logged_activity or time.monotonic() > logged_at + LOG_SECONDS:
                logged_activity, logged_at = progress.activity, time.monotonic()
                print(f"{progress.activity} {share:.0%} {progress.detail}".rstrip(), file=sys.stderr)
    return Run.objects.filter(pk=run.pk).first()


def _watch(run: Run) -> Iterator[Progress]:
    while True:
        with outlasting_outages():
            if not Run.objects.filter(pk=run.pk, state=State.RUNNING).exists():
                return
            yield progress_of(present_run(run.subject) or run)
        time.sleep(POLL_SECONDS)


def show_all_progress() -> None:
    """Follow every run, for as long as the process lives."""
    while True:
        with outlasting_outages():
            if run := Run.objects.filter(state=State.RUNNING).order_by("pk").first():
                ended = follow(run)
                prefix = "Error: " if ended and ended.state == State.FAILED else ""
                print(prefix + (ended.error if ended and ended.error else "Up to date."), file=sys.stderr)
            else:
                time.sleep(1)
