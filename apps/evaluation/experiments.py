"""Evaluations, as jobs."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from apps.evaluation.material import material_of
from apps.evaluation.models import Report, Representation
from apps.indexing.generations import Generation
from apps.indexing.publishing import publish
from apps.indexing.status import status_of
from apps.jobs import queue
from apps.jobs.handlers import handler
from apps.jobs.models import Job, Run
from apps.jobs.queue import Step
from apps.library.files.writing import write_whole
from apps.library.metadata.path_matching import match_paths, shift_of
from apps.library.models import Collection
from apps.search.query.schema import searchable
from lookalike.arrays import Floats
from lookalike.errors import UserError
from lookalike.evaluation.feature_files import read_features
from lookalike.evaluation.fusion import compare_fusions
from lookalike.evaluation.retrieval import evaluate_retrieval
from lookalike.evaluation.searcher import simulate
from lookalike.evaluation.searcher_files import read_searcher
from lookalike.rows import EVERY
from lookalike.semantics.ris.text_classifier import TEXT_MODELS, TextModel

MOST_FOR_RETRIEVAL = 30_000
MOST_FOR_FUSIONS = 4_000  # its kernels grow with the square
SEARCHER_FILE = "searcher.npz"


@dataclass(frozen=True)
class Plan:
    only: str = ""  # "retrieval" or "feedback"; blank for both, as far as the collection allows
    representation: str = ""
    fusions: bool = False
    searcher: bytes = b""  # the file of its vectors
    targets: int = 500
    noise: float = 0.5
    picks: int = 2


def evaluate_collection(collection: Collection, plan: Plan) -> tuple[Report, Run]:
    if status_of(collection).progress:
        raise UserError(f"“{collection}” is still being indexed. Evaluate it when that has finished.")
    searchable(collection)
    if plan.targets < 1 or plan.picks < 1 or not 0 <= plan.noise < 100:
        raise UserError("A simulation needs a target, a pick a round, and noise between 0 and 100.")
    has_model = collection.features == Collection.Features.AUTO
    chosen = Representation(plan.representation or ("embeddings" if has_model else "portmanteau"))
    protocol, by_example = "", plan.only != "feedback"
    try:
        if by_example:
            protocol = f"{chosen.label}. {material_of(collection, MOST_FOR_RETRIEVAL).protocol}"
    except UserError as lack:
        if plan.only or plan.representation or plan.fusions:
            raise
        protocol, by_example = f"Search by example was not measured. {lack}", False

    report = Report.objects.create(collection=collection, title=collection.name, protocol=protocol)
    at: dict[str, Any] = {"pk": report.pk}
    steps = []
    if by_example:
        steps.append(Step(retrieval, 1, "Searching by example", at | {"representation": chosen.value}))
    if by_example and plan.fusions:
        steps.append(Step(fusion_table, 1, "Comparing fusion methods", at))
    if plan.only != "retrieval":
        if plan.searcher:
            write_whole(report.storage / SEARCHER_FILE, plan.searcher)
        options = {"targets": plan.targets, "noise": plan.noise, "picks": plan.picks}
        steps.insert(0, Step(feedback, 1, "Simulating searchers", at | options))
    return report, queue.start(report.subject, steps, f"Evaluate {collection}")


def evaluate_file(report: Report, path: Path) -> Run:
    step = Step(retrieval_on_file, 1, "Searching by example", {"pk": report.pk, "path": str(path)})
    return queue.start(report.subject, [step], f"Evaluate {report}")


@handler("retrieval")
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


@handler("fusion_table")
def fusion_table(job: Job, pk: int) -> None:
    material = material_of(Collection.objects.get(reports=pk), MOST_FOR_FUSIONS)
    results = compare_fusions(material.pictures, material.labels, material.train, progress=job.report)
    Report.objects.filter(pk=pk).update(fusions=[asdict(result) for result in results])


@handler("retrieval_on_file")
def retrieval_on_file(job: Job, pk: int, path: str) -> None:
    data = read_features(Path(path))
    result = evaluate_retrieval(
        data.images, data.texts, data.labels, data.names, data.train, progress=job.report
    )
    protocol = f"Precomputed features: {result.training_rows:,} training and {result.test_rows:,} test rows."
    Report.objects.filter(pk=pk).update(retrieval=asdict(result), protocol=protocol)


@handler("feedback")
def feedback(job: Job, pk: int, targets: int, noise: float, picks: int) -> None:
    collection = Collection.objects.get(reports=pk)
    publish(collection, job.report)  # after an upgrade, the index may hold only its first pictures
    generation, file = searchable(collection), Report.objects.get(pk=pk).storage / SEARCHER_FILE
    if file.exists():
        eyes = _searcher_vectors(collection, generation, file)
    elif generation.index.vectors is not None:
        eyes = np.asarray(generation.index.vectors)
    else:
        eyes = np.sqrt(generation.index.layouts_at(EVERY).T)
    result = simulate(generation.index, eyes, targets=targets, noise=noise, picks=picks, progress=job.report)
    Report.objects.filter(pk=pk).update(feedback=asdict(result) | {"optimistic": not file.exists()})


def _searcher_vectors(collection: Collection, generation: Generation, file: Path) -> Floats:
    written, vectors = read_searcher(file)
    paths = dict(collection.images.values_list("pk", "path"))
    wanted = [paths.get(pk, "") for pk in generation.index.ids.tolist()]
    matches = match_paths(written, wanted, shift_of(written, wanted, collection.root.name))
    rows = {found[0]: row for row, path in enumerate(written) if len(found := matches[path]) == 1}
    if lacking := [path for path in wanted if path not in rows]:
        raise UserError(
            f"The searcher's file has no vector for {len(lacking):,} pictures, such as {lacking[0]}."
        )
    return vectors[[rows[path] for path in wanted]]
