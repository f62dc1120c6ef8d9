"""Deleting a collection for good. Its images are cleared away a batch at a time."""

import shutil

from django.db import transaction
from django.db.models import ManyToOneRel, Q
from django.utils import timezone

from apps.indexing.derive.checkpoints import checkpoint_folder
from apps.indexing.extract.descriptors import forget
from apps.indexing.extract.visual_words import forget_words
from apps.indexing.models import LiveIndex, index_folder
from apps.indexing.store.reader import live_snapshot
from apps.jobs import queue
from apps.jobs.handlers import handler
from apps.jobs.models import Job, Run, State
from apps.library.files.locks import originals_lock
from apps.library.models import Collection
from apps.library.removal import DELETED_AT_ONCE, delete_rows
from apps.library.trash import KEPT_FOR, Trashable
from lookalike.progress import OnProgress, no_progress


def delete_collection(collection: Collection) -> None:
    """For workers and commands. Remove the collection and its uploads, but never a folder indexed in place.

    A worker clears away a large one, or one on which a job must stop first, lest that leave files behind.
    """
    step = queue.Step(clear, 0, "Deleting", {"pk": collection.pk}, "pictures")
    runs = Run.objects.filter(subject=collection.subject)
    with transaction.atomic():
        cancel_runs(collection.subject)
        runs.exclude(jobs__state=State.RUNNING).delete()
        LiveIndex.objects.filter(collection=collection).delete()
        is_busy = runs.exists()
        if not collection.trashed:
            collection.trash()
        Collection.with_trashed.filter(pk=collection.pk).update(
            deleted=True, trashed=timezone.now() - KEPT_FOR
        )
        queue.start(collection.subject, [step], f"Delete {collection}")
    live_snapshot(collection)  # which lets go of its files
    if not (is_busy or collection.images.all()[DELETED_AT_ONCE:].exists()):
        clear_away(collection)
        runs.delete()


def cancel_runs(subject: str) -> None:
    for run in Run.objects.filter(subject=subject, state=State.RUNNING):
        queue.cancel(run)


def half_deleted() -> list[Collection]:
    """Collections whose clearing away failed or was cancelled."""
    busy = set(Run.objects.filter(state=State.RUNNING).values_list("subject", flat=True))
    return [each for each in Collection.with_trashed.filter(deleted=True) if each.subject not in busy]


@handler("clear")
def clear(job: Job, pk: int) -> None:
    if collection := Collection.with_trashed.filter(pk=pk).first():
        clear_away(collection, job.report)


def clear_away(collection: Collection, progress: OnProgress = no_progress) -> None:
    with originals_lock():
        _clear_away(collection, progress)


def _clear_away(collection: Collection, progress: OnProgress) -> None:
    for relation in Collection._meta.get_fields():
        if isinstance(relation, ManyToOneRel) and issubclass(model := relation.field.model, Trashable):
            for thing in model.with_trashed.filter(Q(collection=collection)):
                thing.erase()
    done, total = 0, collection.images.count()
    for digests in delete_rows(collection.images.all()):
        forget(digests)
        progress(done := done + len(digests), total)
    forget_words(collection)
    collection.changes.all().delete()
    for folder in (collection.storage, checkpoint_folder(collection), index_folder(collection.pk)):
        shutil.rmtree(folder, ignore_errors=True)
    Collection.with_trashed.filter(pk=collection.pk).delete()
