"""All that a page needs to show a retrieval evaluation. `dataclasses.asdict` turns it into valid JSON.

A row is an index into the evaluated features, and a class is an index into `RetrievalReport.names`.
"""

from dataclasses import dataclass
from enum import StrEnum

from lookalike.semantics.ris.learning import Validation

RECALLS = tuple(step / 20 for step in range(21))


class Method(StrEnum):
    """Only SERVED puts the database's own labels in its vectors, as searches do."""

    RANDOM = "Random"
    QBSE = "QBSE"
    TTI = "TTI"
    TEXT = "Text only"
    EQUATION_9 = "RIS by Eq. 9"
    RIS = "RIS"
    SERVED = "RIS with given labels"


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% bootstrap interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class MethodResult:
    """mAP, each class's AP (None if it has no query), and the mean interpolated precision at each recall."""

    method: str
    per_query: Estimate
    per_class: Estimate
    class_precisions: list[float | None]
    curve: list[float]


@dataclass(frozen=True)
class Hit:
    row: int
    relevant: bool


@dataclass(frozen=True)
class Example:
    """Fig. 4: one query's best `hits` under each method."""

    row: int
    classes: list[int]
    hits: dict[str, list[Hit]]


@dataclass(frozen=True)
class DatabaseResult:
    name: str
    description: str
    size: int
    queries: int
    methods: list[MethodResult]
    examples: list[Example]


@dataclass(frozen=True)
class SimplexPoint:
    """Figs. 1 and 2: a training image's out-of-fold posteriors over all classes, to three digits.

    To draw three classes, keep the points that have one of them and scale those three entries to sum to 1.
    """

    row: int
    classes: list[int]
    image: list[float]
    text: list[float] | None
    regularised: list[float] | None


@dataclass(frozen=True)
class RetrievalReport:
    """Accuracies are on the test rows, and `validation` on the training rows. `skipped` gives reasons."""

    names: list[str]
    training_rows: int
    test_rows: int
    image_accuracy: float
    text_accuracy: float | None
    validation: Validation
    recalls: list[float]
    databases: list[DatabaseResult]
    skipped: dict[str, str]
    simplex: list[SimplexPoint]
