"""Addressing some of a collection's images."""

import numpy as np

from lookalike.arrays import Integers

Rows = Integers | slice

EVERY = slice(None)
BLOCK = 2048  # images worked on at once, which bounds memory


def blocks(stop: int, size: int = BLOCK, *, start: int = 0) -> list[slice]:
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def numbered(rows: Rows, images: int) -> Integers:
    """`rows` as an array, in an index of `images` images."""
    return np.arange(*rows.indices(images)) if isinstance(rows, slice) else np.asarray(rows)
