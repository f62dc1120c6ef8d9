"""The closer look, as a run in the queue's spare lane: list what is due -> look, a turn at a time -> learn.

A collection that does without it has the same run for pictures that an earlier release left without regions.
"""

import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.indexing import publishing
from apps.indexing.derive.samples import live_sample
from apps.indexing.extract import backlog, closer_looks
from apps.indexing.extract.encoders import encoder_for
from apps.indexing.learning import start_learning
from apps.indexing.stages import LARGEST_BATCH, TRIES_BEFORE_BLAME, Stage, batch_size
from apps.indexing.store.reader import Snapshot, live_snapshot
from apps.jobs import queue
from apps.jobs.handlers import handler
from apps.jobs.models import Job, Run, RunQuerySet, State
from apps.jobs.progress import RATE_WINDOW
from apps.jobs.queue import Step
from apps.library.batches import batches
from apps.library.id_arrays import ids_of
from apps.library.models import Collection
from lookalike.encoder import prepare
from lookalike.encoder.layout import has_regions
from lookalike.errors import UserError
from lookalike.ranking.ann import screen

TURN_SECONDS = 10  # after which what it has found is published, and other background jobs go first
KILLED = "It ends the worker, which may lack memory."


def runs_of(collection: Collection) -> RunQuerySet:
    return Run.objects.filter(subject=collection.subject, spare=True)


def stopped_run(collection: Collection) -> Run | None:
    last = runs_of(collection).order_by("pk").last()
    return last if last and last.state in (State.FAILED, State.CANCELLED) else None


def start(collection: Collection, *, retries: bool = True) -> None:
    """If any picture is due. While one run is under way, one more waits for those that have come since.

    Unless it `retries`, a run that has failed or been cancelled stays the last.
    """
    if backlog.due(collection).exists() and (retries or not stopped_run(collection)):
        step = Step(list_due, Stage.LIST, _activity(collection), {"pk": collection.pk})
        queue.debounce(collection.subject, [step], f"Look closer at {collection}", timedelta(0), spare=True)


@transaction.atomic
def restart(collection: Collection) -> None:
    """After the closer look has been turned on or off. What it has found stays."""
    if runs := list(runs_of(collection).under_way()):
        for run in runs:
            queue.cancel(run)
        start_learning(collection)
    start(collection)


def turn(collection: Collection, *, on: bool) -> None:
    if on != collection.closer_look:
        collection.closer_look = on
        collection.save(update_fields=["closer_look"])
        restart(collection)


@handler("list_due")
def list_due(job: Job, pk: int) -> list[Step]:
    collection = Collection.objects.get(pk=pk)
    ids = ids_of(backlog.due(collection)).tolist()
    steps = [_look_step(collection, group) for group in batches(ids, batch_size(len(ids)))]
    return [*steps, _concluding(pk)] if steps else []


@handler("look_closer")
def look_closer(job: Job, pk: int, first: int, last: int, closely: bool) -> list[Step]:
    collection, total = Collection.objects.get(pk=pk), job.total
    if closely != collection.looks_closer:  # the site's setting has changed
        restart(collection)
        return []
    if (sample := live_sample(collection)) is None:  # the next index starts it again
        return []
    if sample.encoder and not has_regions(sample.encoder.folder):
        prepare(collection.model_name, settings.MODEL_CACHE)
    if _lacks_cells(sample.snapshot):
        start_learning(collection, at_once=True)
    encoder, due = (
        encoder_for(collection),
        backlog.due(collection).filter(pk__range=(first, last)).order_by("pk"),
    )
    backlog.take_stock(due, backlog.identity_of(encoder))  # another collection may hold the same files
    images, rest, changed = list(due[:LARGEST_BATCH]), list[int](), set[int]()
    before = max(total - len(images), 0)
    if job.attempts <= TRIES_BEFORE_BLAME:
        end = time.monotonic() + TURN_SECONDS
        rest, changed = closer_looks.look_at(
            collection,
            images,
            encoder,
            lambda done, _: job.report(min(before + done, total), total),
            lambda: time.monotonic() > end or queue.is_foreground_busy(job.started),
        )
    elif len(images) > 1:
        # Workers keep dying here, so the files go one at a time until the culprit shows.
        job.report(before, before)
        return [_look_step(collection, [image.pk]) for image in images]
    elif images:
        digest = images[0].digest
        closer_looks.save(collection, digest, [closer_looks.failure(digest, KILLED)], encoder, replaces=True)
    for each in sorted({pk, *changed}):
        if not queue.is_foreground_busy(job.started):  # or it waits for the next turn
            _publish(job, each, is_own=each == pk)
    queue.fold(job, timezone.now() - RATE_WINDOW)
    job.report(done := max(total - len(rest), 0), done)
    concluded = {each.arguments["pk"] for each in job.run.jobs.filter(stage=Stage.CONCLUDE)}
    return [*map(_concluding, sorted(changed - concluded)), *([_look_step(collection, rest)] if rest else [])]


@handler("conclude_closer_look")
def conclude(job: Job, pk: int) -> None:
    """For the run's own collection, and each that shares a picture with it."""
    if collection := Collection.objects.filter(pk=pk).first():
        _publish(job, pk, is_own=collection.subject == job.run.subject)
        start_learning(collection)


def _lacks_cells(snapshot: Snapshot) -> bool:
    """Whether a large collection from before regions now has enough of them to learn how to scan them."""
    manifest = snapshot.manifest
    is_wanted = manifest.encoder and len(snapshot) >= screen.SCREENED_FROM and "cells" not in manifest.models
    return bool(is_wanted) and manifest.has_drifted(manifest.models["geometry"])


def _publish(job: Job, pk: int, *, is_own: bool) -> None:
    """Another collection's trouble is left for its own runs to meet and report."""
    with suppress(*(() if is_own else (OSError, UserError))):
        if (collection := Collection.objects.filter(pk=pk).first()) and live_snapshot(collection):
            publishing.publish(collection, lambda *_: job.report(job.done, job.total))


def _look_step(collection: Collection, ids: list[int]) -> Step:
    arguments = {"pk": collection.pk, "first": ids[0], "last": ids[-1], "closely": collection.looks_closer}
    return Step(look_closer, Stage.LOOK, _activity(collection), arguments, "pictures", len(ids))


def _concluding(pk: int) -> Step:
    return Step(conclude, Stage.CONCLUDE, "Finishing the closer look", {"pk": pk})


def _activity(collection: Collection) -> str:
    return "Looking closer" if collection.looks_closer else "Finding small things"
