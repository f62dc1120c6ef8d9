"""Decode a file once, doing as little as possible at its full size."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

from lookalike.imaging.backdrops import backdrop_for
from lookalike.imaging.float_tiff import read_float_tiff
from lookalike.imaging.formats import UnreadableImageError, open_header, reason
from lookalike.imaging.modes import load_eight_bit
from lookalike.imaging.picture import Picture, Size, preview_size, reduced
from lookalike.imaging.profiles import to_srgb
from lookalike.imaging.unended_jpeg import with_end_marker

# A JPEG decodes cheaply at 1/2, 1/4 or 1/8 scale. Accepting this share of the preview size lets a
# 12-megapixel photo take 1/4, with no resampling afterwards.
_DRAFT_SHARE = 0.625

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = {_TURNS[orientation] for orientation in (5, 6, 7, 8)}
_UPRIGHT_FROM_DECODER = ("TIFF", "HEIF", "RAW", "JXL")


def decode(source: Path | BinaryIO, kept: Callable[[Size], Size] = preview_size) -> Picture:
    """Read a picture, or one frame of an animation, from the start of `source`. Thread-safe.

    `kept` gives the size to reduce it to. A stream is left open. Every failure is an `UnreadableImageError`.
    """
    try:
        if not isinstance(source, Path):
            return _decode(source if source.seekable() else BytesIO(source.read()), kept)
        # Opening a named pipe would wait for ever.
        if source.exists() and not source.is_file():
            raise UnreadableImageError("Not an ordinary file.")
        # Given a path, Pillow may map the file, and then a change to the file kills the process.
        with source.open("rb") as file:
            return _decode(file, kept)
    except UnreadableImageError:
        raise
    except Exception as error:  # Decoders raise almost any type on malformed input.
        raise UnreadableImageError(reason(error)) from error


def _decode(file: BinaryIO, kept: Callable[[Size], Size]) -> Picture:
    opened = _open(file)
    width, height = opened.size
    image = load_whole(opened, file, reduced(kept(opened.size), _DRAFT_SHARE))
    if (size := kept(image.size)) != image.size:
        image = image.resize(size, Image.Resampling.HAMMING, reducing_gap=1.5)
    if (turn := _turn(opened)) is not None:
        image = image.transpose(turn)
    if turn in _SIDEWAYS:
        width, height = height, width

    profile = opened.info.get("icc_profile")
    if image.mode not in ("LA", "RGBA"):
        return Picture(np.asarray(to_srgb(image, profile)), None, width, height)
    alpha, colours = image.getchannel("A"), to_srgb(image.convert(image.mode[:-1]), profile)
    if (opacity := np.asarray(alpha)).min() == 255:
        return Picture(np.asarray(colours), None, width, height)
    backdrop = backdrop_for(colours, alpha)
    page = Image.new("RGB", image.size, (backdrop,) * 3)
    page.paste(colours, mask=alpha)
    return Picture(np.asarray(page), opacity, width, height, backdrop)


def load_whole(opened: Image.Image, file: BinaryIO, least: Size | None = None) -> Image.Image:
    """The 8-bit pixels of what was `opened` from `file`, reduced towards `least` where that is faster."""
    try:
        if least:
            opened.draft(None, least)
        return load_eight_bit(opened)
    except OSError:
        file.seek(0)
        if opened.format not in ("JPEG", "MPO") or not (whole := with_end_marker(file.read())):
            raise
    mended = open_header(BytesIO(whole))
    mended.draft(None, least)
    return load_eight_bit(mended)


def _open(file: BinaryIO) -> Image.Image:
    try:
        return open_header(file)
    except Image.UnidentifiedImageError:
        if (image := read_float_tiff(file)) is None:
            raise
        return image


def _turn(image: Image.Image) -> Image.Transpose | None:
    """What still has to be done to a loaded image to make it upright."""
    if image.format in _UPRIGHT_FROM_DECODER:
        return None
    try:
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Corrupt EXIF raises almost any type, and the pixels are still good.
        return None
