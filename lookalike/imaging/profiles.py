"""Colour management: from an embedded ICC profile to sRGB."""

from functools import lru_cache
from io import BytesIO
from itertools import product

import numpy as np
from PIL import Image, ImageCms

# Without its one-pixel cache, a transform can be shared between threads.
_FLAGS = ImageCms.Flags.NOCACHE | ImageCms.Flags.BLACKPOINTCOMPENSATION
_PROBE = np.array([list(product((0, 12, 40, 90, 150, 210, 255), repeat=3))], dtype=np.uint8)
_INVISIBLE_DIFFERENCE = 2


def to_srgb(image: Image.Image, profile: object) -> Image.Image:
    """Convert an L, RGB or CMYK image to RGB. A profile that is broken or does not fit it is ignored."""
    transform = _transform(profile, image.mode) if isinstance(profile, bytes) else None
    if transform is not None:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


# A collection holds few distinct profiles, and building a transform can cost more than applying it.
@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            _FLAGS,
        )
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    return None if mode == "RGB" and _changes_nothing(transform) else transform


def _changes_nothing(transform: ImageCms.ImageCmsTransform) -> bool:
    """sRGB profiles go by many names ("c2", "uRGB"), so they are recognised by what they do."""
    converted = np.asarray(transform.apply(Image.fromarray(_PROBE)), dtype=np.int16)
    return bool(np.abs(converted - _PROBE).max() <= _INVISIBLE_DIFFERENCE)
