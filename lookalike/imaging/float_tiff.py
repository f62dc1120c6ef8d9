"""Colour TIFFs with floating-point samples, which HDR editors write and Pillow does not open."""

from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin

from lookalike.imaging.formats import check_size
from lookalike.imaging.modes import stretch

_FLOATING_POINT = 3
_BIG_TIFF = 43


def read_float_tiff(file: BinaryIO) -> Image.Image | None:
    """The upright RGB or RGBA image in `file`, or None if it is not such a TIFF."""
    file.seek(0)
    header = file.read(16)
    if len(header) < 16 or header[:4] not in TiffImagePlugin.PREFIXES:
        return None
    tags = TiffImagePlugin.ImageFileDirectory_v2(header if header[2] == _BIG_TIFF else header[:8])
    file.seek(tags.next)
    tags.load(file)
    if _FLOATING_POINT not in tags.get(ExifTags.Base.SampleFormat, ()):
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
