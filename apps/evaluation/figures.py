"""The figures of Costa Pereira and Vasconcelos, as coordinates for SVG templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import TypeAdapter

from apps.evaluation.models import Report
from apps.library.models import Image
from apps.search.query.finding import images_in_order
from lookalike.evaluation.report import DatabaseResult, Method, RetrievalReport

PLOT_WIDTH, PLOT_HEIGHT = 400, 240
CORNERS = ((100, 0), (0, 173), (200, 173))

Bar = tuple[str, int, float]  # method, colour and average precision
Dot = tuple[float, float, int]  # x, y and which of the three classes


@dataclass(frozen=True)
class Line:
    name: str
    colour: int
    points: str


@dataclass(frozen=True)
class Triangle:
    title: str
    dots: list[Dot]


def line(name: str, colour: int, xs: Sequence[float], ys: Sequence[float]) -> Line:
    """`xs` and `ys` run from 0 to 1."""
    points = (f"{PLOT_WIDTH * x:.1f},{PLOT_HEIGHT * (1 - y):.1f}" for x, y in zip(xs, ys, strict=True))
    return Line(name, colour, " ".join(points))


def found_rates(report: Report) -> list[Line]:
    """The share of targets that each system has found, by round."""
    rounds = report.feedback.get("rounds", 0)
    along = [number / rounds for number in range(rounds + 1)] if rounds else []
    return [
        line(each["system"], at, along, [0, *each["found"]])
        for at, each in enumerate(report.feedback.get("curves", []))
    ]


def _colour(method: str) -> int:
    return list(Method).index(Method(method))


@dataclass(frozen=True)
class DatabaseFigures:
    result: DatabaseResult
    curves: list[Line]
    bars: list[tuple[str, list[Bar]]]  # for each class that has a query


@dataclass(frozen=True)
class RetrievalFigures:
    report: Report
    wished_classes: Sequence[str]
    wished_query: str

    @cached_property
    def result(self) -> RetrievalReport:
        return TypeAdapter(RetrievalReport).validate_python(self.report.retrieval)

    @property
    def databases(self) -> list[DatabaseFigures]:
        """Fig. 3."""
        return [DatabaseFigures(each, self._curves(each), self._bars(each)) for each in self.result.databases]

    @cached_property
    def classes(self) -> list[str]:
        """Three different classes: those wished for, made up with the first."""
        names = self.result.names
        return list(dict.fromkeys([*(name for name in self.wished_classes if name in names), *names]))[:3]

    @property
    def triangles(self) -> list[Triangle]:
        """Figs. 1 and 2."""
        if len(self.classes) < len(CORNERS):
            return []
        columns = [self.result.names.index(name) for name in self.classes]
        titles = {"image": "Images", "text": "Texts", "regularised": "Images, regularised"}
        return [
            Triangle(title, dots) for kind, title in titles.items() if (dots := self._dots(kind, columns))
        ]

    @cached_property
    def queries(self) -> list[Image]:
        return self._images([example.row for example in self.result.databases[0].examples])

    @cached_property
    def query(self) -> Image | None:
        return next(
            (image for image in self.queries if str(image.pk) == self.wished_query),
            next(iter(self.queries), None),
        )

    @property
    def answers(self) -> dict[str, list[tuple[Image, bool]]]:
        """Fig. 4: the chosen query's best results under each method, and whether each is relevant."""
        examples = self.result.databases[0].examples
        example = next(
            each for each in examples if self.query and self.report.images[each.row] == self.query.pk
        )
        answers = {}
        for method, hits in example.hits.items():
            relevant = {self.report.images[hit.row]: hit.relevant for hit in hits}
            answers[method] = [
                (image, relevant[image.pk]) for image in self._images([hit.row for hit in hits])
            ]
        return answers

    def _curves(self, database: DatabaseResult) -> list[Line]:
        recalls = self.result.recalls
        return [line(each.method, _colour(each.method), recalls, each.curve) for each in database.methods]

    def _bars(self, database: DatabaseResult) -> list[tuple[str, list[Bar]]]:
        bars: dict[str, list[Bar]] = {}
        for each in database.methods:
            for name, precision in zip(self.result.names, each.class_precisions, strict=True):
                if precision is not None:
                    bars.setdefault(name, []).append((each.method, _colour(each.method), precision))
        return list(bars.items())

    def _dots(self, kind: str, columns: list[int]) -> list[Dot]:
        dots = []
        for point in self.result.simplex:
            owners = [corner for corner, column in enumerate(columns) if column in point.classes]
            if owners and (posteriors := getattr(point, kind)):
                shares = [posteriors[column] + 1e-12 for column in columns]
                x, y = np.average(CORNERS, axis=0, weights=shares).round(1).tolist()
                dots.append((x, y, owners[0]))
        return dots

    def _images(self, rows: list[int]) -> list[Image]:
        collection = self.report.collection
        return images_in_order(collection, [self.report.images[row] for row in rows]) if collection else []
