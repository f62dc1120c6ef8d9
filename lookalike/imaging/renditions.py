"""The files made from a picture. None carries metadata, so none gives away where a photo was taken.

OpenCV does the encoding because, unlike Pillow, it releases the GIL meanwhile.
"""

import cv2
import numpy as np

from lookalike.arrays import Pixels
from lookalike.imaging.picture import Picture, thumbnail_size

PREVIEW_QUALITY = 85
THUMBNAIL_QUALITY = 78


def preview(picture: Picture) -> bytes:
    """A JPEG of the picture at the size it was decoded to."""
    return _jpeg(picture.pixels, PREVIEW_QUALITY)


def thumbnail(picture: Picture) -> bytes:
    """A JPEG for one tile of a justified grid: the whole picture, never enlarged."""
    height, width = picture.pixels.shape[:2]
    small = cv2.resize(picture.pixels, thumbnail_size((width, height)), interpolation=cv2.INTER_AREA)
    return _jpeg(np.asarray(small), THUMBNAIL_QUALITY)


def read_rendition(jpeg: bytes) -> Pixels | None:
    """The pixels of a `preview` or `thumbnail`, twice as fast as by `decode`. None if it is damaged."""
    pixels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
    return None if pixels is None else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))


def lossless(picture: Picture) -> bytes:
    """A quickly written PNG that decodes to exactly the same pixels and opacity."""
    channels = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2BGR)
    if picture.opacity is not None:
        colours = _lifted(np.asarray(channels), picture.opacity, picture.backdrop)
        channels = np.dstack([colours, picture.opacity])
    return cv2.imencode(".png", channels)[1].tobytes()


def _lifted(pixels: Pixels, opacity: Pixels, backdrop: int) -> Pixels:
    """Colours that give `pixels` again when composited on `backdrop`.

    Compositing scales the distance from it by at most 1, so the rounding here vanishes in its rounding.
    """
    ink = (pixels.astype(np.float32) - backdrop) * 255 / np.maximum(opacity, 1)[..., None]
    return (backdrop + ink).round().clip(0, 255).astype(np.uint8)


def _jpeg(pixels: Pixels, quality: int) -> bytes:
    channels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", channels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
