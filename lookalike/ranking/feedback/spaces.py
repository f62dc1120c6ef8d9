"""The two spaces in which method `adaptive` compares pictures: content, and colour with layout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.halves import in_halves
from lookalike.ranking.ann.codes import Codes
from lookalike.ranking.calibration import Points, radii
from lookalike.ranking.index import Index
from lookalike.ranking.query import FOR_COLOUR, FOR_CONTENT, Example, Mark
from lookalike.rows import Rows


@dataclass(frozen=True, eq=False)
class Space:
    """Pictures as points around the collection's mean, which removes what they all have in common."""

    points: Points
    point_of: Callable[[Example], Floats | None]
    likes: tuple[Mark, ...]  # the marks that ask for more of the same in this space
    mean: Floats
    radii: Floats
    precision: Floats
    codes: Codes | None = None

    def centred(self, rows: Integers, examples: Sequence[Example] = ()) -> Floats:
        """(k, d): the images at `rows`, then those of `examples` that have a point in this space."""
        outside = [point for point in map(self.point_of, examples) if point is not None]
        return np.vstack([self.points(rows), *outside], dtype=np.float32) - self.mean

    def directions(self, rows: Integers, examples: Sequence[Example] = ()) -> Floats:
        """`centred`, as unit vectors."""
        centred = self.centred(rows, examples)
        return centred / radii(centred)[:, None]

    def products(self, directions: Floats, rows: Rows) -> Floats:
        """(k, m): the dot products of `directions` (k, d) with the centred images at `rows`."""
        points = self.points(rows)
        products = np.empty((len(points), len(directions)), np.result_type(points, directions))
        in_halves(
            lambda part: np.matmul(points[part], directions.T, out=products[part]),
            len(points),
            worth_it_from=1500,
        )
        return np.subtract(products.T, (directions @ self.mean)[:, None], order="C")

    def cosines(self, directions: Floats, rows: Rows) -> Floats:
        """`products` with the images' unit vectors."""
        return self.products(directions, rows) / self.radii[rows]


def content_space(index: Index) -> Space | None:
    if index.vectors is None or (known := index.calibration) is None:
        return None
    statistics = known.content_mean, known.content_radii, known.content_precision
    points, codes = (
        _remembering(index.vectors.__getitem__),
        index.screen.content_codes if index.screen else None,
    )
    return Space(points, lambda example: example.vector, FOR_CONTENT, *statistics, codes)


def colour_space(index: Index) -> Space:
    if (known := index.calibration) is None:
        raise ValueError("The index lacks the calibration that method adaptive needs.")
    statistics = known.colour_mean, known.colour_radii, known.colour_precision
    points = _remembering(lambda rows: np.sqrt(index.layouts_at(rows).T))
    codes = index.screen.colour_codes if index.screen else None
    return Space(points, _rooted_layout, FOR_COLOUR, *statistics, codes)


def _remembering(points: Points) -> Points:
    """Every term of a query asks for the same rows in turn, and they are read from the file once."""
    latest: tuple[Rows, Floats] | None = None

    def remembered(rows: Rows) -> Floats:
        nonlocal latest
        if latest is None or latest[0] is not rows:
            latest = rows, points(rows)
        return latest[1]

    return remembered


def _rooted_layout(example: Example) -> Floats | None:
    return None if example.layout is None else np.sqrt(example.layout).ravel()
