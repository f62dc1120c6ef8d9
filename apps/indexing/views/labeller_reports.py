"""What the labellers have learned, arranged for pages."""

from collections import Counter
from dataclasses import dataclass

from apps.indexing.derive.portmanteau.cluster_sheets import sheets_folder
from apps.indexing.derive.portmanteau.training import trained_portmanteau
from apps.indexing.generations import Generation
from apps.library.models import Collection


@dataclass(frozen=True)
class ComparisonRow:
    concept: str
    examples: int
    figures: list[tuple[float, float]]  # each labeller's accuracy and average precision


@dataclass(frozen=True)
class Comparison:
    labellers: list[tuple[str, bool]]  # a title, and whether search uses it
    overall: list[tuple[float, float]]
    rows: list[ComparisonRow]


@dataclass(frozen=True)
class Gallery:
    key: str
    alpha: float
    concepts: list[tuple[str, int]]  # with how many clusters speak for each
    chosen: str
    clusters: list[tuple[int, str]]


def compare_labellers(generation: Generation | None) -> Comparison | None:
    if generation is None or not (labelling := generation.labelling).marksheets:
        return None
    sheets = labelling.marksheets.values()
    return Comparison(
        labellers=[
            (Collection.Labeller(name).label, name == labelling.labeller) for name in labelling.marksheets
        ],
        overall=[(sheet.accuracy, sheet.mean_precision) for sheet in sheets],
        rows=[
            ComparisonRow(
                concept,
                labelling.examples[at],
                [(each.accuracies[at], each.precisions[at]) for each in sheets],
            )
            for at, concept in enumerate(labelling.labels.names)
        ],
    )


def gallery_of(collection: Collection, chosen: str) -> Gallery | None:
    """The clusters that have sample patches: all of them, or those that speak for the `chosen` concept."""
    if (trained := trained_portmanteau(collection)) is None:
        return None
    folder = sheets_folder(collection, trained.lesson)
    numbers = sorted(int(sheet.stem) for sheet in folder.glob("*.jpg"))
    clusters = [
        (number, trained.concepts[trained.portmanteau.cluster_concepts[number]]) for number in numbers
    ]
    concepts = sorted(Counter(concept for _, concept in clusters).items())
    shown = [cluster for cluster in clusters if chosen in ("", cluster[1])]
    return Gallery(
        folder.name,
        float(trained.portmanteau.alpha),
        concepts,
        chosen,
        sorted(shown, key=lambda each: each[1]),
    )
