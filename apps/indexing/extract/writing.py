"""The words that are written in a picture, kept under its digest."""

from collections.abc import Sequence

import numpy as np

from apps.indexing.extract.descriptors import Kind
from apps.indexing.models import Descriptor
from apps.library.files.decoding import read_for_index
from lookalike.arrays import Pixels
from lookalike.location import is_position
from lookalike.writing.lines import Line, packed, unpacked
from lookalike.writing.reading import read_lines

WRITING = Kind("writing-1", np.uint8)


def read_writing(digest: str, pixels: Pixels) -> Descriptor:
    """A picture without text gets an empty row, and so counts as read.

    It is read in a child process, whose crash or hang is an `UnreadableImageError`.
    """
    return WRITING.row(digest, np.frombuffer(packed(read_for_index(read_lines, pixels)), np.uint8))


def lines_of(digests: Sequence[str], *, with_location: bool = False) -> dict[str, list[Line]]:
    """In reading order, for those that have any. None has until its closer look.

    Coordinates come only `with_location`. The index, which serves everyone, is made without.
    """
    found = {
        digest: [line for line in unpacked(row.tobytes()) if with_location or not is_position(line.text)]
        for digest, row in WRITING.found(digests).items()
    }
    return {digest: lines for digest, lines in found.items() if lines}


def lines_in(digest: str, *, with_location: bool = False) -> list[Line]:
    return lines_of([digest], with_location=with_location).get(digest, [])


def texts_of(digests: Sequence[str], *, with_location: bool = False) -> dict[str, str]:
    found = lines_of(digests, with_location=with_location)
    return {digest: "\n".join(line.text for line in lines) for digest, lines in found.items()}


def text_in(digest: str) -> str:
    return texts_of([digest]).get(digest, "")
