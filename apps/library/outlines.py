"""A picture in a few hundred bytes: enough to know a removed one after another program has saved it anew."""

from contextlib import suppress

import numpy as np
import PIL.Image

from apps.library.decoding import decode_safely
from apps.library.models import Image
from apps.library.renditions import rendition_path
from lookalike import imaging
from lookalike.arrays import Pixels

SIDE = 16
TOLERANCE = 12  # levels of 255, in any one cell


def stored_outline(digest: str) -> bytes | None:
    with suppress(OSError):
        if (pixels := imaging.read_rendition(rendition_path("thumbnail", digest).read_bytes())) is not None:
            return _outline(pixels).tobytes()
    return None


def still_shows(image: Image) -> bool:
    """Whether the image's file, which has changed, holds the same picture, perhaps turned.

    Raises UnreadableImageError. Of an image without an outline, only the size is known.
    """
    picture = decode_safely(image.file)
    if image.outline is None:
        return {picture.width, picture.height} == {image.width, image.height}
    before = np.frombuffer(image.outline, np.uint8).reshape(SIDE, SIDE, 3).astype(int)
    now = _outline(picture.pixels)
    return any(np.abs(before - np.rot90(now, turns)).max() <= TOLERANCE for turns in range(4))


def _outline(pixels: Pixels) -> Pixels:
    return np.asarray(PIL.Image.fromarray(pixels).resize((SIDE, SIDE), PIL.Image.Resampling.BILINEAR))
