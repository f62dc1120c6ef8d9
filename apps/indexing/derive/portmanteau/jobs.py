"""Training, as jobs: vocabularies, words in batches, one cross-validation for each α, and the final fit.

It takes longest, so it comes last in a background run, and gives way when the next one is due. That run then
takes it up where it was left.
"""

from django.utils import timezone

from apps.indexing import publishing
from apps.indexing.derive.portmanteau.training import (
    Lesson,
    ensure_lexicon,
    forget_training,
    newest_lexicon,
    trained_portmanteau,
)
from apps.indexing.derive.samples import Sample, live_sample
from apps.indexing.extract.visual_words import extract_words, forget_words, wordless
from apps.indexing.stages import BATCH, Stage
from apps.jobs.handlers import handler
from apps.jobs.models import Job, Run
from apps.jobs.queue import Step
from apps.library.batches import batches
from apps.library.id_arrays import ids_of
from apps.library.models import Collection
from lookalike.progress import no_progress
from lookalike.visual_words.portmanteau import ALPHAS

TRAINING = "Training the labeller"


@handler("learn_vocabularies")
def learn_vocabularies(job: Job, pk: int) -> list[Step]:
    """Start training if the labels are not those that the current model learned."""
    collection, at = Collection.objects.get(pk=pk), {"pk": pk}
    if _gives_way(job) or (sample := live_sample(collection)) is None:
        return []
    if not sample.lesson:
        forget_training(collection)
        return []
    if (trained := trained_portmanteau(collection)) and trained.lesson == sample.lesson:
        return []
    lacking = set(ids_of(wordless(collection, ensure_lexicon(collection, job.report))).tolist())
    if sample.encoder:  # the other pictures need words only if this labeller turns out the better one
        lacking &= set(sample.examples["ids"].tolist())
    steps = [
        Step(find_words, Stage.WORDS, "Finding visual words", at | {"ids": ids}, "pictures", len(ids))
        for ids in batches(sorted(lacking), 2 * BATCH)
    ]
    steps += [Step(try_alpha, Stage.TRIALS, TRAINING, at | {"alpha": alpha}, "trials", 1) for alpha in ALPHAS]
    return [*steps, Step(train, Stage.TRAIN, "Finishing the labeller", at)]


@handler("find_words")
def find_words(job: Job, pk: int, ids: list[int]) -> None:
    if not _gives_way(job):
        lexicon = newest_lexicon(collection := Collection.objects.get(pk=pk))
        extract_words(list(wordless(collection, lexicon).filter(pk__in=ids)), lexicon, job.report)


@handler("try_alpha")
def try_alpha(job: Job, pk: int, alpha: float) -> None:
    if sample := _to_learn(job, pk):
        Lesson(sample).trial(alpha, no_progress)


@handler("train")
def train(job: Job, pk: int) -> None:
    if sample := _to_learn(job, pk):
        (lesson := Lesson(sample)).fit(job.report)
        publishing.refit(sample.collection, job.report)
        publishing.compare(sample.collection, job.report)  # the new labeller has voided some links
        forget_words(sample.collection, keep=lesson.lexicon.kind.name)


def _to_learn(job: Job, pk: int) -> Sample | None:
    sample = None if _gives_way(job) else live_sample(Collection.objects.get(pk=pk))
    return sample if sample and sample.lesson else None


def _gives_way(job: Job) -> bool:
    return (
        Run.objects.under_way().filter(subject=job.run.subject, spare=False, due__lte=timezone.now()).exists()
    )
