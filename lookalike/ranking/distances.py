"""The distance F of van de Weijer, Khan and Masana, Eq. 3."""

import numba
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, frozen

Steps = NDArray[np.uint16]

# F lies in [0, 1] and is always rounded to 16 bits, so a stored distance equals a computed one exactly.
STEPS = 65535

# This many images' descriptors stay in the processor's cache while every query passes over them.
BLOCK = 512


def shortfall(queries: Floats, descriptors: Floats) -> Steps:
    """Share of each row of `queries` (m, d) that each column of `descriptors` (d, n) lacks: Eq. 3.

    Asymmetric on purpose, so objects that the query does not ask for cost nothing. A query of zeros lacks
    nothing. Returns (m, n), in units of 1 / STEPS.
    """
    if queries.shape[1] != descriptors.shape[0]:
        raise ValueError(f"Queries have {queries.shape[1]} bins and descriptors {descriptors.shape[0]}.")
    distances = np.empty((len(queries), descriptors.shape[1]), np.uint16)
    _fill(frozen(np.asarray(queries, np.float32)), frozen(np.asarray(descriptors, np.float32)), distances)
    return distances


@numba.njit(cache=True, nogil=True)
def _fill(queries: Floats, descriptors: Floats, distances: Steps) -> None:
    bins, images = descriptors.shape
    buffer = np.empty(BLOCK, np.float32)
    for start in range(0, images, BLOCK):
        stop = min(start + BLOCK, images)
        lacking = buffer[: stop - start]
        for row in range(len(queries)):
            lacking[:] = 0
            mass = 0.0
            for k in range(bins):
                wanted = queries[row, k]
                mass += wanted
                held = descriptors[k, start:stop]
                for i in range(len(held)):
                    lacking[i] += max(wanted - held[i], np.float32(0))
            scale = STEPS / mass if mass > 0 else 0.0
            for i in range(len(lacking)):
                distances[row, start + i] = min(lacking[i] * scale + 0.5, STEPS)
