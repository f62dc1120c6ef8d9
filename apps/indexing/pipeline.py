"""An import, as jobs: get the files, scan them, ready the model, describe in batches, train, publish.

Each job does only what is still missing, so starting again is how a failed or stopped import is retried.
"""

from collections.abc import Sequence

from django.conf import settings
from django.db import transaction

from apps.indexing import publishing
from apps.indexing.derive.folder_list import list_folders
from apps.indexing.derive.portmanteau.jobs import review
from apps.indexing.extract import describing, tones, upgrading
from apps.indexing.extract.descriptors import forget_unused
from apps.indexing.extract.encoders import encoder_for, vectors_of
from apps.indexing.extract.visual_words import extract_words, shelved_lexicon, wordless
from apps.indexing.models import Descriptor
from apps.indexing.stages import BATCH, FEWEST_JOBS, LARGEST_BATCH, Stage
from apps.jobs import queue
from apps.jobs.handlers import handler
from apps.jobs.models import Job, Run, State
from apps.jobs.queue import Step
from apps.library.batches import batches
from apps.library.fulltext import index_words
from apps.library.id_arrays import ids_of
from apps.library.ingest import scanning
from apps.library.ingest.receiving import receive
from apps.library.models import Collection
from lookalike import encoder
from lookalike.errors import UserError
from lookalike.progress import no_progress
from lookalike.sample import write_sample
from lookalike.semantics.thesaurus import thesaurus_texts

TRIES_BEFORE_BLAME = 2
TONES_AT_ONCE = 500


def start_import(collection: Collection, paths: Sequence[str] | None = None) -> Run:
    """Bring the collection up to date with its files: all of them, or those at or below `paths`."""
    at = {"pk": collection.pk}
    steps = [Step(scan, Stage.SCAN, "Looking for pictures", at | {"paths": paths}), *_index_steps(collection)]
    if collection.is_sample and not collection.images.exists():
        steps.append(Step(draw_sample, Stage.FETCH, "Drawing the sample", at))
    elif not collection.folder:
        steps.append(Step(unpack, Stage.FETCH, "Unpacking", at, "files"))
    return queue.start(collection.subject, steps, f"Import {collection}")


def start_reindex(collection: Collection) -> Run:
    """Apply edits without looking at the folder, which may be unplugged. A burst of them shares one run."""
    last = Run.objects.filter(subject=collection.subject, state=State.RUNNING).order_by("pk").last()
    if last and last.jobs.filter(stage=Stage.PLAN, state=State.WAITING).exists():
        return last
    return queue.start(collection.subject, _index_steps(collection), f"Update {collection}")


def _index_steps(collection: Collection) -> list[Step]:
    at = {"pk": collection.pk}
    steps = [
        Step(plan, Stage.PLAN, "Learning the concepts", at, "concepts"),
        Step(review, Stage.REVIEW, "Reading the labels", at),
        Step(publish, Stage.PUBLISH, "Comparing the pictures", at),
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
    scanning.scan(collection := Collection.objects.get(pk=pk), paths)
    index_words(collection)
    collection.images.unreadable().filter(error__in=describing.BLAMES).update(changed=True)


@handler("prepare_model")
def prepare_model(job: Job, pk: int) -> None:
    def report(activity: str, done: int, total: int) -> None:
        job.activity, job.unit = activity, "bytes" if activity.startswith("Downloading") else ""
        job.report(done, total)

    encoder.prepare(Collection.objects.get(pk=pk).model_name, settings.MODEL_CACHE, progress=report)


@handler("plan")
def plan(job: Job, pk: int) -> list[Step]:
    collection = Collection.objects.get(pk=pk)
    if model := encoder_for(collection):
        vectors_of([*thesaurus_texts(), *collection.vocabulary], model, job.report)
    repairs = _repairs(job, collection)
    images = describing.undescribed(collection, model)
    if (first := list(images.readable()[:BATCH])) and not any(image.file.exists() for image in first):
        raise UserError(f"The pictures in {collection.root} cannot be reached, so nothing was changed.")
    if lexicon := shelved_lexicon(collection, "portmanteau"):
        images |= wordless(collection, lexicon)
    waiting = images.order_by("pk").values_list("pk", flat=True)
    ids = list(waiting.exclude(error__in=describing.BLAMES))
    suspects = list(waiting.filter(error__in=describing.BLAMES))
    size = max(BATCH, min(len(ids) // FEWEST_JOBS + 1, LARGEST_BATCH))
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


def _describe_step(pk: int, ids: list[int]) -> Step:
    return Step(describe, Stage.DESCRIBE, "Indexing", {"pk": pk, "ids": ids}, "pictures", len(ids))


@handler("describe")
def describe(job: Job, pk: int, ids: list[int]) -> list[Step]:
    collection = Collection.objects.get(pk=pk)
    model = encoder_for(collection)
    images = list(describing.undescribed(collection, model).filter(pk__in=ids).order_by("pk"))
    if job.attempts <= TRIES_BEFORE_BLAME:
        describing.describe(images, model, job.report)
        # A collection that is deleted meanwhile takes with it the descriptors that these were to share.
        if bereft := list(describing.undescribed(collection, model).readable().filter(pk__in=ids)):
            describing.describe(bereft, model, job.report)
    elif len(images) > 1:
        # Workers keep dying here, so the files go one at a time until the culprit shows.
        job.report(0, 0)
        return [_describe_step(pk, [image.pk]) for image in images]
    else:
        describing.save_readings(dict.fromkeys(images, describing.Reading(error=describing.CRASHED)))
    if lexicon := shelved_lexicon(collection, "portmanteau"):  # so that the current model can label them
        extract_words(list(wordless(collection, lexicon).filter(pk__in=ids)), lexicon, no_progress)
    if job.run.jobs.filter(stage=Stage.DESCRIBE, state=State.WAITING).exists():
        publishing.publish_now_and_then(collection)
    return []


@handler("publish")
def publish(job: Job, pk: int) -> None:
    collection = Collection.objects.get(pk=pk)
    index_words(collection)
    list_folders(collection)
    publishing.publish(collection, job.report)
    forget_unused()
