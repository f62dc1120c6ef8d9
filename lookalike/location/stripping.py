"""A picture's file without location, by its format, or else as a new picture."""

import io
import re
import struct
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

from PIL import Image, PngImagePlugin

from lookalike.imaging.decoding import load_whole
from lookalike.imaging.formats import UnreadableImageError, open_header, reason
from lookalike.imaging.raw import is_raw
from lookalike.location.bmp import bmp_pieces
from lookalike.location.exif import EXIF, clean_exif
from lookalike.location.gif import gif_pieces
from lookalike.location.heif import heif_pieces
from lookalike.location.jpeg import jpeg_pieces
from lookalike.location.jpeg_xl import jpeg_xl_pieces
from lookalike.location.pieces import Cursor, Piece, Spliced, UncertainError, require
from lookalike.location.png import png_pieces
from lookalike.location.tiff import tiff_pieces
from lookalike.location.webp import webp_pieces
from lookalike.location.xmp import clean_xmp

MOST_REENCODED = 64_000_000  # pixels
_BY_SIGNATURE: dict[bytes, Callable[[Cursor], Iterable[Piece]]] = {
    rb"\xff\xd8": jpeg_pieces,
    rb"\x89PNG": png_pieces,
    rb"RIFF....WEBP": webp_pieces,
    rb"II|MM": tiff_pieces,
    rb"GIF8": gif_pieces,
    rb"....ftyp": heif_pieces,
    rb"\xff\x0a|....JXL ": jpeg_xl_pieces,
    rb"BM": bmp_pieces,
}


def without_location(file: BinaryIO) -> BinaryIO:
    """`file` with the same compressed pixels, read as they are needed. Closing the result closes `file`."""
    # Developing a RAW needs its maker's notes, which may hold location, and a PSD's layers hold whole files.
    require(not is_raw(file))
    cursor = Cursor(file)
    for signature, pieces in _BY_SIGNATURE.items():
        if re.match(signature, cursor.peek(12), re.DOTALL):
            try:
                return io.BufferedReader(Spliced(file, pieces(cursor)))
            except (KeyError, OverflowError, struct.error) as error:  # a part is missing, or too large
                raise UncertainError from error
    raise UncertainError


def reencode(source: Path, target: Path) -> str:
    """Write the first frame of an uncertain file anew, at full size. Returns the new format's suffix."""
    try:
        with source.open("rb") as file, open_header(file) as opened:
            require(opened.width * opened.height <= MOST_REENCODED)
            image = load_whole(opened, file)
            is_upright = opened.format == "RAW"
            exif = clean_exif(opened.info.get("exif") or opened.getexif().tobytes(), is_upright=is_upright)
            packet = opened.info.get("xmp") or b""
            xmp = clean_xmp(packet.encode() if isinstance(packet, str) else packet)
            kept = {"exif": exif and EXIF + exif, "icc_profile": opened.info.get("icc_profile")}
            bare = Image.frombytes(image.mode, image.size, image.tobytes())  # Pillow would pass on comments
            if opened.format in ("JPEG", "MPO", "RAW") or bare.mode == "CMYK":
                bare.save(target, "JPEG", quality=95, subsampling=0, xmp=xmp, **kept)
                return ".jpg"
            texts = PngImagePlugin.PngInfo()
            if xmp:
                texts.add_itxt("XML:com.adobe.xmp", xmp)
            bare.save(target, "PNG", compress_level=1, pnginfo=texts, **kept)
            return ".png"
    except Exception as error:  # Decoders raise almost any type on malformed input.
        raise UnreadableImageError(reason(error)) from error
