"""What ranking knows about a collection."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.ranking.calibration import Calibration
from lookalike.ranking.distances import STEPS, Steps, shortfall
from lookalike.ranking.query import Query


@dataclass(frozen=True)
class Cue:
    """One way to compare n images: by concepts (d_s) or by colour bands (d_v)."""

    descriptors: Floats  # (d, n)
    table: Steps | None = None  # (n, n)

    def mean_distance(self, picks: Integers, examples: Sequence[Floats]) -> Floats | None:
        """Mean F to every image (n,) from the images at rows `picks` and from outside `examples` (d,).

        None when there is neither, or when the cue has no bins, as in a collection without concepts.
        """
        if not (len(picks) or examples) or not len(self.descriptors):
            return None
        total = np.zeros(self.descriptors.shape[1], np.uint32)
        for row in picks:
            total += self.table[row] if self.table is not None else self._scan(self.descriptors[:, row])
        for example in examples:
            total += self._scan(example)
        return total / (STEPS * (len(picks) + len(examples)))

    def _scan(self, descriptor: Floats) -> Steps:
        return shortfall(descriptor[None], self.descriptors)[0]


@dataclass(frozen=True)
class Index:
    """The descriptors of Eq. 1 for images with ascending `ids` (n,)."""

    ids: Integers
    content: Cue
    colour: Cue
    # The QBSE and RIS databases (n, classes), as `qbse.directions`.
    posteriors: Floats | None = None
    regularised: Floats | None = None
    vectors: Floats | None = None  # (n, d) unit rows: embeddings, or square roots of Portmanteau histograms
    layouts: Floats | None = None  # (99, n): `colour.layout`, flattened
    calibration: Calibration | None = None  # `measure(vectors, layouts)`, which method `adaptive` needs

    def rows(self, ids: Iterable[int]) -> Integers:
        """Rows of those of `ids` that are in the index, in the order given."""
        wanted = np.fromiter(ids, np.int64)
        rows = np.searchsorted(self.ids, wanted).clip(max=len(self.ids) - 1)
        return rows[self.ids[rows] == wanted]

    def remaining(self, query: Query) -> Flags:
        """(n,): the images that pass the filters of `query` and have been neither shown nor marked."""
        remaining = np.ones(len(self.ids), bool) if query.allowed is None else np.array(query.allowed, bool)
        remaining[self.rows(query.seen())] = False
        return remaining

    def __contains__(self, image: int) -> bool:
        return len(self.rows([image])) == 1
