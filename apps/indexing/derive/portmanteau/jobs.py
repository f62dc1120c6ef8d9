"""Training, as jobs: vocabularies, words in batches, one cross-validation for each α, and the final fit."""

from apps.indexing import publishing
from apps.indexing.derive.portmanteau.training import forget_training, lesson_for, trained_portmanteau
from apps.indexing.extract.descriptors import COLOURS
from apps.indexing.extract.visual_words import (
    ensure_lexicon,
    extract_words,
    forget_words,
    newest_lexicon,
    wordless,
)
from apps.indexing.members import may_have_labels, members_of
from apps.indexing.stages import BATCH, Stage
from apps.jobs.handlers import handler
from apps.jobs.models import Job
from apps.jobs.queue import Step
from apps.library.batches import batches
from apps.library.models import Collection
from lookalike.progress import no_progress
from lookalike.visual_words.portmanteau import ALPHAS

TRAINING = "Training the labeller"


@handler("review")
def review(job: Job, pk: int) -> list[Step]:
    """Start training if the labels are not those that the current model learned."""
    collection = Collection.objects.get(pk=pk)
    if not may_have_labels(collection) or not (members := members_of(collection, [COLOURS])).concepts:
        forget_training(collection)
        forget_words(collection)
        return []
    if (trained := trained_portmanteau(collection)) and trained.lesson == members.lesson:
        return []
    publishing.publish(collection)  # search need not wait for the training
    return [Step(learn_vocabularies, Stage.VOCABULARIES, "Learning shapes and colours", {"pk": pk})]


@handler("learn_vocabularies")
def learn_vocabularies(job: Job, pk: int) -> list[Step]:
    collection = Collection.objects.get(pk=pk)
    images = wordless(collection, ensure_lexicon(collection, job.report)).order_by("pk")
    steps = [
        Step(find_words, Stage.WORDS, "Finding visual words", {"pk": pk, "ids": ids}, "pictures", len(ids))
        for ids in batches(list(images.values_list("pk", flat=True)), 2 * BATCH)
    ]
    steps += [
        Step(try_alpha, Stage.TRIALS, TRAINING, {"pk": pk, "alpha": alpha}, "trials", 1) for alpha in ALPHAS
    ]
    return [*steps, Step(train, Stage.TRAIN, "Finishing the labeller", {"pk": pk})]


@handler("find_words")
def find_words(job: Job, pk: int, ids: list[int]) -> None:
    collection = Collection.objects.get(pk=pk)
    lexicon = newest_lexicon(collection)
    extract_words(list(wordless(collection, lexicon).filter(pk__in=ids)), lexicon, job.report)


@handler("try_alpha")
def try_alpha(job: Job, pk: int, alpha: float) -> None:
    lesson = lesson_for(Collection.objects.get(pk=pk))
    if alpha in lesson.untried_alphas():
        lesson.validate(alpha, no_progress)


@handler("train")
def train(job: Job, pk: int) -> None:
    lesson_for(Collection.objects.get(pk=pk)).fit(job.report)
