"""Pictures drawn by code, on which a build measures itself."""

import numpy as np
from PIL import Image, ImageDraw

from lookalike.arrays import Pixels


def draw_card(seed: int, size: int) -> Pixels:
    """Overlapping shapes whose sizes follow a power law, as in photos: the "dead leaves" model.

    Successive seeds run from 4 shapes to 1,024, and so from flat pictures to busy ones.
    """
    random = np.random.default_rng(seed)
    canvas = Image.new("RGB", (2 * size, 2 * size), tuple(random.integers(256, size=3)))
    pen = ImageDraw.Draw(canvas)
    for rank in range(1, 4 ** (1 + seed % 5) + 1):
        x, y = random.uniform(0, 2 * size, size=2)
        sides, turn = int(random.integers(3, 12)), random.uniform(0, 360)
        pen.regular_polygon(
            (x, y, size / 1.5 / rank**0.5), sides, turn, fill=tuple(random.integers(256, size=3))
        )
    return np.asarray(canvas.resize((size, size), Image.Resampling.BILINEAR))
