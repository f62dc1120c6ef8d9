"""Which change needs which job.

    an import       fetch -> scan -> ready the model -> plan -> describe in batches -> publish
    an edit         is published by its own request, or else by a job
    then, once for a burst of either, in the background:
                    refit the models and merge -> neighbours, duplicates and tables -> Portmanteau
    and in spare time, for pictures that have not had it: the closer look -> the same again
    an upgrade      makes the next scan a whole one; then, in the background: read headers again -> the above

Each job does only what is still missing, so starting again is how a failed or stopped run is retried.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from django.conf import settings
from django.db import transaction

from apps.indexing import closer_look, publishing
from apps.indexing.derive.samples import live_sample
from apps.indexing.extract import backlog, describing, rereading, tones, upgrading
from apps.indexing.extract.descriptors import forget_unused
from apps.indexing.extract.encoders import encoder_for, is_current, vectors_of
from apps.indexing.learning import learning_steps, start_learning
from apps.indexing.models import Descriptor, LiveIndex, index_folder
from apps.indexing.stages import BATCH, TRIES_BEFORE_BLAME, Stage, batch_size
from apps.indexing.store.reader import MANIFEST, live_snapshot
from apps.jobs import queue
from apps.jobs.handlers import handler
from apps.jobs.models import Job, Run, State
from apps.jobs.queue import UNFINISHED, Step
from apps.library import changes
from apps.library.batches import batches
from apps.library.id_arrays import ids_of
from apps.library.ingest import scanning
from apps.library.ingest.receiving import receive
from apps.library.ingest.uploads import unindexed
from apps.library.models import Collection
from lookalike import encoder
from lookalike.errors import UserError
from lookalike.sample import write_sample
from lookalike.semantics.thesaurus import thesaurus_texts

IMPORT = "Import"  # how such a run's title begins
REREAD = "Read the metadata of"
PUBLISHING = "Updating the index"
TONES_AT_ONCE = 500
HEADERS_AT_ONCE = 400  # fewer changes than keep a request from publishing its own edit


def start_import(collection: Collection, paths: Sequence[str] | None = None) -> Run:
    """Bring the collection up to date with its files: all of them, or those at or below `paths`."""
    at = {"pk": collection.pk}
    whole = paths is None and not unindexed(collection).exists()
    steps = [
        Step(scan, Stage.SCAN, "Looking for pictures", at | {"paths": paths}),
        *_index_steps(collection, whole=whole),
    ]
    if collection.is_sample and not collection.images.exists():
        steps.append(Step(draw_sample, Stage.FETCH, "Drawing the sample", at))
    elif not collection.folder:
        steps.append(Step(unpack, Stage.FETCH, "Unpacking", at, "files"))
    return queue.start(collection.subject, steps, f"{IMPORT} {collection}")


def start_reindex(collection: Collection) -> Run:
    """Make whatever is missing, without looking at the folder, which may be unplugged."""
    return _waiting(collection, Stage.PLAN, whole=True) or queue.start(
        collection.subject, _index_steps(collection, whole=True), f"Update {collection}"
    )


def apply_edits(collection: Collection) -> Run:
    """Make what someone has just typed searchable. A burst of edits shares one run."""
    step = Step(publish, Stage.PUBLISH, PUBLISHING, {"pk": collection.pk, "whole": False})
    transaction.on_commit(lambda: publishing.publish_edits(collection))
    return _waiting(collection, Stage.PUBLISH) or queue.start(
        collection.subject, [step], f"Update {collection}"
    )


def catch_up() -> None:
    """A chore: start what no change will. That is after a crash or an upgrade, or for a new encoder."""
    for collection in Collection.objects.order_by("pk"):
        scans = Job.objects.filter(run__subject=collection.subject, stage=Stage.SCAN, state__in=UNFINISHED)
        if not scans.exists() and _should_reread(collection):
            start_import(collection, [])  # by which nothing goes missing from a disk that is unplugged
    busy = set(Run.objects.under_way().filter(background=False).values_list("subject", flat=True))
    pointers = LiveIndex.objects.filter(collection__in=Collection.objects.all())
    for live in pointers.select_related("collection"):
        if (collection := live.collection).subject in busy:
            continue
        manifest = MANIFEST.validate_python(live.manifest)
        is_lost = not manifest.is_in(index_folder(collection.pk)) and pointers.filter(name=live.name).exists()
        if is_lost or (manifest.encoder and not is_current(collection.model_name, manifest.encoder)):
            start_reindex(collection)
        elif collection.changes.exists():
            apply_edits(collection)
        else:
            backlog.take_up_postponed(collection)
            closer_look.start(collection)


def _should_reread(collection: Collection) -> bool:
    runs = Run.objects.under_way().filter(subject=collection.subject, title__startswith=REREAD)
    return rereading.can_go_on(collection) and not runs.exists()


def _start_rereading(collection: Collection) -> None:
    at, activity, steps = {"pk": collection.pk}, "Reading what the files say", []
    for ids in batches(ids_of(rereading.outdated(collection)).tolist(), HEADERS_AT_ONCE):
        span = {"first": ids[0], "last": ids[-1]}
        steps.append(Step(reread, Stage.DESCRIBE, activity, at | span, "pictures", len(ids)))
    steps += learning_steps(collection)  # since training gives way to a later run, as to one that trains
    queue.start(collection.subject, steps, f"{REREAD} {collection}", background=True)


def _waiting(collection: Collection, stage: Stage, **arguments: bool) -> Run | None:
    """The last run of the foreground, if it has yet to do that."""
    last = Run.objects.under_way().filter(subject=collection.subject, background=False).order_by("pk").last()
    jobs = last.jobs.filter(stage=stage, state=State.WAITING) if last else []
    return last if any(arguments.items() <= job.arguments.items() for job in jobs) else None


def _index_steps(collection: Collection, *, whole: bool) -> list[Step]:
    """Unless `whole`, they look only at the rows that are flagged as changed."""
    at = {"pk": collection.pk}
    steps = [
        Step(plan, Stage.PLAN, "Learning the concepts", at | {"whole": whole}, "concepts"),
        Step(publish, Stage.PUBLISH, PUBLISHING, at | {"whole": whole}),
    ]
    if collection.features == Collection.Features.AUTO:
        steps.append(Step(prepare_model, Stage.MODEL, "Preparing the model", at))
    return steps


@handler("unpack")
def unpack(job: Job, pk: int) -> None:
    receive(Collection.objects.get(pk=pk), job.report)


@handler("draw_sample")
def draw_sample(job: Job, pk: int) -> None:
    write_sample(Collection.objects.get(pk=pk).root)


@handler("scan")
def scan(job: Job, pk: int, paths: list[str] | None = None) -> None:
    if rereads := _should_reread(collection := Collection.objects.get(pk=pk)):
        collection.ask_for_full_scan()  # for the sidecars, and for files that were not taken for pictures
    scanning.scan(collection, paths)
    backlog.take_up_postponed(collection)
    if rereads:
        _start_rereading(collection)
    if paths is None:  # or a file that hangs the decoder would hold up every change to a watched folder
        collection.images.unreadable().filter(error__in=describing.BLAMES).update(changed=True)


@handler("prepare_model")
def prepare_model(job: Job, pk: int) -> None:
    def report(activity: str, done: int, total: int) -> None:
        job.activity, job.unit = activity, "bytes" if activity.startswith("Downloading") else ""
        job.report(done, total)

    source = Collection.objects.get(pk=pk).model_name, settings.MODEL_CACHE
    try:
        encoder.prepare(*source, progress=report)
    except encoder.EncoderError:
        # A build that lacks only regions makes pictures searchable. The closer look reports the trouble.
        if not encoder.prepared(*source):
            raise


@handler("plan")
def plan(job: Job, pk: int, whole: bool = True) -> list[Step]:
    collection = Collection.objects.get(pk=pk)
    is_new = live_sample(collection) is None  # the index, or the encoder
    whole |= is_new
    if (model := encoder_for(collection)) and is_new:
        vectors_of([*thesaurus_texts(), *collection.vocabulary], model, job.report)
    if is_new:
        backlog.reconsider(collection, backlog.identity_of(model))
    repairs = _repairs(job, collection) if whole else []
    images = (
        describing.undescribed(collection, model)
        if whole
        else collection.images.with_partners().filter(changed=True)
    )
    if images.exists():
        publishing.publish(collection, job.report, filling=True)  # what is there need not wait for them
    if (first := list(images.readable()[:BATCH])) and not any(image.file.exists() for image in first):
        raise UserError(f"The pictures in {collection.root} cannot be reached, so nothing was changed.")
    waiting = images.order_by("pk").values_list("pk", flat=True)
    ids = list(waiting.exclude(error__in=describing.BLAMES))
    suspects = list(waiting.filter(error__in=describing.BLAMES))
    size = batch_size(len(ids))
    # The first is small, so that there is soon something to search. Suspects hold up no others.
    groups = (ids[:BATCH], *batches(ids[BATCH:], size), *batches(suspects, BATCH))
    return [_describe_step(pk, list(group)) for group in groups if group] + repairs


def _repairs(job: Job, collection: Collection) -> list[Step]:
    """Begin to put right what an earlier release derived, if a migration has marked any."""
    if not Descriptor.objects.filter(kind__in=[upgrading.ON_WHITE.name, tones.IN_DOUBT.name]).exists():
        return []
    upgrading.forget_invisible(collection, job.report)
    activity, at = "Telling colour from monochrome", {"pk": collection.pk}
    return [
        Step(judge_tones, Stage.DESCRIBE, activity, at | {"ids": list(ids)}, "pictures", len(ids))
        for ids in batches(ids_of(tones.in_doubt(collection)).tolist(), TONES_AT_ONCE)
    ]


@handler("judge_tones")
def judge_tones(job: Job, pk: int, ids: list[int]) -> None:
    images = tones.in_doubt(Collection.objects.get(pk=pk)).filter(pk__in=ids)
    verdicts = tones.judge(list(images), job.report)
    with transaction.atomic():
        # Only a run of its own ends what a collection's filters remember.
        for other in Collection.objects.filter(pk__in=tones.save(verdicts) - {pk}).order_by("pk"):
            start_reindex(other)


@handler("reread")
def reread(job: Job, pk: int, first: int, last: int) -> None:
    collection = Collection.objects.get(pk=pk)
    images = list(rereading.outdated(collection).filter(pk__range=(first, last)))
    rereading.reread(collection, images, job.report)
    if live_sample(collection):  # else the foreground is building an index
        publishing.publish(collection, job.report, filling=True)


def _describe_step(pk: int, ids: list[int]) -> Step:
    return Step(describe, Stage.DESCRIBE, "Indexing", {"pk": pk, "ids": ids}, "pictures", len(ids))


@handler("describe")
def describe(job: Job, pk: int, ids: list[int]) -> list[Step]:
    collection = Collection.objects.get(pk=pk)
    model = encoder_for(collection)
    images = list(describing.undescribed(collection, model).filter(pk__in=ids).order_by("pk"))
    if job.attempts <= TRIES_BEFORE_BLAME:
        publish_some = partial(publishing.publish_some, collection, filling=True)
        gives_way = partial(queue.is_in_the_way, job)
        rest = describing.describe(images, model, job.report, publish_some, gives_way)
        backlog.take_stock(collection.images.filter(pk__in=ids), backlog.identity_of(model))
        if rest:
            job.report(done := len(set(ids) - set(rest)), done)
            return [_describe_step(pk, rest)]
        # A collection that is deleted meanwhile takes with it the descriptors that these were to share.
        if bereft := list(describing.undescribed(collection, model).readable().filter(pk__in=ids)):
            describing.describe(bereft, model, job.report)
    elif len(images) > 1:
        # Workers keep dying here, so the files go one at a time until the culprit shows.
        job.report(0, 0)
        return [_describe_step(pk, [image.pk]) for image in images]
    elif rest := describing.save_readings(
        dict.fromkeys(images, describing.Reading(error=describing.CRASHED))
    ):
        return [_describe_step(pk, rest)]
    if job.run.jobs.filter(stage=Stage.DESCRIBE, state__in=UNFINISHED).exclude(pk=job.pk).exists():
        publishing.publish(collection, filling=True)
    return []


@handler("publish")
def publish(job: Job, pk: int, whole: bool = True) -> None:
    collection = Collection.objects.get(pk=pk)
    publishing.publish(collection, job.report)
    if whole or not live_sample(collection):
        publishing.follow_encoder(collection, job.report)
        if live := live_snapshot(
            collection
        ):  # a picture may have got its descriptors from another collection
            changes.log(
                collection, np.setxor1d(ids_of(collection.images.readable()), live.order.ids).tolist()
            )
            publishing.publish(collection, job.report)
        forget_unused()
    start_learning(collection, at_once=whole)
    closer_look.start(collection, retries=whole)
