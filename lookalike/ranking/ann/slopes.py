"""Linear stand-ins for the terms of method `adaptive`, which one scan of the codes gives for every image."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.ranking.ann.codes import Codes
from lookalike.ranking.feedback.spaces import Space

PULL = 1.0  # how widely the pull towards the anchors varies over the collection, against the slope


@dataclass(frozen=True, eq=False)
class Slope:
    """A score that is an image's cosine to `direction` (d,), or its product if not `unit`."""

    space: Space
    direction: Floats
    unit: bool = True


def add_rough_scores(slopes: Iterable[Slope], anchors: Integers, totals: Floats, share: float) -> None:
    """Add about the sum of `slopes` to float32 `totals` (n,), reading `share` of each space's codes.

    A slope taken at the rows `anchors` holds only near them, so cosines are also pulled towards their mean.
    """
    sums: dict[tuple[Space, bool], Floats] = {}
    for slope in slopes:
        sums[slope.space, slope.unit] = sums.get((slope.space, slope.unit), 0) + slope.direction
    for (space, unit), direction in sums.items():
        if (codes := space.codes) is None:
            raise ValueError("The index lacks the codes that a rough score needs.")
        if unit and len(anchors):
            mean = space.directions(anchors).mean(axis=0)
            direction = direction + PULL * _spread(codes, direction) / max(_spread(codes, mean), 1e-9) * mean
        codes.add_products(direction, totals, share, None if unit else space.radii)


def _spread(codes: Codes, direction: Floats) -> float:
    return float(np.linalg.norm(codes.quantiser.axes @ direction.astype(np.float32)))
