"""A picture in a few kilobytes: enough to know a removed one after another program has saved it anew."""

from contextlib import suppress

import numpy as np
import PIL.Image

from apps.library.files.decoding import decode_safely
from apps.library.files.originals import copy_of_original
from apps.library.files.renditions import rendition_path
from apps.library.models import Collection, Image, Presence
from lookalike import imaging
from lookalike.arrays import Pixels

SIDE = 64
TOLERANCE = (
    6  # grey levels in any one cell: more than saving again leaves, less than another number on a page
)


def stored_outline(digest: str) -> bytes | None:
    with suppress(OSError):
        if (pixels := imaging.read_rendition(rendition_path("preview", digest).read_bytes())) is not None:
            return _outline(pixels).tobytes()
    return None


def outline_removed(collection: Collection) -> None:
    """For those that were removed without one, while their files are as they were."""
    for image in collection.images.filter(presence=Presence.REMOVED, outline=None):
        with suppress(OSError, imaging.UnreadableImageError), copy_of_original(image) as file:
            image.outline = _outline(decode_safely(file).pixels).tobytes()
            image.save(update_fields=["outline"])


def still_shows(image: Image) -> bool:
    """Whether the image's changed file holds the same picture, perhaps turned. It may be unreadable."""
    picture = decode_safely(image.file)
    if image.outline is None or {picture.width, picture.height} != {image.width, image.height}:
        return False
    before, now = (
        np.frombuffer(image.outline, np.uint8).reshape(SIDE, SIDE).astype(int),
        _outline(picture.pixels),
    )
    return any(np.abs(before - np.rot90(now, turns)).max() <= TOLERANCE for turns in range(4))


def _outline(pixels: Pixels) -> Pixels:
    grey = PIL.Image.fromarray(pixels).convert("L")
    return np.asarray(grey.resize((SIDE, SIDE), PIL.Image.Resampling.BILINEAR))
