"""How well a labeller does, concept by concept."""

from dataclasses import dataclass

from lookalike.arrays import Flags, Floats
from lookalike.evaluation.metrics import average_precision, top_hits


@dataclass(frozen=True)
class Marksheet:
    accuracy: float  # the share of images whose likeliest concept is one of their labels
    mean_precision: float
    accuracies: list[float]  # the same share, among each concept's images
    precisions: list[float]  # average precision of a search for each concept


def mark_labeller(probabilities: Floats, labels: Flags) -> Marksheet:
    """Score held-out `probabilities` (c, n) against `labels` (n, c), where every concept has an example."""
    right = top_hits(probabilities.T, labels)
    precisions = [average_precision(row, truth) for row, truth in zip(probabilities, labels.T, strict=True)]
    return Marksheet(
        accuracy=float(right.mean()),
        mean_precision=sum(precisions) / len(precisions),
        accuracies=[float(right[truth].mean()) for truth in labels.T],
        precisions=precisions,
    )
