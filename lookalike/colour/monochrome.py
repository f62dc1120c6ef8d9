"""Telling black-and-white and toned pictures from colour ones.

In a monochrome picture, lightness alone decides colour. So a toning curve is fitted, and the picture is
judged by how far it strays from that. All limits are in the 8-bit levels of JPEG's Y, Cb and Cr.
"""

import cv2
import numpy as np

from lookalike.arrays import Pixels

CELLS = 5000  # that a picture is averaged down to, which evens out grain and JPEG noise
KNOTS = 9  # of the curve, from black to white
SPECKS = 2  # cells that may stray any distance

# Each limit has a part for noise, and a part that grows with the tint, since toning is never quite even.
STRAY, STRAY_PER_TINT = 0.9, 0.085  # over the whole picture
SPOT, SPOT_PER_TINT = 5.0, 0.55  # in any one place
HUE_STRAY, HUE_STRAY_PER_TINT = 0.8, 0.02  # towards another hue, over the whole picture
# A print runs from its shadows to its paper. A clear sky or a wall has much colour and little contrast.
FAINT = 8.0  # a tint that any picture may have
WARM_TINT, WARM_PER_CONTRAST, WARM_PAPER = 16.0, 0.7, 33.0  # paper yellows, and sepia fades
BLUE_PER_CONTRAST, BLUE_PAPER, BLUE_SHADOWS = 1.2, 25.0, 70.0  # clouds in a sky have no deep shadows

_TO_YCC = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])


def is_monochrome(pixels: Pixels) -> bool:
    """Whether `pixels` (h, w, 3) are black and white, or evenly toned as a sepia print or a cyanotype is."""
    cells = _cells(pixels) @ _TO_YCC.T
    light, chroma = cells[:, 0], cells[:, 1:]
    shares = np.maximum(0, 1 - np.abs(light[:, None] * (KNOTS - 1) / 255 - np.arange(KNOTS)))
    toning = shares @ np.linalg.lstsq(shares.T @ shares, shares.T @ chroma)[0]
    tints, strays = np.hypot(*toning.T), np.hypot(*(chroma - toning).T)
    other_hue = np.linalg.eigh(chroma.T @ chroma).eigenvectors[:, 0]
    tint = _root_mean_square(tints)
    return bool(
        _root_mean_square(strays) < STRAY + STRAY_PER_TINT * tint
        and np.count_nonzero(strays > SPOT + SPOT_PER_TINT * tint) <= SPECKS
        and _root_mean_square((chroma - toning) @ other_hue) < HUE_STRAY + HUE_STRAY_PER_TINT * tint
        and (tint < FAINT or _is_print(light, tints, is_blue=chroma[:, 0].mean() > 0))
    )


def _is_print(light: np.ndarray, tints: np.ndarray, *, is_blue: bool) -> bool:
    """Whether a picture in one clear hue was toned, and is not of something that has that hue."""
    shadows, highlights = np.quantile(light, [0.02, 0.98])
    tint, paper, contrast = _root_mean_square(tints), tints[light >= highlights].mean(), light.std()
    if is_blue:
        return tint < FAINT + BLUE_PER_CONTRAST * contrast and paper < BLUE_PAPER and shadows < BLUE_SHADOWS
    return tint < WARM_TINT + WARM_PER_CONTRAST * contrast and paper < WARM_PAPER


def _cells(pixels: Pixels) -> np.ndarray:
    """The colours (about CELLS, 3) of square cells. OpenCV is quickest where they hold whole pixels."""
    height, width = pixels.shape[:2]
    side = max(1, min(round((height * width / CELLS) ** 0.5), height, width))
    rows, columns = height // side, width // side
    whole = pixels[: rows * side, : columns * side]
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA).reshape(-1, 3)


def _root_mean_square(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))
