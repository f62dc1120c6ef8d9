"""Addressing some of an index's images."""

from collections.abc import Iterator

from lookalike.arrays import Integers

Rows = Integers | slice

EVERY = slice(None)
BLOCK = 8192  # images worked on at once, which bounds memory


def blocks(images: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, images, BLOCK))
