"""JPEG. It ends with its first picture: second pictures, gain maps and a motion photo's film stay behind."""

import re
from collections.abc import Iterator

from lookalike.location.exif import EXIF, clean_exif
from lookalike.location.iptc import PHOTOSHOP, as_resource, clean_iptc, iptc_among
from lookalike.location.pieces import MOST_READ, Cursor, Piece, joined, require
from lookalike.location.xmp import clean_xmp

_START, _END, _SCAN, _COMMENT, _FILL = 0xD8, 0xD9, 0xDA, 0xFE, 0xFF
_APP0, _APP1, _APP2, _APP13, _APP14 = 0xE0, 0xE1, 0xE2, 0xED, 0xEE
_CODING = {*range(0xC0, 0xD0), *range(_SCAN, 0xDE)}  # frames, tables and scans
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7]")
_WINDOW = 2**16


def jpeg_pieces(file: Cursor) -> list[Piece]:
    file.order = ">"
    require(file.number(2) == 0xFF00 | _START)
    jfif, picture = b"", list[Piece]()
    blocks: dict[bytes, list[bytes]] = {EXIF: [], _XMP: [], _EXTENDED_XMP: [], PHOTOSHOP: []}
    read = 0
    for marker, body, whole in _segments(file):
        start = body.peek(len(_EXTENDED_XMP))
        if marker in _CODING or (marker == _APP2 and start.startswith(b"ICC_PROFILE\0")):
            picture.append(whole)
        elif marker == _APP0 and start.startswith(b"JFIF\0"):
            jfif = _segment(marker, b"", start[:12] + bytes(2))  # with no thumbnail
        elif marker == _APP14 and start.startswith(b"Adobe"):  # which says how colours are coded
            picture.append(_segment(marker, b"", start[:12]))
        elif marker in (_APP1, _APP13) and (prefix := next(filter(start.startswith, blocks), None)):
            require((read := read + body.left) <= MOST_READ)
            blocks[prefix].append(body.rest().removeprefix(prefix))
    # Each part of an extension begins with a checksum, the whole length and its own offset.
    extension = b"".join(part[40:] for part in sorted(blocks[_EXTENDED_XMP]))
    metadata = [
        _segment(_APP1, EXIF, clean_exif(b"".join(blocks[EXIF]))),
        _segment(_APP1, _XMP, clean_xmp(extension, *blocks[_XMP])),
        _segment(_APP13, PHOTOSHOP, as_resource(clean_iptc(iptc_among(b"".join(blocks[PHOTOSHOP]))))),
    ]
    return joined([bytes([_FILL, _START]), jfif, *metadata, *picture, bytes([_FILL, _END])])


def _segments(file: Cursor) -> Iterator[tuple[int, Cursor, range]]:
    """Each one's marker, its body, and its whole span, which for a scan includes the coded pixels."""
    while True:
        require(file.number(1) == _FILL)
        while (marker := file.number(1)) == _FILL:
            pass
        if marker == _END:
            return
        require(marker in _CODING or _APP0 <= marker <= _APP0 + 15 or marker == _COMMENT)
        start, body = file.position - 2, file.part(file.number(2) - 2)
        if marker == _SCAN:
            while not (found := _MARKER.search(window := file.peek(_WINDOW))):
                require(len(window) == _WINDOW)
                file.skip(_WINDOW - 1)
            file.skip(found.start())
        yield marker, body, range(start, file.position)


def _segment(marker: int, prefix: bytes, data: bytes) -> bytes:
    require((size := 2 + len(prefix) + len(data)) < 2**16)
    return data and bytes([_FILL, marker]) + size.to_bytes(2) + prefix + data
