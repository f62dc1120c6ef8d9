"""PNG and APNG."""

import zlib
from collections.abc import Iterator
from contextlib import suppress

from lookalike.location.exif import clean_exif
from lookalike.location.fields import is_geotag
from lookalike.location.iptc import as_resource, clean_iptc, iptc_among
from lookalike.location.pieces import MOST_READ, Cursor, Piece, require
from lookalike.location.xmp import clean_xmp

_CODING = b"IHDR PLTE IDAT tRNS cHRM gAMA iCCP sBIT sRGB cICP mDCV cLLI bKGD pHYs acTL fcTL fdAT".split()
_KEPT_TEXTS = (b"Author", b"Copyright", b"Title", b"Description", b"Disclaimer", b"Creation Time")
_XMP = b"XML:com.adobe.xmp"
RAW_PROFILE = b"Raw profile type "  # ImageMagick's and Exiv2's way to hold a JPEG's blocks


def png_pieces(file: Cursor) -> Iterator[Piece]:
    yield file.skip(8)
    while True:
        start, (size, kind) = file.position, file.unpack("I4s")
        body, whole = file.part(size), range(start, file.skip(4).stop)
        if kind == b"IEND":
            yield _chunk(kind, b"")
            return
        if kind in _CODING:
            yield whole
        elif kind == b"eXIf":
            yield _exif_chunk(body.rest())
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            with suppress(ValueError, zlib.error):  # a damaged text is left out
                yield _cleaned_text(*text_of(kind, body.rest()))
        else:
            require(kind[:1].islower())  # or a viewer may not pass it over


def text_of(kind: bytes, body: bytes, most: int = MOST_READ) -> tuple[bytes, bytes]:
    """A chunk's keyword, and its text in UTF-8."""
    keyword, text = body.split(b"\0", 1)
    is_packed = kind == b"zTXt" or (kind == b"iTXt" and text[:1] != b"\0")
    text = text[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else text[1:] if is_packed else text
    if is_packed:
        text = zlib.decompressobj().decompress(text, most)
    return keyword, text if kind == b"iTXt" or keyword == _XMP else text.decode("latin-1").encode()


def raw_profile(text: bytes) -> bytes:
    _, _, digits = text.lstrip().split(b"\n", 2)  # after its name, which may be several words, and its size
    return bytes.fromhex("".join(digits.decode().split()))


def _cleaned_text(keyword: bytes, text: bytes) -> bytes:
    if keyword == _XMP:
        return _text_chunk(_XMP, clean_xmp(text))
    if not keyword.startswith(RAW_PROFILE):
        return _text_chunk(keyword, text) if keyword in _KEPT_TEXTS and not is_geotag(text.decode()) else b""
    block = raw_profile(text)
    match keyword.removeprefix(RAW_PROFILE).lower():
        case b"exif" | b"app1":
            return _exif_chunk(block)
        case b"xmp":
            return _text_chunk(_XMP, clean_xmp(block))
        case b"icc" | b"icm":
            return _raw_chunk(b"icc", block)
        case b"iptc" | b"8bim":
            return _raw_chunk(b"iptc", as_resource(clean_iptc(iptc_among(block) or block)))
    return b""


def _exif_chunk(block: bytes) -> bytes:
    return (exif := clean_exif(block)) and _chunk(b"eXIf", exif)


def _raw_chunk(name: bytes, block: bytes) -> bytes:
    text = b"\n%s\n%8d\n%s\n" % (name, len(block), block.hex("\n", -36).encode())
    return block and _chunk(b"zTXt", RAW_PROFILE + name + bytes(2) + zlib.compress(text))


def _text_chunk(keyword: bytes, text: bytes) -> bytes:
    return text and _chunk(b"iTXt", keyword + bytes(5) + text)


def _chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
