"""Unit vectors at four bits a dimension, for estimating every image's cosine to a direction.

The dimensions are principal components, and each is stored as one run over a segment. So a scan reads only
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
from lookalike.stacks import Bins

TOP = 15  # the greatest code
STEP = 0.4  # between codes, in standard deviations
GROUP = 4  # dimensions that the scan adds at once
FEWEST = 32  # dimensions that a scan reads

Nibbles = NDArray[np.uint8]  # (d, h) for k images: the first h in the low bits, and the rest in the high


@dataclass(frozen=True, eq=False)
class Quantiser:
    axes: Floats  # (d, d): each row is a component, as long as one step of its code
    centre: Floats  # (d,)

    @classmethod
    def fitted(cls, sample: Floats) -> "Quantiser":
        variances, components = np.linalg.eigh(np.cov(sample, rowvar=False, bias=True))
        axes = (components * STEP * np.sqrt(np.maximum(variances, 1e-12))).T.astype(np.float32, order="C")
        return cls(axes, sample.mean(axis=0).astype(np.float32))

    def encode(self, directions: Floats) -> NDArray[np.uint8]:
        """The codes (k, d) of unit `directions` (k, d)."""
        places = (directions - self.centre) @ (self.axes.T / np.square(self.axes).sum(axis=1)) + TOP / 2
        return np.rint(places, out=places).clip(0, TOP, out=places).astype(np.uint8)


def packed(codes: NDArray[np.uint8]) -> Nibbles:
    half = (len(codes) + 1) // 2
    nibbles = codes[:half].copy()
    nibbles[: len(codes) - half] |= codes[half:] << 4
    return np.ascontiguousarray(nibbles.T)


@dataclass(frozen=True, eq=False)
class Codes:
    quantiser: Quantiser
    nibbles: Bins

    def add_products(
        self, direction: Floats, totals: Floats, share: float, radii: Floats | None = None
    ) -> None:
        """Add to float32 `totals` (n,) about each image's product with `direction` (d,).

        The scan reads `share` of the dimensions. With `radii` (n,), the vectors have those lengths.
        """
        weights, order = self.quantiser.axes @ direction.astype(np.float32), self.nibbles.order
        used = np.argsort(-np.abs(weights), kind="stable")[: max(round(share * len(weights)), FEWEST)]
        # Whole weights this small cannot overflow a 16-bit sum of codes about their middle.
        unit = float(np.abs(weights[used]).sum()) / (np.iinfo(np.int16).max / (TOP / 2) - len(used))
        if unit == 0:
            return
        padding = (0, -len(used) % GROUP)
        whole = np.pad(np.rint(weights[used] / unit), padding).astype(np.int16)
        terms = np.pad(used, padding), whole, -round(TOP / 2 * int(whole.sum()))
        sums = order.scan(lambda part, sums: _scan(frozen(self.nibbles.parts[part]), *terms, sums), np.int16)
        lengths = frozen(np.empty(0, np.float32) if radii is None else radii)
        _add(sums, order.places, unit, float(self.quantiser.centre @ direction), lengths, totals)


def _narrow_sum(context: Any, total: Any, weight: Any, code: Any) -> tuple[Any, Callable[..., Any]]:
    """total + weight * code in 16 bits. Numba's own arithmetic widens to 64, which quarters the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.add(values[0], builder.mul(values[1], values[2]))

    return numba.int16(numba.int16, numba.int16, numba.int16), emit


_add_product: Any = intrinsic(_narrow_sum)


@numba.njit(cache=True, nogil=True)
def _scan(
    nibbles: Nibbles, used: Integers, weights: NDArray[np.int16], start: int, sums: NDArray[np.int16]
) -> None:
    """Sums may wrap on the way."""
    half = nibbles.shape[1]
    lows, highs = np.full(half, start, np.int16), np.full(half, start, np.int16)
    for k in range(0, len(used), GROUP):
        a, b, c, d = nibbles[used[k]], nibbles[used[k + 1]], nibbles[used[k + 2]], nibbles[used[k + 3]]
        p, q, r, s = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for i in range(half):
            low, high = lows[i], highs[i]
            for weight, byte in ((p, a[i]), (q, b[i]), (r, c[i]), (s, d[i])):
                low = _add_product(low, weight, np.int16(byte & 15))
                high = _add_product(high, weight, np.int16(byte >> 4))
            lows[i], highs[i] = low, high
    for part, values in ((sums[:half], lows), (sums[half:], highs)):
        for i in range(len(part)):
            part[i] = values[i]


@numba.njit(cache=True, nogil=True)
def _add(
    sums: NDArray[np.int16], places: Integers, unit: float, shift: float, radii: Floats, totals: Floats
) -> None:
    """Empty `radii` stand for ones."""
    scale, offset = np.float32(unit), np.float32(shift)
    for i in range(len(totals)):
        product = scale * np.float32(sums[np.uint32(places[i])]) + offset
        totals[i] += product * radii[i] if len(radii) else product
