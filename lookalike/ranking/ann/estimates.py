"""A number for each of many images: known roughly for all, and exactly for any few that are asked for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats
from lookalike.rows import Rows

MOST_SETTLED = 16_384  # images whose exact values are read to decide on which side of a bar they lie


@dataclass(frozen=True, eq=False)
class Estimate:
    rough: Floats  # float32 (n,)
    exact: Callable[[Rows], Floats]

    def __getitem__(self, rows: Rows) -> Floats:
        return self.exact(rows)


PerImage = Floats | Estimate  # (n,)


def roughly(values: NDArray | Estimate) -> NDArray:
    return values.rough if isinstance(values, Estimate) else values


def settled_near(values: PerImage, bar: float) -> Floats:
    """`roughly(values)`, but exact for the images whose estimates are nearest to `bar`."""
    if not isinstance(values, Estimate):
        return values
    settled, count = values.rough.copy(), min(MOST_SETTLED, len(values.rough))
    rows = np.sort(np.argpartition(np.abs(settled - bar), count - 1)[:count])
    settled[rows] = values[rows]
    return settled


def derived(function: Callable[..., Floats], *arguments: NDArray | Estimate) -> PerImage:
    """`function`, which treats each image on its own, of `arguments` (n,). An estimate if any of them is."""
    whole = function(*map(roughly, arguments))
    if not any(isinstance(each, Estimate) for each in arguments):
        return whole
    return Estimate(whole, lambda rows: function(*(each[rows] for each in arguments)))
