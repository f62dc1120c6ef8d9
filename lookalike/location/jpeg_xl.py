"""JPEG XL. Its codestream has no room for metadata, which is in the boxes around it."""

from collections.abc import Iterator

from lookalike.imaging.jpeg_xl import CONTAINER
from lookalike.location.exif import clean_exif
from lookalike.location.heif import boxes_in
from lookalike.location.pieces import Cursor, Piece, require
from lookalike.location.xmp import clean_xmp

# The box that restores a JPEG stays behind, since it holds that JPEG's other segments.
_CODING = (b"jxlc", b"jxlp", b"jxll")
_MOST_UNPACKED = 2**22


def jpeg_xl_pieces(file: Cursor) -> Iterator[Piece]:
    if file.peek(len(CONTAINER)) != CONTAINER:
        yield file.span
        return
    yield CONTAINER + _box(b"ftyp", b"jxl \0\0\0\0jxl ")
    wanted, has_pixels = {b"Exif", b"xml "}, False
    for outer, body in boxes_in(file):
        kind = body.read(4) if outer == b"brob" else outer
        if outer in _CODING:
            has_pixels = True
            yield from ((8 + body.left).to_bytes(4) + kind, body.span)
        elif kind in wanted:
            wanted.remove(kind)
            data = unpacked_box(body) if outer == b"brob" else body.rest()
            if kind == b"xml ":
                yield _box(kind, clean_xmp(data))
            elif exif := clean_exif(data[4 + int.from_bytes(data[:4]) :]):
                yield _box(kind, bytes(4) + exif)
    require(has_pixels)


def unpacked_box(body: Cursor) -> bytes:
    """The rest of a compressed box, up to a limit. Empty if it is damaged."""
    import brotli

    try:
        return brotli.Decompressor().process(body.rest(), output_buffer_limit=_MOST_UNPACKED)
    except brotli.error:
        return b""


def _box(kind: bytes, body: bytes) -> bytes:
    return body and (8 + len(body)).to_bytes(4) + kind + body
