"""WebP, still or animated."""

from collections.abc import Iterator

from lookalike.location.exif import clean_exif
from lookalike.location.pieces import Cursor, Piece, joined, length, require
from lookalike.location.xmp import clean_xmp

_PIXELS = (b"VP8 ", b"VP8L", b"ALPH")
_FLAGS = {b"EXIF": 0x08, b"XMP ": 0x04}  # by which the header announces these chunks


def webp_pieces(file: Cursor) -> list[Piece]:
    file.order = "<"
    _, size, _ = file.unpack("4sI4s")
    header, pieces, flags = b"", list[Piece](), 0
    for kind, body in _chunks(file.part(size - 4)):
        if kind == b"VP8X":
            header = body.read(10)
        elif kind in (*_PIXELS, b"ICCP", b"ANIM"):
            pieces += _chunk(kind, [body.span])
        elif kind == b"ANMF":
            frame: list[Piece] = [body.skip(16)]
            for inner, pixels in _chunks(body):
                frame += _chunk(inner, [pixels.span]) if inner in _PIXELS else []
            pieces += _chunk(kind, frame)
        elif kind in _FLAGS and header:
            block = clean_exif(body.rest()) if kind == b"EXIF" else clean_xmp(body.rest())
            if block:
                pieces += _chunk(kind, [block])
                flags |= _FLAGS[kind]
    require(pieces)
    if header:
        pieces[:0] = _chunk(b"VP8X", [bytes([header[0] & ~0x0C | flags]) + header[1:]])
    return _chunk(b"RIFF", [b"WEBP", *pieces])


def _chunks(cursor: Cursor) -> Iterator[tuple[bytes, Cursor]]:
    while cursor.left:
        kind, size = cursor.unpack("4sI")
        yield kind, cursor.part(size)
        cursor.skip(min(size % 2, cursor.left))


def _chunk(kind: bytes, body: list[Piece]) -> list[Piece]:
    size = length(body)
    return joined([kind + size.to_bytes(4, "little"), *body, bytes(size % 2)])
