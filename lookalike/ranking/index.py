"""What ranking knows about a collection."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Flags, Floats, Integers
from lookalike.ranking.ann.estimates import PerImage
from lookalike.ranking.ann.screen import Screen, refined, rough_products
from lookalike.ranking.calibration import Calibration
from lookalike.ranking.distances import STEPS, Steps, shortfall
from lookalike.ranking.query import Query
from lookalike.regions.cells import CellScan
from lookalike.regions.codes import Regions, vectors_of
from lookalike.regions.lifts import Blend
from lookalike.rows import EVERY, Rows, blocks, numbered
from lookalike.stacks import Bins

SAMPLE = 128  # images whose regions stand for all


@dataclass(frozen=True)
class Cue:
    """One way to compare n images: by concepts (d_s) or by colour bands (d_v)."""

    descriptors: Floats | Bins  # (d, n)
    table: "Steps | PartialTable | None" = None  # (n, n)
    by_image: Matrix | None = None  # (n, d): the same descriptors, which `Bins` need

    def at(self, rows: Rows) -> Floats:
        """The descriptors (d, m) of the images at `rows`."""
        if self.by_image is None:
            return np.asarray(self.descriptors)[:, rows]
        return np.ascontiguousarray(self.by_image[rows].T)

    def mean_distance(self, picks: Integers, examples: Sequence[Floats], rows: Rows = EVERY) -> Floats | None:
        """Mean F to each of `rows` from the images at rows `picks` and from outside `examples` (d,).

        None when there is neither, or when the cue has no bins, as in a collection without concepts.
        """
        if not (len(picks) or examples) or not len(self.descriptors):
            return None
        descriptors = self.at(rows)
        total = np.zeros(descriptors.shape[1], np.uint32)
        if self.table is not None:
            for row in picks:
                total += self.table[row][rows]
        for wanted in (*(self.at(picks).T if self.table is None else ()), *examples):
            total += shortfall(wanted[None], descriptors)[0]
        return total / (STEPS * (len(picks) + len(examples)))


@dataclass(frozen=True, eq=False)
class PartialTable:
    """A `stored` table that has image i at `places[i]`. Images with -1 are newer, and are computed."""

    stored: Matrix
    places: Integers
    cue: Cue

    def __getitem__(self, row: int) -> Steps:
        wanted = self.cue.at(np.array([row])).T
        if self.places[row] < 0:
            return shortfall(wanted, self.cue.at(EVERY))[0]
        distances, newer = self.stored[self.places[row]][self.places], np.flatnonzero(self.places < 0)
        distances[newer] = shortfall(wanted, self.cue.at(newer))[0]
        return distances


@dataclass(frozen=True)
class Index:
    """The descriptors of Eq. 1 for images with ascending `ids` (n,)."""

    ids: Integers
    content: Cue
    colour: Cue
    # The QBSE and RIS databases (n, classes), as `qbse.directions`.
    posteriors: Matrix | None = None
    regularised: Matrix | None = None
    vectors: Matrix | None = None  # (n, d) unit rows: embeddings, or square roots of Portmanteau histograms
    layouts: Floats | None = None  # (99, n): `colour.layout`, flattened. A screen has its own
    calibration: Calibration | None = None  # `measure(vectors, layouts)`, which method `adaptive` needs
    screen: Screen | None = None  # with one, `rank` scores only the likeliest images exactly
    regions: Callable[[Integers], Regions] | None = None  # those of the images at some rows

    def rows(self, ids: Iterable[int]) -> Integers:
        """Rows of those of `ids` that are in the index, in the order given."""
        wanted = ids if isinstance(ids, np.ndarray) else np.fromiter(ids, np.int64)
        rows = np.searchsorted(self.ids, wanted).clip(max=len(self.ids) - 1)
        return rows[self.ids[rows] == wanted]

    def layouts_at(self, rows: Rows) -> Floats:
        """(99, m)."""
        if self.screen:
            return self.screen.layouts[rows].T
        if self.layouts is None:
            raise ValueError("The index lacks the layouts that this query needs.")
        return self.layouts[:, rows]

    def products(self, direction: Floats, blend: Blend | None = None) -> PerImage:
        """Each of `vectors` times `direction` (d,). With a screen, it is an estimate.

        A `blend` also gets each image's greatest product among its regions, or NaN if it has none.
        """
        screen, known, computed = (
            self.screen,
            self.calibration,
            partial(self.exact_products, direction, blend=blend),
        )
        if not (screen and known and screen.content_codes):
            return computed(EVERY).astype(np.float64)
        rough = rough_products(direction, screen.content_codes, known.content_mean, known.content_radii)
        if blend:
            rough = blend(rough, self._rough_regions(direction, screen.cells) if screen.cells else None)
        return refined(rough, computed)

    def exact_products(self, direction: Floats, rows: Rows, blend: Blend | None = None) -> Floats:
        if self.vectors is None:
            raise ValueError("The index lacks the vectors that this query needs.")
        # Unlike BLAS, this gives a row the same last bit wherever it stands among the others.
        whole = np.einsum("md,d->m", self.vectors[rows], direction)
        return blend(whole, self.best_regions(direction, rows)) if blend else whole

    @cached_property
    def means(self) -> Floats:
        """The mean region and the mean of `vectors` (2, d), from a sample. With no regions, that is 0."""
        if self.regions is None or self.vectors is None:
            raise ValueError("The index lacks the regions that this query needs.")
        wholes = self.vectors[self._sample]
        regions = vectors_of(self.regions(self._sample).codes, wholes.shape[1])
        return np.array([regions.sum(axis=0) / max(len(regions), 1), wholes.mean(axis=0)])

    @property
    def _sample(self) -> Integers:
        return np.linspace(0, len(self.ids) - 1, min(SAMPLE, len(self.ids)), dtype=int)

    def best_regions(self, direction: Floats, rows: Rows) -> Floats:
        numbers = numbered(rows, len(self.ids))
        best = np.full(len(numbers), np.nan, np.float32)
        if self.regions:
            for block in blocks(len(numbers), 1 << 14):
                best[block] = self.regions(numbers[block]).best(direction)[0]
        return best

    def _rough_regions(self, direction: Floats, cells: CellScan) -> Floats:
        """A cell's mean is nearer to nothing than its regions are, so the best of them falls short."""
        rough, rows = cells.best(direction), self._sample
        gaps = self.best_regions(direction, rows) - rough[rows]
        rough += np.nansum(gaps) / max(int(np.count_nonzero(~np.isnan(gaps))), 1)
        return rough

    def remaining(self, query: Query) -> Flags:
        """(n,): the images that pass the filters of `query` and have been neither shown nor marked."""
        remaining = np.ones(len(self.ids), bool) if query.allowed is None else np.array(query.allowed, bool)
        remaining[self.rows(query.seen())] = False
        return remaining

    def __contains__(self, image: int) -> bool:
        return len(self.rows([image])) == 1
