"""Dense patches at several scales, each with a shape descriptor (RootSIFT) and its mean colour names.

Each scale is the picture resized to a whole number of square bins, and a patch is any 4 x 4 block of bins. As
in VLFeat's dsift (Vedaldi and Fulkerson 2010), a bin's orientation histogram is computed once and shared by
the 16 patches that hold it, and SIFT's Gaussian window (Lowe 2004) weighs whole bins. RootSIFT is the square
root of the L1-normalised descriptor (Arandjelovic and Zisserman 2012).
"""

from dataclasses import dataclass
from math import sqrt

import cv2
import numba
import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.colour.names import name_probabilities

BIN_PIXELS = 6
SIDE = 4
ORIENTATIONS = 8
# Every picture gets about this many bins at each scale, whatever its size, which bounds its patches.
BINS_BY_SCALE = (2800, 1400, 700, 350)
# SIFT's Gaussian, of half the patch's width, at the middles of the bins along one side.
WINDOW = np.exp(-0.5 * ((np.arange(SIDE) - (SIDE - 1) / 2) / (SIDE / 2)) ** 2).astype(np.float32)
# Added to a descriptor's L1 norm, in grey levels per pixel times pixels. Noise in a flat area then fades
# towards the zero vector instead of being stretched into a shape.
FLAT_NORM = 100.0
# Colour varies slowly, so one pixel in this many is named, in each direction.
COLOUR_STRIDE = 3


@dataclass(frozen=True, eq=False)
class Patches:
    """Float32 `shapes` (p, 128), ordered by bin row, bin column and orientation, and `colours` (p, 11)."""

    shapes: Floats
    colours: Floats


def extract_patches(pixels: Pixels) -> Patches:
    """Describe `pixels` (h, w, 3) of any size, from the finest scale to the coarsest and row by row."""
    scaled = scales(pixels)
    return Patches(
        np.concatenate([dense_sift(cv2.cvtColor(scale, cv2.COLOR_RGB2GRAY)) for scale in scaled]),
        np.concatenate([dense_colour_names(scale) for scale in scaled]),
    )


def patch_boxes(height: int, width: int) -> Floats:
    """Left, top, right and bottom (p, 4) of the patches of a picture this size, as fractions of it."""
    boxes = []
    for rows, columns in _grids(height, width):
        top, left = np.indices((rows - SIDE + 1, columns - SIDE + 1)).reshape(2, -1)
        boxes.append(np.stack([left, top, left + SIDE, top + SIDE], axis=1) / ((columns, rows) * 2))
    return np.concatenate(boxes)


def scales(pixels: Pixels) -> list[Pixels]:
    """`pixels` (h, w, 3) resized for each scale."""
    scaled = []
    for rows, columns in _grids(*pixels.shape[:2]):
        width, height = columns * BIN_PIXELS, rows * BIN_PIXELS
        # Area averaging is slow, and is needed only where interpolation would skip pixels.
        skips = pixels.shape[1] > 2 * width or pixels.shape[0] > 2 * height
        method = cv2.INTER_AREA if skips else cv2.INTER_LINEAR
        pixels = np.asarray(cv2.resize(pixels, (width, height), interpolation=method), dtype=np.uint8)
        scaled.append(pixels)
    return scaled


def dense_sift(grey: Pixels | cv2.typing.MatLike) -> Floats:
    """RootSIFT (p, 128) of every patch of `grey` (h, w), whose sides are whole numbers of bins."""
    across, down = (
        cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, scale=1 / 8, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0)
    )
    magnitudes, angles = (np.asarray(plane, dtype=np.float32) for plane in cv2.cartToPolar(across, down))
    return _root_descriptors(_bin_histograms(magnitudes, angles))


def dense_colour_names(pixels: Pixels) -> Floats:
    """Mean colour names (p, 11) over the middle 2 x 2 bins of every patch of `pixels` (h, w, 3).

    SIFT's window favours the middle too, and a mean over the whole patch blends neighbouring things' colours.
    """
    inside = slice(BIN_PIXELS + COLOUR_STRIDE // 2, -BIN_PIXELS, COLOUR_STRIDE)
    names = name_probabilities(pixels[inside, inside])
    samples = BIN_PIXELS // COLOUR_STRIDE
    # Each pass averages down the rows and transposes.
    for _ in range(2):
        bins = names.reshape(-1, samples, *names.shape[1:]).sum(axis=1)
        names = np.ascontiguousarray(((bins[:-1] + bins[1:]) / (2 * samples)).swapaxes(0, 1))
    return names.reshape(-1, names.shape[-1])


def _grids(height: int, width: int) -> list[tuple[int, int]]:
    grids = []
    for bins in BINS_BY_SCALE:
        rows = min(max(SIDE, round(sqrt(bins * height / width))), bins // SIDE)
        grids.append((rows, bins // rows))
    return grids


@numba.njit(cache=True, nogil=True)
def _bin_histograms(magnitudes: Floats, angles: Floats) -> Floats:
    """(rows, columns, 8): each gradient is shared linearly among the nearest bins and orientations."""
    height, width = magnitudes.shape
    # A border of bins takes the shares that fall outside the picture.
    bins = np.zeros((height // BIN_PIXELS + 2, width // BIN_PIXELS + 2, ORIENTATIONS), np.float32)
    line = np.empty(bins.shape[1:], np.float32)
    positions = (np.arange(max(height, width)) + 0.5) / BIN_PIXELS + 0.5
    before = positions.astype(np.uint32)
    onward = (positions - before).astype(np.float32)
    for y in range(height):
        line[:] = 0
        for x in range(width):
            turn = angles[y, x] * np.float32(ORIENTATIONS / (2 * np.pi))
            whole = int(turn)
            upper = magnitudes[y, x] * (turn - np.float32(whole))
            lower = magnitudes[y, x] - upper
            for orientation, vote in ((whole % ORIENTATIONS, lower), ((whole + 1) % ORIENTATIONS, upper)):
                line[before[x], orientation] += vote - vote * onward[x]
                line[before[x] + 1, orientation] += vote * onward[x]
        above, below, votes = bins[before[y]].ravel(), bins[before[y] + 1].ravel(), line.ravel()
        share = onward[y]
        for i in range(len(votes)):
            above[i] += votes[i] - votes[i] * share
            below[i] += votes[i] * share
    return bins[1:-1, 1:-1].copy()


@numba.njit(cache=True, nogil=True)
def _root_descriptors(bins: Floats) -> Floats:
    # The root of a product is the product of the roots, so each bin's root is taken once.
    roots, totals = np.sqrt(bins), bins.sum(axis=2)
    window = WINDOW.reshape(-1, 1) * WINDOW
    root_window = np.sqrt(window)
    rows, columns = bins.shape[0] - SIDE + 1, bins.shape[1] - SIDE + 1
    descriptors = np.empty((rows, columns, SIDE, SIDE, ORIENTATIONS), np.float32)
    for top in range(rows):
        for left in range(columns):
            norm = FLAT_NORM
            for row in range(SIDE):
                for column in range(SIDE):
                    norm += window[row, column] * totals[top + row, left + column]
            scale = np.float32(1 / sqrt(norm))
            for row in range(SIDE):
                for column in range(SIDE):
                    weight = scale * root_window[row, column]
                    for i in range(ORIENTATIONS):
                        descriptors[top, left, row, column, i] = weight * roots[top + row, left + column, i]
    return descriptors.reshape(rows * columns, -1)
