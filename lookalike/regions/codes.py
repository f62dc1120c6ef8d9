"""A region as it is stored: four bytes of box, and then the sign of each dimension of its vector.

Bytes are better spent on more regions than on finer ones. Signs cost about 0.01 of mAP, and halving the
number of regions three times that.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Integers, frozen
from lookalike.halves import in_halves
from lookalike.imaging.cropping import Box
from lookalike.rows import blocks

Codes = NDArray[np.uint8]  # (r, width)

MOST_REGIONS = 36  # of a picture. The default model's then fill one page of SQLite's
BOX, TOP = 4, 255
PICTURES_AT_ONCE = 64  # whose signs are unpacked
_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * np.float32(2) - 1  # of each byte


def width_for(dimensions: int) -> int:
    return BOX + -(-dimensions // 8)


def encoded(boxes: Floats, vectors: Floats) -> Codes:
    """From `boxes` (r, 4) and `vectors` (r, d), whose lengths do not matter."""
    corners = np.hstack([np.floor(TOP * boxes[:, :2]), np.ceil(TOP * boxes[:, 2:])]).clip(0, TOP)
    return np.hstack([corners.astype(np.uint8), np.packbits(vectors > 0, axis=1)])


def box_of(code: NDArray[np.uint8]) -> Box:
    left, top, right, bottom = (round(int(corner) / TOP, 3) for corner in code[:BOX])
    return left, top, right, bottom


def vectors_of(codes: Codes, dimensions: int) -> Floats:
    """Float32 (r, d). Their products with any direction are on average those of the unit vectors."""
    signs = (_SIGNS * _step(dimensions)).take(codes[:, BOX:], axis=0)
    return signs.reshape(len(codes), 8 * signs.shape[1])[:, :dimensions]


def part_within(codes: Codes, box: Box, dimensions: int) -> Floats:
    """The vector (d,) of what one picture shows in `box`: its regions, by how well their boxes fit that."""
    corners, wanted = codes[:, :BOX] / TOP, np.array(box)
    shared = (np.minimum(corners[:, 2:], wanted[2:]) - np.maximum(corners[:, :2], wanted[:2])).clip(0).prod(1)
    areas = (corners[:, 2:] - corners[:, :2]).prod(axis=1) + (wanted[2:] - wanted[:2]).prod()
    weights = np.square(shared / (areas - shared))
    if not weights.any():  # the nearest then
        weights[np.abs(corners - wanted).sum(axis=1).argmin()] = 1
    return (weights / weights.sum()).astype(np.float32) @ vectors_of(codes, dimensions)


@dataclass(frozen=True, eq=False)
class Regions:
    """Those of k pictures. Picture i has the `codes` up to `ends[i]`, and may have none."""

    codes: Codes
    ends: Integers

    def best(self, direction: Floats) -> tuple[Floats, Integers]:
        """Each picture's greatest product (k,) with `direction` (d,), and its row of `codes`.

        Without regions, they are NaN and -1.
        """
        padded = np.pad(direction, (0, -len(direction) % 8)).astype(np.float32) * _step(len(direction))
        table, bounds = padded.reshape(-1, 8) @ _SIGNS.T, np.append(0, self.ends).astype(np.int64)
        products, rows = np.empty(len(self.ends), np.float32), np.empty(len(self.ends), np.int64)

        def fill(half: slice) -> None:
            _best(frozen(self.codes), bounds[half.start : half.stop + 1], table, products[half], rows[half])

        in_halves(fill, len(products), worth_it_from=500)
        return products, rows

    def best_of_each(self, directions: Floats) -> Floats:
        """The products (c, k) that `best` gives for each of `directions` (c, d)."""
        products = np.full((len(self.ends), len(directions)), np.nan, np.float32)
        firsts, across = np.append(0, self.ends[:-1]), np.ascontiguousarray(directions.T, np.float32)
        holders = np.flatnonzero(self.ends > firsts)
        for block in blocks(len(holders), PICTURES_AT_ONCE):
            starts, stops = firsts[own := holders[block]].tolist(), self.ends[own].tolist()
            each = vectors_of(self.codes[starts[0] : stops[-1]], len(across)) @ across
            for row, start, stop in zip(own, starts, stops, strict=True):
                each[start - starts[0] : stop - starts[0]].max(axis=0, out=products[row])
        return products.T


def _step(dimensions: int) -> np.float32:
    return np.float32(np.sqrt(np.pi / 2 / dimensions))


@numba.njit(cache=True, nogil=True)
def _best(codes: Codes, bounds: Integers, table: Floats, products: Floats, rows: Integers) -> None:
    """`table` (width, 256) holds what each value of each byte adds to a product."""
    size = len(table)
    for picture in range(len(products)):
        products[picture], rows[picture] = np.nan, -1
        for row in range(bounds[picture], bounds[picture + 1]):
            code = codes[row, BOX:]
            a = b = c = d = np.float32(0)  # four sums, so that no addition waits for the last
            for at in range(0, size - 3, 4):
                a += table[at, code[at]]
                b += table[at + 1, code[at + 1]]
                c += table[at + 2, code[at + 2]]
                d += table[at + 3, code[at + 3]]
            for at in range(size - size % 4, size):
                a += table[at, code[at]]
            product = a + b + c + d
            if rows[picture] < 0 or product > products[picture]:
                products[picture], rows[picture] = product, row
