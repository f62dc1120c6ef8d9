"""BMP. It has no metadata, but anything can lie before or behind its pixels."""

import struct

from lookalike.location.pieces import Cursor, Piece, require

_UNCOMPRESSED, _MASKED = 0, 3
_HEADERS = (40, 52, 56, 108, 124)
_FILE_HEADER = 14


def bmp_pieces(file: Cursor) -> list[Piece]:
    file.order = "<"
    start, size = file.unpack("10xII")
    width, height, bits, coding, coded, colours = file.unpack("ii2xHII8xI4x")
    require(size in _HEADERS and coding <= _MASKED)
    masks = 12 if coding == _MASKED and size == 40 else 0
    palette = 4 * (colours or 2**bits) if bits <= 8 else 0
    header = bytearray(file.at(_FILE_HEADER).read(size + masks + palette))
    require(start >= (new_start := _FILE_HEADER + len(header)))
    if coding in (_UNCOMPRESSED, _MASKED):
        coded = (width * bits + 31) // 32 * 4 * abs(height)
    require(coded)
    pixels, profile = file.at(start).skip(coded), range(0)
    if size == 124:
        if header[56:60] == b"DEBM":  # its colour profile is embedded
            offset, count = struct.unpack_from("<II", header, 112)
            profile = file.at(_FILE_HEADER + offset).skip(count)
        struct.pack_into("<II", header, 112, len(profile) and len(header) + coded, len(profile))
    total = new_start + coded + len(profile)
    return [struct.pack("<2sI4xI", b"BM", total, new_start), bytes(header), pixels, profile]
