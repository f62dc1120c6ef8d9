"""The caption, keywords and date that EXIF, IPTC and XMP keep inside a picture."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

from PIL import ExifTags, Image, ImageFile, IptcImagePlugin

from lookalike.imaging.formats import open_header
from lookalike.metadata.charsets import decode
from lookalike.metadata.properties import Embedded, Properties, best_of
from lookalike.metadata.xmp import xmp_properties

_IPTC_CAPTIONS = (120, 105, 5)
_IPTC_KEYWORDS = 25
_IPTC_DATE = 55
_NOTHING = Properties([], [], [], [])


def read_embedded(file: Path) -> Embedded:
    """XMP outranks IPTC, which outranks EXIF. Empty for a file that cannot be read."""
    try:
        with file.open("rb") as stream, open_header(stream) as image:
            blocks = [_unless_damaged(read, image) for read in (_xmp, _iptc, _exif)]
    except Exception:  # Decoders raise anything, and the decoding step reports the file.
        return Embedded()
    return best_of(*blocks)


def _unless_damaged(read: Callable[[Image.Image], Properties], image: Image.Image) -> Properties:
    try:
        return read(image)
    except Exception:  # One damaged block must not hide the others.
        return _NOTHING


def _xmp(image: Image.Image) -> Properties:
    packet = image.info.get("xmp") or b""
    return xmp_properties(packet.encode() if isinstance(packet, str) else packet)


def _iptc(image: Image.Image) -> Properties:
    records = IptcImagePlugin.getiptcinfo(cast(ImageFile.ImageFile, image)) or {}

    def values(*numbers: int) -> list[bytes]:
        found = (records.get((2, number)) or [] for number in numbers)
        return [item for value in found for item in (value if isinstance(value, list) else [value]) if item]

    return Properties(
        [_text(caption) for caption in values(*_IPTC_CAPTIONS)],
        # Decoded together, because one short word says too little about its encoding.
        _text(b"\n".join(values(_IPTC_KEYWORDS))).split("\n"),
        [_text(date) for date in values(_IPTC_DATE)],
        [],
    )


def _exif(image: Image.Image) -> Properties:
    # A PNG's own getexif() decodes the pixels to look for a block behind them.
    exif = Image.Image.getexif(image)
    taken = exif.get_ifd(ExifTags.IFD.Exif)

    def windows(tag: int) -> str:
        return bytes(exif.get(tag, b"")).decode("utf-16-le", "ignore")

    return Properties(
        [
            _text(exif.get(ExifTags.Base.ImageDescription, b"")),
            windows(ExifTags.Base.XPTitle),
            windows(ExifTags.Base.XPComment),
        ],
        windows(ExifTags.Base.XPKeywords).split(";"),
        [str(taken.get(ExifTags.Base.DateTimeOriginal, ""))],
        [str(taken.get(ExifTags.Base.DateTimeDigitized, ""))],
    )


def _text(value: bytes | str) -> str:
    # Pillow reads EXIF text as Latin-1, whatever it was written in.
    data = (value.encode("latin-1") if isinstance(value, str) else value).replace(b"\0", b"").strip()
    return decode(data)[0] if data else ""
