"""Colour TIFFs with floating-point samples, which HDR editors write and Pillow does not open."""

from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image

from lookalike.imaging.formats import check_size
from lookalike.imaging.modes import stretch
from lookalike.imaging.tiff_header import first_directory

_FLOATING_POINT = 3


def read_float_tiff(file: BinaryIO) -> Image.Image | None:
    """The upright RGB or RGBA image in `file`, or None if it is not such a TIFF."""
    tags = first_directory(file)
    if tags is None or _FLOATING_POINT not in tags.get(ExifTags.Base.SampleFormat, ()):
        return None
    check_size(tags[ExifTags.Base.ImageWidth], tags[ExifTags.Base.ImageLength])

    file.seek(0)
    samples = cv2.imdecode(np.frombuffer(file.read(), dtype=np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None or samples.ndim != 3:
        return None
    image = Image.fromarray(stretch(samples[..., 2::-1]))
    if samples.shape[2] == 4:
        image.putalpha(Image.fromarray(stretch(samples[..., 3])))
    image.info["icc_profile"] = tags.get(ExifTags.Base.InterColorProfile)
    return image
