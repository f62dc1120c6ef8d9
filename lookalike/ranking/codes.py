"""Unit vectors at four bits a dimension, for estimating every image's cosine to a direction.

The dimensions are principal components, and each is stored as one run over all images. So a scan reads only
those that matter to its direction.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Integers, frozen
from lookalike.ranking.calibration import SAMPLE, Points
from lookalike.ranking.rows import blocks

TOP = 15  # the greatest code
STEP = 0.4  # between codes, in standard deviations
GROUP = 4  # dimensions that the scan adds at once
FEWEST = 32  # dimensions that a scan reads
TILE = 4096  # bytes of each run whose sums stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Codes:
    axes: Floats  # (d, d): each row is a component, as long as one step of its code
    centre: Floats  # (d,)
    nibbles: NDArray[np.uint8]  # (d, ceil(n / 2)): even images in the low half of a byte, odd in the high

    def add_products(
        self, direction: Floats, totals: Floats, share: float, radii: Floats | None = None
    ) -> None:
        """Add to float32 `totals` (n,) about each image's product with `direction` (d,).

        The scan reads `share` of the dimensions. With `radii` (n,), the vectors have those lengths.
        """
        weights = self.axes @ direction.astype(np.float32)
        used = np.argsort(-np.abs(weights), kind="stable")[: max(round(share * len(weights)), FEWEST)]
        # Whole weights this small cannot overflow a 16-bit sum of codes about their middle.
        unit = float(np.abs(weights[used]).sum()) / (np.iinfo(np.int16).max / (TOP / 2) - len(used))
        if unit == 0:
            return
        padding = (0, -len(used) % GROUP)
        whole = np.pad(np.rint(weights[used] / unit), padding).astype(np.int16)
        start = -round(TOP / 2 * int(whole.sum()))
        shift = float(self.centre @ direction)
        cosines = totals if radii is None else np.zeros_like(totals)
        _scan(frozen(self.nibbles), np.pad(used, padding), whole, start, unit, shift, cosines)
        if radii is not None:
            totals += np.multiply(cosines, radii, out=cosines)


def encode(directions: Points, images: int) -> Codes:
    """The codes of `images` images, whose unit vectors (m, d) `directions` gives."""
    sample = directions(np.sort(np.random.default_rng(0).choice(images, min(images, 2 * SAMPLE), False)))
    centre = sample.mean(axis=0)
    variances, components = np.linalg.eigh(np.cov(sample, rowvar=False, bias=True))
    steps = STEP * np.sqrt(np.maximum(variances, 1e-12))
    to_codes = (components / steps).T.astype(np.float32)
    nibbles = np.empty((len(centre), (images + 1) // 2), np.uint8)
    for block in blocks(images):
        codes = np.rint(to_codes @ (directions(block) - centre).T + TOP / 2).clip(0, TOP).astype(np.uint8)
        packed = nibbles[:, block.start // 2 : block.stop // 2]
        packed[:] = codes[:, ::2]
        packed[:, : codes.shape[1] // 2] |= codes[:, 1::2] << 4
    return Codes((components * steps).T.astype(np.float32), centre.astype(np.float32), nibbles)


@numba.njit(cache=True, nogil=True)
def _scan(
    nibbles: NDArray[np.uint8],
    used: Integers,
    weights: NDArray[np.int16],
    start: int,
    unit: float,
    shift: float,
    totals: Floats,
) -> None:
    """The sums are 16 bits wide, which doubles the lanes of each instruction. They may wrap on the way."""
    evens, odds = np.empty(TILE, np.int16), np.empty(TILE, np.int16)
    scale, offset = np.float32(unit), np.float32(shift)
    for first in range(0, nibbles.shape[1], TILE):
        last = min(first + TILE, nibbles.shape[1])
        evens[:], odds[:] = start, start
        for k in range(0, len(used), GROUP):
            a, b = nibbles[used[k], first:last], nibbles[used[k + 1], first:last]
            c, d = nibbles[used[k + 2], first:last], nibbles[used[k + 3], first:last]
            p, q, r, s = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
            for i in range(len(a)):
                w, x, y, z = np.int16(a[i]), np.int16(b[i]), np.int16(c[i]), np.int16(d[i])
                evens[i] += p * (w & 15) + q * (x & 15) + r * (y & 15) + s * (z & 15)
                odds[i] += p * (w >> 4) + q * (x >> 4) + r * (y >> 4) + s * (z >> 4)
        tile = totals[2 * first : 2 * last]
        for i in range(len(tile) // 2):
            tile[2 * i] += scale * np.float32(evens[i]) + offset
            tile[2 * i + 1] += scale * np.float32(odds[i]) + offset
        if len(tile) % 2:
            tile[-1] += scale * np.float32(evens[len(tile) // 2]) + offset
