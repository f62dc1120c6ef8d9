"""The sRGB curve, for formats that store linear light."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Pixels


def srgb_from_linear(light: NDArray[Any]) -> Pixels:
    """White is 1, and what is brighter is clipped."""
    light = np.nan_to_num(light).clip(0, 1)
    coded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * coded + 0.5).astype(np.uint8)
