"""From the many ways a file stores a pixel to 8-bit grey, RGB or CMYK, with or without alpha."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from lookalike.arrays import Pixels

_WHITE_IS_ZERO = 0


def load_eight_bit(image: Image.Image) -> Image.Image:
    """Decode an opened image into mode L, LA, RGB, RGBA or CMYK."""
    _match_colour_key(image)
    image.load()
    if image.mode == "F" or image.mode.startswith("I"):
        return _from_deep_grey(image)
    if image.mode == "CMYK":
        return image
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return image if image.mode == mode else image.convert(mode)


def stretch(samples: NDArray[Any]) -> Pixels:
    """Show samples whose type implies no white point: 0 to 1 if they fit it, otherwise their own range."""
    values = samples.astype(np.float32)
    finite = np.isfinite(values)
    low = float(values.min(where=finite, initial=0))
    high = float(values.max(where=finite, initial=1))
    np.nan_to_num(values, copy=False, nan=low, neginf=low, posinf=high)
    values *= 255 / (high - low)
    values += 0.5 - low * 255 / (high - low)
    return values.astype(np.uint8)


def _match_colour_key(image: Image.Image) -> None:
    """Pillow brings a PNG's samples to 8 bits, and leaves its transparent colour at the file's depth."""
    key = image.info.get("transparency")
    if key is None or image.format != "PNG":
        return
    stored_as = getattr(image, "tile", [])[0].args
    if stored_as == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in key)
    elif (white := {"L;2": 3, "L;4": 15}.get(stored_as)) and key <= white:
        image.info["transparency"] = key * 255 // white


def _from_deep_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns these images white."""
    samples = np.asarray(image)
    tiff_tags = getattr(image, "tag_v2", {})
    if image.mode.startswith("I;16"):
        bits = tiff_tags.get(ExifTags.Base.BitsPerSample, (16,))[0]
        grey = (samples >> (bits - 8)).astype(np.uint8)
    else:
        grey = stretch(samples)
    if tiff_tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO:
        grey = 255 - grey
    result = Image.fromarray(grey)
    if (key := image.info.get("transparency")) is not None:
        result.putalpha(Image.fromarray(samples != key))
    return result
