"""What EXIF's tags say."""

import math
import re

from PIL.ExifTags import GPS, Base

from lookalike.metadata.cameras import camera_name, exposure_text, lens_of_range
from lookalike.metadata.embedded.blocks import Blocks, Tags
from lookalike.metadata.properties import Properties, decode_together, position_of, rating_of

_CANON_LENS, _NIKON_ISO, _NIKON_LENS = 0x95, 0x02, 0x84
_TEXTS = (Base.ImageDescription, Base.Artist, Base.Make, Base.Model, Base.LensModel)
_QUOTED_OR_PLAIN = re.compile(r'\s*(?:"((?:[^"]|"")*+)"|([^;]+))')


def exif_properties(blocks: Blocks) -> Properties:
    tags, comment = blocks.main, blocks.main.data(Base.UserComment)
    is_wide = comment.startswith(b"UNICODE")
    written = [*map(tags.data, _TEXTS), b"" if is_wide else comment[8:].lstrip(b"\0")]
    caption, artist, make, model, lens, note = decode_together([each.partition(b"\0")[0] for each in written])
    is_nikon = make.lower().startswith("nikon")
    nikon, canon = (blocks.maker, Tags()) if is_nikon else (Tags(), blocks.maker)
    return Properties(
        captions=[caption],
        notes=[_utf_16(comment[8:], tags[Base.UserComment][1].order) if is_wide else note],
        creators=[quoted.replace('""', '"') or plain for quoted, plain in _QUOTED_OR_PLAIN.findall(artist)],
        dates=[_ascii(tags, Base.DateTimeOriginal)],
        file_dates=[_ascii(tags, Base.DateTimeDigitized)],
        camera=camera_name(make, model),
        lenses=[lens, _ascii(canon, _CANON_LENS)],
        lens_range=lens_of_range(tags.numbers(Base.LensSpecification) or nikon.numbers(_NIKON_LENS)),
        exposure=exposure_text(
            seconds=tags.number(Base.ExposureTime),
            f_number=tags.number(Base.FNumber),
            iso=tags.number(Base.ISOSpeedRatings) or [0, *nikon.numbers(_NIKON_ISO)][-1],
            millimetres=tags.number(Base.FocalLength),
        ),
        position=_position(blocks.gps),
    )


def windows_properties(blocks: Blocks) -> Properties:
    """The tags that Windows adds, which rank below the standard ones."""

    def text(tag: int) -> str:
        return blocks.main.data(tag).decode("utf-16-le", "ignore").partition("\0")[0]

    return Properties(
        titles=[text(Base.XPTitle)],
        comments=[text(Base.XPComment)],
        notes=[text(Base.XPSubject)],
        keywords=text(Base.XPKeywords).split(";"),
        creators=text(Base.XPAuthor).split(";"),
        rating=rating_of(blocks.main.number(Base.Rating), percent=blocks.main.number(Base.RatingPercent)),
    )


def _ascii(tags: Tags, tag: int) -> str:
    return tags.data(tag, 256).partition(b"\0")[0].decode("ascii", "ignore")


def _utf_16(data: bytes, order: str) -> str:
    """It should be in the file's byte order, but programs that change that order leave the comment alone."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "ignore")
    lead = data[::2].count(0) - data[1::2].count(0)
    is_big = lead > 0 if abs(lead) > len(data.rstrip(b"\0")) // 8 else order == ">"
    return data.decode("utf-16-be" if is_big else "utf-16-le", "ignore").partition("\0")[0]


def _position(gps: Tags) -> tuple[float, float] | None:
    def degrees(tag: int, side: int, negative: bytes) -> float:
        whole, *parts = gps.numbers(tag) or [math.nan]
        value = abs(whole) + sum(part / 60**at for at, part in enumerate(parts, 1) if not math.isnan(part))
        return -value if gps.data(side, 1).upper() == negative or whole < 0 else value

    if gps.data(GPS.GPSStatus, 1) == b"V":  # void: the receiver had no fix
        return None
    return position_of(
        degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef, b"S"),
        degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef, b"W"),
    )
