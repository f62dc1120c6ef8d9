"""A number for each of many images: known roughly for all, and exactly for any few that are asked for."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import NDArray

from lookalike.arrays import Floats
from lookalike.rows import Rows


@dataclass(frozen=True, eq=False)
class Estimate:
    rough: Floats  # float32 (n,)
    exact: Callable[[Rows], Floats]

    def __getitem__(self, rows: Rows) -> Floats:
        return self.exact(rows)


PerImage = Floats | Estimate  # (n,)


def roughly(values: NDArray | Estimate) -> NDArray:
    return values.rough if isinstance(values, Estimate) else values


def derived(function: Callable[..., Floats], *arguments: NDArray | Estimate) -> PerImage:
    """`function`, which treats each image on its own, of `arguments` (n,). An estimate if any of them is."""
    whole = function(*map(roughly, arguments))
    if not any(isinstance(each, Estimate) for each in arguments):
        return whole
    return Estimate(whole, lambda rows: function(*(each[rows] for each in arguments)))
