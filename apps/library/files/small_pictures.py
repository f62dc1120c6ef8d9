"""Decoding a picture only if it is small. This runs in a child process, so it imports no Django."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path

from PIL import UnidentifiedImageError

from lookalike import imaging
from lookalike.imaging.formats import open_header


def decode_up_to(source: Path | BytesIO, most_pixels: int) -> imaging.Picture | int:
    """The picture, or else how many pixels it may have."""
    pixels = _pixels(source)
    return imaging.decode(source) if pixels <= most_pixels else pixels


def _pixels(source: Path | BytesIO) -> int:
    """0 for a file that `decode` refuses at once."""
    if isinstance(source, Path) and not source.is_file():
        return 0
    with (
        suppress(Exception),
        source.open("rb") if isinstance(source, Path) else BytesIO(source.getvalue()) as file,
    ):
        try:
            width, height = open_header(file).size
        except UnidentifiedImageError:  # which another decoder may yet read
            return imaging.MAX_PIXELS
        return width * height
    return 0
