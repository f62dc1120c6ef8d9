"""How much a large zip says it holds. To ask zipfile is to have it load every entry, at 500 bytes each.

The records are those of PKWARE's APPNOTE. Only a Zip64 file can declare over 65,535 entries.
"""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

_END = struct.Struct("<4s28xQQ8x4s")  # signature, entries, the directory's length, the next signature
_END_SIGNATURE, _LOCATOR_SIGNATURE = b"PK\x06\x06", b"PK\x06\x07"
_ENTRY = struct.Struct("<4s20xL3H12x")  # signature, size, and the lengths of name, extra field and comment
_ENTRY_SIGNATURE = b"PK\x01\x02"
_TAIL_BYTES = 2**17  # a comment of 64 KiB may follow the end record


def declared_entries(stream: BinaryIO) -> tuple[int, Iterator[int]]:
    """The number of entries and their sizes, of which none exceeds 4 GiB. Nothing unless it is Zip64."""
    start = stream.seek(max(0, stream.seek(0, io.SEEK_END) - _TAIL_BYTES))
    tail = stream.read()
    if 0 <= (end := tail.rfind(_END_SIGNATURE)) <= len(tail) - _END.size:
        _, count, length, following = _END.unpack_from(tail, end)
        if following == _LOCATOR_SIGNATURE and length <= start + end:
            return count, _sizes(stream, start + end - length)
    return 0, iter(())


def _sizes(stream: BinaryIO, directory: int) -> Iterator[int]:
    stream.seek(directory)
    while len(entry := stream.read(_ENTRY.size)) == _ENTRY.size and entry.startswith(_ENTRY_SIGNATURE):
        _, size, *lengths = _ENTRY.unpack(entry)
        stream.read(sum(lengths))
        yield size
