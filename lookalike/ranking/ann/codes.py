"""Unit vectors at four bits a dimension, for estimating every image's cosine to a direction.

The dimensions are principal components, and each is stored as one run over all images. So a scan reads only
those that matter to its direction.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from lookalike.arrays import Floats, Integers, frozen
from lookalike.halves import in_halves
from lookalike.ranking.calibration import SAMPLE, Points, growth_step, sampled, settled
from lookalike.rows import BLOCK, blocks

TOP = 15  # the greatest code
STEP = 0.4  # between codes, in standard deviations
GROUP = 4  # dimensions that the scan adds at once
FEWEST = 32  # dimensions that a scan reads
TILE = 1 << 19  # long runs keep memory streaming, and their sums still fit the processor's cache


@dataclass(frozen=True, eq=False)
class Codes:
    axes: Floats  # (d, d): each row is a component, as long as one step of its code
    centre: Floats  # (d,)
    # (d, h), with room to grow: the first h images in the low bits, and the rest in the high.
    nibbles: NDArray[np.uint8]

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
        lengths = frozen(np.empty(0, np.float32) if radii is None else radii)
        terms = (frozen(self.nibbles), np.pad(used, padding), whole, start, unit, shift, lengths, totals)
        in_halves(
            lambda part: _scan(part.start, part.stop, *terms), self.nibbles.shape[1], worth_it_from=TILE // 8
        )


def encode(directions: Points, images: int, earlier: Codes | None = None, kept: int = 0) -> Codes:
    """The codes of `images` images, whose unit vectors (m, d) `directions` gives.

    `earlier` codes are brought up to date in place. They must share the sample and the first `kept` images.
    """
    codes = earlier or _blank(directions, images)
    to_codes = codes.axes / np.square(codes.axes).sum(axis=1, keepdims=True)
    half = codes.nibbles.shape[1]
    codes.nibbles[:, images - half :] &= TOP
    for first, stop, shift in ((0, half, 0), (half, images, 4)):
        done = max(kept - first, 0) // BLOCK * BLOCK if earlier else 0
        for block in blocks(stop - first, start=done):
            places = to_codes @ (directions(slice(first + block.start, first + block.stop)) - codes.centre).T
            places += TOP / 2
            levels = np.rint(places, out=places).clip(0, TOP, out=places).astype(np.uint8)
            codes.nibbles[:, block] = codes.nibbles[:, block] & (0xF0 >> shift) | levels << shift
    return codes


def _blank(directions: Points, images: int) -> Codes:
    sample = directions(sampled(images, 2 * SAMPLE))
    variances, components = np.linalg.eigh(np.cov(sample, rowvar=False, bias=True))
    axes = (components * STEP * np.sqrt(np.maximum(variances, 1e-12))).T.astype(np.float32, order="C")
    half = (settled(images) + growth_step(images)) // 2
    return Codes(axes, sample.mean(axis=0).astype(np.float32), np.zeros((len(axes), half), np.uint8))


def _narrow_sum(context: Any, total: Any, weight: Any, code: Any) -> tuple[Any, Callable[..., Any]]:
    """total + weight * code in 16 bits. Numba's own arithmetic widens to 64, which quarters the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.add(values[0], builder.mul(values[1], values[2]))

    return numba.int16(numba.int16, numba.int16, numba.int16), emit


_add_product: Any = intrinsic(_narrow_sum)


@numba.njit(cache=True, nogil=True)
def _scan(
    left: int,
    right: int,
    nibbles: NDArray[np.uint8],
    used: Integers,
    weights: NDArray[np.int16],
    start: int,
    unit: float,
    shift: float,
    radii: Floats,
    totals: Floats,
) -> None:
    """Over the columns from `left` to `right`. Sums may wrap on the way. Empty `radii` stand for ones."""
    width = min(TILE, right - left)
    lows, highs = np.empty(width, np.int16), np.empty(width, np.int16)
    scale, offset = np.float32(unit), np.float32(shift)
    for first in range(left, right, TILE):
        last = min(first + TILE, right)
        lows[:], highs[:] = start, start
        for k in range(0, len(used), GROUP):
            a, b = nibbles[used[k], first:last], nibbles[used[k + 1], first:last]
            c, d = nibbles[used[k + 2], first:last], nibbles[used[k + 3], first:last]
            p, q, r, s = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
            for i in range(len(a)):
                low, high = lows[i], highs[i]
                for weight, byte in ((p, a[i]), (q, b[i]), (r, c[i]), (s, d[i])):
                    low = _add_product(low, weight, np.int16(byte & 15))
                    high = _add_product(high, weight, np.int16(byte >> 4))
                lows[i], highs[i] = low, high
        for sums, begin in ((lows, first), (highs, nibbles.shape[1] + first)):
            tile, lengths = totals[begin : begin + last - first], radii[begin : begin + last - first]
            if len(radii):
                for i in range(len(tile)):
                    tile[i] += (scale * np.float32(sums[i]) + offset) * lengths[i]
            else:
                for i in range(len(tile)):
                    tile[i] += scale * np.float32(sums[i]) + offset
