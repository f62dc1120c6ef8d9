"""What a large collection keeps so that a cheap first pass can choose the images worth scoring exactly."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Floats
from lookalike.ranking.ann.codes import Codes
from lookalike.ranking.ann.estimates import Estimate
from lookalike.ranking.ann.top_k import leading
from lookalike.regions.cells import CellScan
from lookalike.rows import Rows, numbered
from lookalike.stacks import Bins

SCREENED_FROM = 10_000  # images
FEWEST_CANDIDATES = 1024
TEXT_SHARE = 0.2  # of the dimensions, that a text's scan reads


@dataclass(frozen=True, eq=False)
class Screen:
    """Compressed columns to scan, and the layouts, stored image by image."""

    content_codes: Codes | None  # of the directions in the content space
    colour_codes: Codes  # of those in the colour space
    concept_levels: Bins
    band_levels: Bins
    name_levels: Bins  # `sketch.region_names`
    layouts: Matrix  # (n, 99)
    cells: CellScan | None = None


def candidates_among(images: int) -> int:
    """How many of `images` images are scored exactly."""
    return max(FEWEST_CANDIDATES, 2 * math.isqrt(images))


def rough_products(direction: Floats, codes: Codes, mean: Floats, radii: Floats) -> Floats:
    """Float32 (n,): about each vector times `direction` (d,).

    `codes` are those of the directions from `mean` (d,) to the vectors, which lie `radii` (n,) away.
    """
    rough = np.full(len(radii), mean @ direction, np.float32)
    codes.add_products(direction, rough, TEXT_SHARE, radii)
    return rough


def refined(rough: Floats, computed: Callable[[Rows], Floats]) -> Estimate:
    """An estimate whose greatest `rough` values (n,) are made exact, in place."""
    leaders = leading(rough, candidates_among(len(rough)))
    rough[leaders] = computed(leaders)

    def exact(rows: Rows) -> Floats:
        numbers = numbered(rows, len(rough))
        values, unknown = rough[numbers], ~np.isin(numbers, leaders, kind="sort")
        values[unknown] = computed(numbers[unknown])
        return values.astype(np.float64)

    return Estimate(rough, exact)
