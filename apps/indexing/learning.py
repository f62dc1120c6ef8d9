"""What the background does after a change: refit and merge, compare, and train Portmanteau."""

from datetime import timedelta

from django.conf import settings

from apps.indexing import publishing
from apps.indexing.derive.folder_list import list_folders
from apps.indexing.derive.portmanteau.jobs import learn_vocabularies
from apps.indexing.stages import Stage
from apps.jobs import queue
from apps.jobs.handlers import handler
from apps.jobs.models import Job
from apps.jobs.queue import Step
from apps.library.models import Collection


def start_learning(collection: Collection, *, at_once: bool = False) -> None:
    delay = timedelta(seconds=0 if at_once else settings.LEARNING_DELAY)
    queue.debounce(collection.subject, learning_steps(collection), f"Learn from {collection}", delay)


def learning_steps(collection: Collection) -> list[Step]:
    at = {"pk": collection.pk}
    return [
        Step(refit, Stage.FIT, "Learning from the changes", at),
        Step(compare, Stage.COMPARE, "Comparing the pictures", at),
        Step(learn_vocabularies, Stage.VOCABULARIES, "Learning shapes and colours", at),
    ]


@handler("refit")
def refit(job: Job, pk: int) -> None:
    collection = Collection.objects.get(pk=pk)
    publishing.refit(collection, job.report)
    publishing.tidy(collection, job.report)
    list_folders(collection)


@handler("compare")
def compare(job: Job, pk: int) -> None:
    publishing.compare(Collection.objects.get(pk=pk), job.report)
