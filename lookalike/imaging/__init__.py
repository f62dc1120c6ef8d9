"""From a file to upright sRGB pixels, and from those pixels to the files that a browser is sent."""

from lookalike.imaging.decoding import decode
from lookalike.imaging.formats import MAX_PIXELS, SUFFIXES, UnreadableImageError
from lookalike.imaging.picture import Picture, full_size
from lookalike.imaging.renditions import lossless, preview, read_rendition, thumbnail

__all__ = [
    "MAX_PIXELS",
    "SUFFIXES",
    "Picture",
    "UnreadableImageError",
    "decode",
    "full_size",
    "lossless",
    "preview",
    "read_rendition",
    "thumbnail",
]
