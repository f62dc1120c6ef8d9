"""Contact sheets of the patches that fall in each cluster."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from lookalike.arrays import Integers, Pixels
from lookalike.visual_words.patches import patch_boxes

ACROSS = 6
SIDE = 32
EMPTY = 128


def patch_sheets(
    clusters: Sequence[Integers], pictures: Iterable[Pixels], *, seed: int = 0
) -> dict[int, Pixels]:
    """For each cluster that occurs, a square of its patches drawn at random.

    `clusters[i]` (p,) gives the cluster of each patch of picture i. Pictures are read once, in order.
    """
    every = np.concatenate(clusters)
    shuffled = np.random.default_rng(seed).permutation(len(every))
    by_cluster = shuffled[np.argsort(every[shuffled], kind="stable")]
    places = np.empty(len(every), np.intp)
    places[by_cluster] = np.arange(len(every)) - np.searchsorted(every[by_cluster], every[by_cluster])

    sheets = {
        int(each): np.full((ACROSS * SIDE, ACROSS * SIDE, 3), EMPTY, np.uint8) for each in np.unique(every)
    }
    starts = np.cumsum([len(each) for each in clusters])[:-1]
    for pixels, own, place in zip(pictures, clusters, np.split(places, starts), strict=True):
        height, width = pixels.shape[:2]
        boxes = (patch_boxes(height, width) * [width, height, width, height]).clip(0).astype(int)
        for patch in np.flatnonzero(place < ACROSS**2):
            left, top, right, bottom = boxes[patch]
            crop = pixels[top : max(bottom, top + 1), left : max(right, left + 1)]
            y, x = (SIDE * at for at in divmod(place[patch], ACROSS))
            tile = cv2.resize(crop, (SIDE - 1, SIDE - 1), interpolation=cv2.INTER_AREA)
            sheets[int(own[patch])][y : y + SIDE - 1, x : x + SIDE - 1] = tile
    return sheets
