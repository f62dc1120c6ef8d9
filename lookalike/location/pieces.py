"""A file that is put together from new bytes and spans of another file, which are read only when needed."""

import io
import struct
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, BinaryIO

from lookalike.streams import RandomAccess

MOST_READ = 2**24  # bytes of one block of metadata
MOST_PIECES = 10**6

Piece = bytes | range  # a range holds positions in the source


class UncertainError(ValueError):
    """A file is not laid out as its format says, so there is no telling what its bytes hold."""


class Cursor:
    """Reads a structure that lies within `span` of a file, and refuses to leave it."""

    def __init__(self, file: BinaryIO, span: range | None = None, order: str = ">") -> None:
        self.file, self.order = file, order
        self.span = range(file.seek(0, io.SEEK_END)) if span is None else span
        self.position = self.span.start

    @classmethod
    def over(cls, data: bytes) -> "Cursor":
        return cls(io.BytesIO(data))

    @property
    def left(self) -> int:
        return self.span.stop - self.position

    def at(self, position: int) -> "Cursor":
        require(self.span.start <= position <= self.span.stop)
        return Cursor(self.file, range(position, self.span.stop), self.order)

    def skip(self, count: int) -> range:
        require(0 <= count <= self.left)
        self.position += count
        return range(self.position - count, self.position)

    def part(self, count: int) -> "Cursor":
        return Cursor(self.file, self.skip(count), self.order)

    def read(self, count: int) -> bytes:
        require(count <= MOST_READ)
        self.file.seek(self.skip(count).start)
        return self.file.read(count)

    def peek(self, most: int) -> bytes:
        return self.at(self.position).read(min(most, self.left))

    def rest(self) -> bytes:
        return self.read(self.left)

    def number(self, size: int) -> int:
        return int.from_bytes(self.read(size), "big" if self.order == ">" else "little")

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(self.order + layout, self.read(struct.calcsize(self.order + layout)))


class Spliced(RandomAccess):
    def __init__(self, source: BinaryIO, pieces: Iterable[Piece]) -> None:
        self._pieces = joined(pieces)
        self._starts = list(accumulate(map(len, self._pieces), initial=0))
        super().__init__(source, self._starts[-1])

    def read_at(self, position: int, most: int) -> bytes:
        number = bisect_right(self._starts, position) - 1
        start = position - self._starts[number]
        if isinstance(part := self._pieces[number][start : start + most], bytes):
            return part
        self.source.seek(part.start)
        return self.source.read(len(part))


def joined(pieces: Iterable[Piece]) -> list[Piece]:
    """The same bytes, with spans that touch made one."""
    result: list[Piece] = []
    for piece in filter(None, pieces):
        last = result[-1] if result else None
        if isinstance(piece, range) and isinstance(last, range) and last.stop == piece.start:
            result[-1] = range(last.start, piece.stop)
        else:
            result.append(piece)
            require(len(result) <= MOST_PIECES)
    return result


def length(pieces: Iterable[Piece]) -> int:
    return sum(map(len, pieces))


def require(condition: object) -> None:
    if not condition:
        raise UncertainError
