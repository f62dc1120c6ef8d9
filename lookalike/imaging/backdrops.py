"""What to put behind transparent artwork, so that it can be seen."""

import numpy as np
from PIL import Image, ImageFilter

WHITE = 255
_GREYS = (WHITE, 48, 128, 184)  # in order of preference
_SIDE = 256
_LEAST_CONTRAST = 40  # in levels of brightness
# A cut-out photo has a few highlights on its outline, and stays on white.
_MAY_BE_LOST = 0.15


def backdrop_for(colours: Image.Image, alpha: Image.Image) -> int:
    """The grey level against which the outline of `colours`, cut out by `alpha`, shows.

    Only the outline counts: white that darker paint encloses shows on white too.
    """
    small = (
        Image.merge("LA", (colours.convert("L"), alpha)).convert("La").reduce(1 + max(alpha.size) // _SIDE)
    )
    ink, opacity = (np.asarray(band, np.float32) for band in small.split())
    nearby = np.asarray(small.getchannel(1).filter(ImageFilter.MinFilter(5)))
    outline = opacity * (WHITE - nearby)
    brightness = WHITE * ink / np.maximum(opacity, 1)
    lost = np.array([outline[np.abs(brightness - grey) < _LEAST_CONTRAST].sum() for grey in _GREYS])
    return _GREYS[int(np.argmax(lost <= lost.min() + _MAY_BE_LOST * outline.sum()))]
