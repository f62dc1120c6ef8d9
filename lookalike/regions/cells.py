"""Each region's nearest centre, so that two bytes of it estimate its product with any direction.

This is the first stage of PLAID (Santhanam et al. 2022). Things recur, so regions cluster far better than
whole pictures do.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, frozen
from lookalike.regions.codes import MOST_REGIONS, Codes, Regions, vectors_of
from lookalike.rows import EVERY, blocks
from lookalike.stacks import Order, Stack
from lookalike.visual_words.kmeans import learn_centres, nearest_centres

CELLS = 4096
FEWEST_EACH = 8  # regions of the sample, for each cell
AXES = 96  # principal components, in which the nearest centre is sought
AT_ONCE = 4096  # regions
NOWHERE = np.iinfo(np.uint16).max  # fills the row of a picture with few regions

Numbers = NDArray[np.uint16]  # (k, MOST_REGIONS)


@dataclass(frozen=True, eq=False)
class Cells:
    axes: Floats  # (d, AXES)
    centres: Floats  # (c, AXES)
    means: Floats  # (c, d): of the regions in each

    @classmethod
    def fitted(cls, sample: Codes, dimensions: int) -> "Cells":
        some = vectors_of(sample[:: 1 + len(sample) // (4 * AT_ONCE)], dimensions)
        axes = np.linalg.eigh(np.cov(some, rowvar=False, bias=True))[1][:, -AXES:].astype(
            np.float32, order="C"
        )
        points = np.vstack([vectors_of(sample[block], dimensions) @ axes for block in blocks(len(sample))])
        centres = learn_centres(points, min(CELLS, 1 + len(sample) // FEWEST_EACH))
        used, homes = np.unique(nearest_centres(points, centres), return_inverse=True)
        members = np.split(np.argsort(homes, kind="stable"), np.cumsum(np.bincount(homes))[:-1])
        means = [vectors_of(sample[rows], dimensions).mean(axis=0) for rows in members]
        return cls(axes, centres[used], np.array(means))

    def numbers(self, regions: Regions) -> Numbers:
        numbers = np.full((len(regions.ends), MOST_REGIONS), NOWHERE, np.uint16)
        if len(codes := regions.codes):
            points = [vectors_of(codes[block], len(self.axes)) @ self.axes for block in blocks(len(codes))]
            is_filled = np.arange(MOST_REGIONS) < np.diff(regions.ends, prepend=0)[:, None]
            numbers[is_filled] = nearest_centres(np.vstack(points), self.centres)
        return numbers


@dataclass(frozen=True, eq=False)
class CellScan:
    cells: Cells
    order: Order
    parts: Sequence[Numbers]  # of each segment

    def best(self, direction: Floats) -> Floats:
        """Float32 (n,): the greatest product of each picture's cells with `direction` (d,), or NaN."""
        products = self.cells.means @ direction.astype(np.float32)
        # As bytes, the products of all cells stay in the processor's first cache.
        least, step = products.min(), max(np.ptp(products) / 254, np.float32(1e-12))
        levels = np.zeros(NOWHERE + 1, np.uint8)
        levels[: len(products)] = 1 + np.rint((products - least) / step)
        best = self.order.scan(lambda part, own: _scan(frozen(self.parts[part]), levels, own), np.uint8)
        values = np.append(np.nan, least + step * np.arange(255)).astype(np.float32)
        return values.take(Stack(self.order, np.split(best, self.order.starts[1:-1]))[EVERY])


@numba.njit(cache=True, nogil=True)
def _scan(numbers: Numbers, levels: NDArray[np.uint8], best: NDArray[np.uint8]) -> None:
    for picture in range(len(best)):
        highest = np.uint8(0)
        for at in range(MOST_REGIONS):
            highest = max(highest, levels[numbers[picture, at]])
        best[picture] = highest
