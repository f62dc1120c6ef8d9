"""Evaluations, as jobs."""

from dataclasses import asdict
from pathlib import Path

from apps.evaluation.material import material_of
from apps.evaluation.models import Report, Representation
from apps.indexing.status import status_of
from apps.jobs import queue
from apps.jobs.models import Job, Run
from apps.jobs.queue import Step
from apps.library.models import Collection
from lookalike.errors import UserError
from lookalike.evaluation.feature_files import read_features
from lookalike.evaluation.fusion import compare_fusions
from lookalike.evaluation.retrieval import evaluate_retrieval
from lookalike.semantics.texts import TEXT_MODELS, TextModel

MOST_FOR_RETRIEVAL = 30_000
MOST_FOR_FUSIONS = 4_000  # its kernels grow with the square


def evaluate_collection(collection: Collection, representation: str, *, fusions: bool) -> tuple[Report, Run]:
    if status_of(collection).progress:
        raise UserError(f"“{collection}” is still being indexed. Evaluate it when that has finished.")
    has_model = collection.features == Collection.Features.AUTO
    chosen = Representation(representation or ("embeddings" if has_model else "portmanteau"))
    protocol = f"{chosen.label}. {material_of(collection, MOST_FOR_RETRIEVAL).protocol}"
    report = Report.objects.create(collection=collection, title=collection.name, protocol=protocol)
    steps = [Step(retrieval, 1, "Searching by example", {"pk": report.pk, "representation": chosen.value})]
    if fusions:
        steps.append(Step(fusion_table, 1, "Comparing fusion methods", {"pk": report.pk}))
    return report, queue.start(report.subject, steps, f"Evaluate {collection}")


def evaluate_file(report: Report, path: Path) -> Run:
    step = Step(retrieval_on_file, 1, "Searching by example", {"pk": report.pk, "path": str(path)})
    return queue.start(report.subject, [step], f"Evaluate {report}")


def retrieval(job: Job, pk: int, representation: str) -> None:
    material = material_of(Collection.objects.get(reports=pk), MOST_FOR_RETRIEVAL)
    features, name_vectors = material.features(representation, job.report)
    captions = [image.caption for image in material.images]
    result = evaluate_retrieval(
        features,
        captions if any(captions) else None,
        material.labels,
        material.names,
        material.train,
        text_models=[TextModel.LDA] if representation == Representation.PAPER else TEXT_MODELS,
        name_vectors=name_vectors,
        progress=job.report,
    )
    Report.objects.filter(pk=pk).update(
        retrieval=asdict(result), images=[image.pk for image in material.images]
    )


def fusion_table(job: Job, pk: int) -> None:
    material = material_of(Collection.objects.get(reports=pk), MOST_FOR_FUSIONS)
    results = compare_fusions(material.pictures, material.labels, material.train, progress=job.report)
    Report.objects.filter(pk=pk).update(fusions=[asdict(result) for result in results])


def retrieval_on_file(job: Job, pk: int, path: str) -> None:
    data = read_features(Path(path))
    result = evaluate_retrieval(
        data.images, data.texts, data.labels, data.names, data.train, progress=job.report
    )
    protocol = f"Precomputed features: {result.training_rows:,} training and {result.test_rows:,} test rows."
    Report.objects.filter(pk=pk).update(retrieval=asdict(result), protocol=protocol)
