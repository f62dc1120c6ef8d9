"""Cutting plain arrays into segments, as the index holds them after many changes."""

import numpy as np

from lookalike.stacks import Bins, Order, Stack


class Cut:
    """Deals ascending `ids` out at random to segments of these live `sizes`, each with some `dead` rows.

    A dead row repeats an id that is live in another segment, and holds a different picture's values.
    """

    def __init__(self, ids, sizes, dead=0):
        random = np.random.default_rng(0)
        owners = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
        self._sources, members, deleted = [], [], []
        for segment in range(len(sizes)):
            gone = random.permutation(np.flatnonzero(owners != segment))[:dead]
            rows = np.union1d(np.flatnonzero(owners == segment), gone)
            members.append(ids[rows])
            deleted.append(np.searchsorted(rows, gone))
            rows[deleted[-1]] = random.integers(len(ids), size=len(gone))
            self._sources.append(rows)
        self.order = Order.of(members, deleted)

    def stack(self, values):
        return Stack(self.order, [values[rows] for rows in self._sources])

    def bins(self, values, laid_out=np.transpose):
        """`values` (n, d) go image by image."""
        return Bins(self.order, [np.ascontiguousarray(laid_out(values[rows])) for rows in self._sources])
