"""Bringing indexes back, from the command line."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext

from apps.indexing.pipeline import start_reindex
from apps.jobs.models import Run, State
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import follow
from apps.library.models import Collection
from lookalike.errors import UserError


def reindex_everything() -> None:
    for collection in Collection.objects.order_by("name"):
        start_reindex(collection)


def work_off(collections: Iterable[Collection]) -> dict[Collection, str]:
    """Run these collections' queued jobs, and return the errors. One failure does not stop the others."""
    queued = Run.objects.filter(state=State.RUNNING).order_by("pk")
    runs = [(each, run) for each in collections for run in queued.filter(subject=each.subject)]
    with embedded_worker() if runs else nullcontext():
        return {each: ended.error for each, run in runs if (ended := follow(run)) and ended.error}


def rebuild(collections: Sequence[Collection]) -> None:
    for collection in collections:
        start_reindex(collection)
    for collection, error in work_off(collections).items():
        raise UserError(f"“{collection}” is not searchable yet. {error} Then run “verify --repair”.")
