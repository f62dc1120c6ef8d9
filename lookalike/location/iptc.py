"""IPTC records with only their harmless datasets, alone or among Photoshop's resources."""

import struct
from collections.abc import Iterator
from contextlib import suppress

from lookalike.location.fields import is_geotag
from lookalike.location.pieces import Cursor, UncertainError

PHOTOSHOP = b"Photoshop 3.0\0"
_IPTC = 0x404  # its resource
# The character set; then version, title, keywords, date, time, creator, their job, headline, credit, source,
# copyright and caption.
_KEPT = {(1, 90), *((2, number) for number in (0, 5, 25, 55, 60, 80, 85, 105, 110, 115, 116, 120))}
_LONG = 0x8000  # in a length: the rest of it is the size of the true length


def clean_iptc(data: bytes) -> bytes:
    return b"".join(
        struct.pack(">BBBH", 0x1C, *tag, len(value)) + value
        for tag, value in datasets_in(data)
        if tag in _KEPT and len(value) < _LONG and not is_geotag(value.decode("latin-1"))
    )


def datasets_in(data: bytes) -> Iterator[tuple[tuple[int, int], bytes]]:
    """Each one's record and number, and its value, as far as any damage."""
    cursor = Cursor.over(data)
    with suppress(UncertainError):
        while cursor.read(1) == b"\x1c":
            record, number, size = cursor.unpack("BBH")
            yield (record, number), cursor.read(cursor.number(size - _LONG) if size >= _LONG else size)


def iptc_among(resources: bytes) -> bytes:
    found = resources_in(Cursor.over(resources.removeprefix(PHOTOSHOP)))
    return next((data.rest() for number, data in found if number == _IPTC), b"")


def resources_in(cursor: Cursor) -> Iterator[tuple[int, Cursor]]:
    """Each one's number and data, as far as any damage."""
    cursor.order = ">"
    with suppress(UncertainError):
        while True:
            signature, number = cursor.unpack("4sH")
            cursor.skip(cursor.number(1) | 1)  # its name, padded
            data = cursor.part(size := cursor.number(4))
            if signature == b"8BIM":
                yield number, data
            cursor.skip(size % 2)


def as_resource(iptc: bytes) -> bytes:
    return iptc and struct.pack(">4sHHI", b"8BIM", _IPTC, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)
