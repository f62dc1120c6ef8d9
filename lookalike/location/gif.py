"""GIF. Comments stay behind, and so do the extensions of programs."""

from collections.abc import Iterator

from lookalike.location.pieces import Cursor, Piece, require
from lookalike.location.xmp import clean_xmp

_KEPT = (b"\xf9\x04", b"\xff\x0bNETSCAPE2.0", b"\xff\x0bANIMEXTS1.0", b"\xff\x0bICCRGBG1012")
_XMP = b"\xff\x0bXMP DataXMP"
_XMP_END = bytes([1, *range(255, -1, -1), 0])  # leads a reader of sub-blocks to the end from anywhere


def gif_pieces(file: Cursor) -> Iterator[Piece]:
    _skip_palette(file, file.unpack("10xB2x")[0])
    yield range(file.position)
    while file.left and (kind := file.read(1)) != b";":
        start, name = file.position - 1, file.peek(len(_XMP))
        require(kind in (b",", b"!"))
        if kind == b",":
            _skip_palette(file, file.unpack("8xB")[0])
        file.skip(1)
        while size := file.number(1):
            file.skip(size)
        if kind == b"," or name.startswith(_KEPT):
            yield range(start, file.position)
        elif name == _XMP:
            packet = file.at(start).read(file.position - start)[1 + len(_XMP) : -len(_XMP_END)]
            yield (xmp := clean_xmp(packet)) and b"!" + _XMP + xmp + _XMP_END
    yield b";"


def _skip_palette(file: Cursor, flags: int) -> None:
    file.skip(6 << (flags & 7) if flags & 0x80 else 0)
