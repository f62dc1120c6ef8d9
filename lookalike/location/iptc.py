"""IPTC records with only their harmless datasets, alone or among Photoshop's resources."""

import struct
from contextlib import suppress

from lookalike.location.fields import is_geotag
from lookalike.location.pieces import Cursor, UncertainError

PHOTOSHOP = b"Photoshop 3.0\0"
_RESOURCE = b"8BIM\x04\x04"
# The character set; then version, title, keywords, date, time, creator, their job, headline, credit, source,
# copyright and caption.
_KEPT = {(1, 90), *((2, number) for number in (0, 5, 25, 55, 60, 80, 85, 105, 110, 115, 116, 120))}
_LONG = 0x8000  # in a length: the rest of it is the size of the true length


def clean_iptc(data: bytes) -> bytes:
    cursor, kept = Cursor.over(data), []
    with suppress(UncertainError):  # what comes before the damage is kept
        while cursor.read(1) == b"\x1c":
            record, number, size = cursor.unpack("BBH")
            value = cursor.read(cursor.number(size - _LONG) if size >= _LONG else size)
            if (record, number) in _KEPT and size < _LONG and not is_geotag(value.decode("latin-1")):
                kept.append(struct.pack(">BBBH", 0x1C, record, number, size) + value)
    return b"".join(kept)


def iptc_among(resources: bytes) -> bytes:
    cursor = Cursor.over(resources.removeprefix(PHOTOSHOP))
    with suppress(UncertainError):
        while True:
            kind = cursor.read(6)
            cursor.skip(cursor.number(1) | 1)  # its name, padded
            data = cursor.read(size := cursor.number(4))
            if kind == _RESOURCE:
                return data
            cursor.skip(size % 2)
    return b""


def as_resource(iptc: bytes) -> bytes:
    return iptc and _RESOURCE + struct.pack(">HI", 0, len(iptc)) + iptc + bytes(len(iptc) % 2)
