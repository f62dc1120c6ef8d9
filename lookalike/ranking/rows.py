"""Addressing some of an index's images."""

from collections.abc import Iterator

import numpy as np

from lookalike.arrays import Integers

Rows = Integers | slice

EVERY = slice(None)
BLOCK = 8192  # images worked on at once, which bounds memory


def blocks(images: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, images, BLOCK))


def numbered(rows: Rows, images: int) -> Integers:
    """`rows` as an array, in an index of `images` images."""
    return np.arange(*rows.indices(images)) if isinstance(rows, slice) else np.asarray(rows)
