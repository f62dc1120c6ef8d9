"""The visual descriptor: which colour names a picture holds, and where."""

import numpy as np

from lookalike.arrays import Floats, Integers, Pixels
from lookalike.colour.names import NAMES, name_probabilities

GRID = 3
# Larger pictures are sampled, not averaged down: averaging would turn red beside yellow into orange.
SAMPLES_PER_SIDE = 144


def layout(pixels: Pixels, opacity: Pixels | None = None) -> Floats:
    """float32 (3, 3, 11), summing to 1: the share of `pixels` (h, w, 3) by grid row, column and name.

    A pixel weighs as much as its `opacity` (h, w), and one that straddles cells is split by area.
    A picture with nothing opaque in it is described as it is displayed.
    """
    rows, columns = _samples(pixels.shape[0]), _samples(pixels.shape[1])
    mass = name_probabilities(pixels.take(rows, axis=0).take(columns, axis=1))
    if opacity is not None and (weights := opacity[np.ix_(rows, columns)]).any():
        mass *= weights[..., None]
    by_row = _overlaps(len(rows)) @ mass.reshape(len(rows), -1)
    cells = _overlaps(len(columns)) @ by_row.reshape(GRID, len(columns), len(NAMES))
    return cells / cells.sum()


def bands(layouts: Floats) -> Floats:
    """The paper's bins (..., 33) from `layouts` (..., 3, 3, 11): names in the top, middle and bottom."""
    return layouts.sum(axis=-2).reshape(*layouts.shape[:-3], GRID * len(NAMES))


def _samples(length: int) -> Integers:
    """Evenly spaced positions along a side: all of them, if the side is short."""
    count = min(length, SAMPLES_PER_SIDE)
    return (2 * np.arange(count) + 1) * length // (2 * count)


def _overlaps(count: int) -> Floats:
    """(GRID, count): how much of each of `count` equal steps along a side lies in each third."""
    covered = np.clip(np.linspace(0, count, GRID + 1)[:, None] - np.arange(count), 0, 1)
    return np.diff(covered, axis=0).astype(np.float32)
