"""Bringing indexes back, from the command line."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress

from django.conf import settings

from apps.indexing.pipeline import start_reindex
from apps.indexing.publishing import add_layers, publish_some
from apps.jobs.models import Run, State
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import follow
from apps.library import changes
from apps.library.models import Collection
from lookalike.encoder import prepared
from lookalike.errors import UserError


def reindex_everything() -> None:
    for collection in Collection.objects.order_by("name"):
        start_reindex(collection)


def upgrade_indexes() -> None:
    """Each collection has something to search at once, if its model is ready. Workers do the rest."""
    for each in Collection.with_trashed.filter(deleted=False):
        add_layers(each)
        changes.log_all(each.images.readable())  # so that their words are indexed anew, too
    reindex_everything()
    for each in Collection.objects.filter(liveindex=None).order_by("name"):
        if each.features != Collection.Features.AUTO or prepared(each.model_name, settings.MODEL_CACHE):
            with suppress(UserError):  # its run will say why
                publish_some(each)


def work_off(collections: Iterable[Collection]) -> dict[Collection, str]:
    """Run these collections' queued jobs, and return the errors. One failure does not stop the others."""
    queued = Run.objects.filter(state=State.RUNNING, spare=False).order_by("pk")
    runs = [(each, run) for each in collections for run in queued.filter(subject=each.subject)]
    with embedded_worker() if runs else nullcontext():
        return {each: ended.error for each, run in runs if (ended := follow(run)) and ended.error}


def rebuild(collections: Sequence[Collection]) -> None:
    for collection in collections:
        start_reindex(collection)
    for collection, error in work_off(collections).items():
        raise UserError(f"“{collection}” is not searchable yet. {error} Then run “verify --repair”.")
