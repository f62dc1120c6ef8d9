"""Where each format keeps its metadata. A file is known by its content, not by its name."""

import zlib
from collections import defaultdict
from contextlib import suppress

from lookalike.location.exif import EXIF
from lookalike.location.iptc import PHOTOSHOP
from lookalike.location.pieces import Cursor
from lookalike.location.png import RAW_PROFILE, raw_profile, text_of
from lookalike.metadata.cameras import camera_name
from lookalike.metadata.charsets import decode
from lookalike.metadata.embedded.blocks import MOST_BLOCKS, AnyTiff, Blocks
from lookalike.metadata.embedded.boxes import find_in_boxes
from lookalike.metadata.embedded.ciff import ciff_properties
from lookalike.metadata.moments import clock_reading
from lookalike.metadata.properties import Properties

_COMMENT, _APP1, _APP13, _SCAN, _END = 0xFE, 0xE1, 0xED, 0xDA, 0xD9
_XMP, _EXTENDED_XMP = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_RW2_PREVIEW = 0x2E
_MOST_PNG_TEXTS = 4 * MOST_BLOCKS
_PNG_TEXTS = {
    b"description": "captions",
    b"title": "titles",
    b"comment": "notes",
    b"author": "creators",
    b"creation time": "file_dates",
}


def find_blocks(file: Cursor, blocks: Blocks) -> None:
    """Raises `ValueError` or `LookupError` at damage, and leaves in `blocks` what came before it."""
    start = file.peek(16)
    if start.startswith(b"\xff\xd8"):
        _jpeg(file, blocks)
    elif start.startswith(b"\x89PNG"):
        _png(file, blocks)
    elif start.startswith(b"RIFF"):
        _webp(file, blocks)
    elif start.startswith(AnyTiff.SIGNATURES):
        blocks.add_tiff(file)
        if start.startswith(b"IIU"):  # only Panasonic's preview has all of the EXIF
            _jpeg(blocks.main[_RW2_PREVIEW][1], blocks)
    elif start[4:8] in (b"ftyp", b"JXL "):
        find_in_boxes(file, blocks)
    elif start.startswith(b"8BPS"):
        file.skip(26)
        file.skip(file.number(4))  # the palette
        blocks.add_resources(file.part(file.number(4)))
    elif start.startswith(b"FUJIFILMCCD-RAW"):
        _jpeg(file.at(file.at(84).number(4)), blocks)
    elif start.startswith(b"\0MRM"):
        _minolta(file.at(8), blocks)
    elif start.startswith(b"FOVb"):
        _sigma(file, blocks)
    elif start[6:14] == b"HEAPCCDR":
        blocks.add_other(ciff_properties(file))


def _jpeg(file: Cursor, blocks: Blocks) -> None:
    file.order = ">"
    parts: dict[bytes, list[bytes]] = {EXIF: [], _XMP: [], _EXTENDED_XMP: [], PHOTOSHOP: []}
    with suppress(ValueError):
        while True:
            while file.number(1) != 0xFF:  # some writers leave stray bytes between segments
                pass
            while (marker := file.number(1)) == 0xFF:
                pass
            if marker in (_SCAN, _END):
                break
            if marker < 0xC0 or 0xD0 <= marker <= 0xD8:  # it has no body
                continue
            body = file.part(file.number(2) - 2)
            if marker == _COMMENT and len(blocks.others) < MOST_BLOCKS:
                blocks.add_other(Properties(notes=[decode(body.rest().rstrip(b"\0"))[0]]))
            elif marker in (_APP1, _APP13) and (prefix := next(filter(body.peek(40).startswith, parts), b"")):
                parts[prefix].append(body.rest().removeprefix(prefix))
    blocks.add_exif(b"".join(parts[EXIF]))
    # Each part of an extension begins with a checksum, the whole length and its own offset.
    for packet in (*parts[_XMP], b"".join(part[40:] for part in sorted(parts[_EXTENDED_XMP]))):
        blocks.add_xmp(packet)
    blocks.add_resources(Cursor.over(b"".join(parts[PHOTOSHOP])))


def _png(file: Cursor, blocks: Blocks) -> None:
    file.skip(8)
    texts, kind = 0, b""
    while kind != b"IEND":
        size, kind = file.unpack("I4s")
        body = file.part(size)
        if kind == b"eXIf":
            blocks.add_exif(body.rest())
        elif kind in (b"tEXt", b"zTXt", b"iTXt") and texts < _MOST_PNG_TEXTS:
            keyword = body.peek(80).partition(b"\0")[0].lower()
            if keyword in (*_PNG_TEXTS, b"xml:com.adobe.xmp") or keyword.startswith(RAW_PROFILE.lower()):
                texts += 1
                with suppress(ValueError, zlib.error):
                    _png_text(keyword, text_of(kind, body.rest(), most=2**22)[1], kind, blocks)
        file.skip(4)


def _png_text(keyword: bytes, text: bytes, kind: bytes, blocks: Blocks) -> None:
    match keyword.removeprefix(RAW_PROFILE.lower()):
        case b"xml:com.adobe.xmp":
            blocks.add_xmp(text)
        case b"xmp":
            blocks.add_xmp(raw_profile(text))
        case b"exif" | b"app1":
            blocks.add_exif(raw_profile(text))
        case b"iptc" | b"8bim":
            block = raw_profile(text)
            blocks.add_resources(Cursor.over(block.removeprefix(PHOTOSHOP)))
            blocks.iptc = blocks.iptc or block
        case name if name in _PNG_TEXTS:
            # The standard asks for Latin-1, but many programs write UTF-8.
            written = text if kind == b"iTXt" else text.decode().encode("latin-1")
            blocks.add_other(Properties(**{_PNG_TEXTS[name]: [decode(written[: 2**16])[0]]}))  # type: ignore[arg-type]


def _webp(file: Cursor, blocks: Blocks) -> None:
    file.order = "<"
    file.skip(12)
    while file.left:
        kind, size = file.unpack("4sI")
        body = file.part(size)
        if kind == b"EXIF":
            blocks.add_exif(body.rest())
        elif kind == b"XMP ":
            blocks.add_xmp(body.rest())
        file.skip(size % 2)


def _sigma(file: Cursor, blocks: Blocks) -> None:
    """Later cameras have EXIF in their preview, and early ones only a list of names and values."""
    file.order = "<"
    table = file.at(file.at(file.span.stop - 4).number(4) + 8)
    for _ in range(table.number(4)):
        position, size, kind = table.unpack("II4s")
        section = file.at(position).part(size)
        if kind == b"PROP":
            section.skip(8 * section.unpack("8xI12x")[0])
            texts = section.peek(2**16).decode("utf-16-le", "ignore").split("\0")
            said = defaultdict(str, zip(texts[::2], texts[1::2], strict=False))
            dates = [clock_reading(int(said["TIME"][:10] or 0))]
            blocks.add_other(Properties(dates=dates, camera=camera_name(said["CAMMANUF"], said["CAMMODEL"])))
        elif section.peek(30)[28:] == b"\xff\xd8":
            _jpeg(section.at(position + 28), blocks)


def _minolta(file: Cursor, blocks: Blocks) -> None:
    while not blocks.main:
        kind, size = file.unpack("4sI")
        body = file.part(size)
        if kind == b"\0TTW":
            blocks.add_exif(body.rest())
