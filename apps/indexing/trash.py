"""The trash as a whole: who sees what in it, bringing things back, and emptying it."""

from collections.abc import Iterable
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.indexing import pipeline
from apps.indexing.deleting import cancel_runs, delete_collection
from apps.indexing.extract.descriptors import forget_unused
from apps.indexing.models import TaughtConcept
from apps.indexing.teaching import free_concept_name
from apps.jobs import queue
from apps.jobs.handlers import handler
from apps.jobs.models import Job, State
from apps.library.batches import batches
from apps.library.files.locks import originals_lock
from apps.library.id_arrays import ids_of
from apps.library.ingest.sources import free_name
from apps.library.metadata.labels import restore_label
from apps.library.models import Collection, DroppedLabel, Removal
from apps.library.removal import erase_image, restore_images
from apps.library.trash import KEPT_FOR, Trashable

SUBJECT = "trash"


def kinds() -> dict[str, type[Trashable]]:
    return {model.__name__.lower(): model for model in apps.get_models() if issubclass(model, Trashable)}


def in_trash(model: type[Trashable], user: User) -> QuerySet[Any]:
    """What `user` may bring back, newest first. Shortlists and searches are for their owners alone."""
    rows = model.with_trashed.filter(trashed__gt=timezone.now() - KEPT_FOR).order_by("-trashed", "-pk")
    if model is not Collection:
        route = "image__collection" if model is Removal else "collection"
        rows = rows.filter(Q(**{f"{route}__in": Collection.objects.visible_to(user)}) | Q(**{route: None}))
    if hasattr(model, "owner") and not (model is TaughtConcept and user.is_staff):
        return rows.filter(Q(owner=user))
    return rows if user.is_staff else rows.none()


def trash_collection(collection: Collection) -> None:
    with transaction.atomic():
        cancel_runs(collection.subject)
        collection.trash()


def restore(things: Iterable[Trashable]) -> None:
    to_import: dict[Collection, list[int]] = {}
    for thing in things:
        match thing:
            case Removal(image=image):
                to_import.setdefault(image.collection, []).append(image.pk)
            case Collection():
                taken = Collection.objects.filter(name=thing.former_name).exists()
                thing.name = free_name(thing.former_name) if taken else thing.former_name
                thing.former_name, thing.trashed = "", None
                thing.save(update_fields=["name", "former_name", "trashed"])
                to_import[thing] = []
            case DroppedLabel():
                restore_label(thing)
                pipeline.start_reindex(thing.collection)
            case TaughtConcept():
                thing.name, thing.trashed = free_concept_name(thing.collection, thing.name), None
                thing.save(update_fields=["name", "trashed"])
                pipeline.start_reindex(thing.collection)
            case _:
                thing.restore()
    for collection, ids in to_import.items():
        restore_images(collection, ids)
        pipeline.start_import(collection)


def expire(things: QuerySet[Any]) -> None:
    """Delete them for good, as soon as a worker can."""
    things.update(trashed=timezone.now() - KEPT_FOR)
    empty_expired()


def empty_expired() -> None:
    is_queued = Job.objects.filter(run__subject=SUBJECT, state=State.WAITING).exists()
    if not is_queued and any(_expired(model).exists() for model in kinds().values()):
        queue.start(SUBJECT, [queue.Step(erase_expired, 0, "Deleting")], "Empty the trash")


@handler("erase_expired")
def erase_expired(job: Job) -> None:
    for model in kinds().values():
        for pks in batches(ids_of(_expired(model)).tolist()):
            with originals_lock():
                for thing in _expired(model).filter(pk__in=pks):
                    _erase(thing)
            job.report(0, 0)
    forget_unused()


def _expired(model: type[Trashable]) -> QuerySet[Any]:
    rows = model.with_trashed.filter(trashed__lte=timezone.now() - KEPT_FOR)
    return rows.filter(Q(deleted=False)) if model is Collection else rows


def _erase(thing: Trashable) -> None:
    match thing:
        case Removal():
            erase_image(thing)
        case Collection():
            delete_collection(thing)
        case _:
            thing.erase()
