"""How much a tar says it holds. It has no directory, and tarfile takes ten times as long over each header."""

from collections.abc import Iterator
from typing import IO

_BLOCK = 512
_READ_BYTES = 2**16
_SIZE, _TYPE, _MAGIC = slice(124, 135), 156, slice(257, 262)  # of POSIX's ustar header
_WITHOUT_DATA, _EXTENSIONS = b"123456", b"xgLK"


def declared_sizes(stream: IO[bytes]) -> Iterator[int]:
    """The size of each entry of the uncompressed `stream`, up to the first header that is unusual."""
    blocks, start, at = b"", 0, 0
    while True:
        if at + _BLOCK > len(blocks):
            start, at = stream.seek(start + at), 0
            blocks = stream.read(_READ_BYTES)
        header = blocks[at : at + _BLOCK]
        if header[_MAGIC] != b"ustar":
            return
        try:
            size = 0 if header[_TYPE] in _WITHOUT_DATA else abs(int(header[_SIZE], 8))
        except ValueError:
            return
        if header[_TYPE] not in _EXTENSIONS:
            yield size
        at += _BLOCK + size + -size % _BLOCK
