"""The two looks at a picture. Each gives its embedding and its regions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.encoder import Encoder
from lookalike.encoder.layout import has_regions
from lookalike.encoder.runtime import View
from lookalike.imaging.cropping import WHOLE, Box, window
from lookalike.regions.codes import MOST_REGIONS, Codes, encoded, part_within, width_for
from lookalike.regions.grouping import affinities, boxes_of, directions_of, grouped

FIRST_REGIONS = 16
SHARED = 0.5  # of what a picture's regions have in common, which is taken off before their signs are kept

MARGIN = 1.0  # of a box, on each side. The model knows a small thing better in its surroundings
OVERLAP = 0.25  # of a tile, with the next
# The long side, in pixels, from which a busy picture gets 2 x 2 tiles, 3 x 3, and a plain one gets those too.
SMALL, MEDIUM, LARGE = 320, 480, 800
BUSY = 0.5  # the least `variety` of a picture that is not plain. 98% of COCO's have more


@dataclass(frozen=True, eq=False)
class Look:
    embedding: Floats
    regions: Codes


def first_look(encoder: Encoder, pixels: Pixels) -> Look:
    """One pass, with merged tokens."""
    if not has_regions(encoder.folder):  # an example is searched for while the model is built again
        return Look(encoder.embed_image(pixels), np.empty((0, width_for(encoder.dimensions)), np.uint8))
    view = encoder.view(pixels)
    return Look(view.embedding, regions_of(encoder, [view], [WHOLE], FIRST_REGIONS))


def closer_look(encoder: Encoder, pixels: Pixels) -> Look:
    """One pass that keeps every token, and tiles where they pay."""
    whole = encoder.view(pixels, merging=False)
    tiles = tiles_of(*pixels.shape[:2], is_busy=variety(whole) >= BUSY)
    views = [whole, *(encoder.view(pixels[window(pixels, tile)]) for tile in tiles)]
    return Look(whole.embedding, regions_of(encoder, views, [WHOLE, *tiles], MOST_REGIONS))


def part_of(encoder: Encoder, pixels: Pixels, box: Box) -> Floats | None:
    """The vector (d,) of what `box` holds, from a look at the picture and one at the box's surroundings."""
    if not has_regions(encoder.folder):
        return None
    left, top, right, bottom = box
    across, down = MARGIN * (right - left), MARGIN * (bottom - top)
    around = max(left - across, 0), max(top - down, 0), min(right + across, 1), min(bottom + down, 1)
    views = [encoder.view(pixels), encoder.view(pixels[window(pixels, around)])]
    return part_within(regions_of(encoder, views, [WHOLE, around], FIRST_REGIONS), box, encoder.dimensions)


def variety(view: View) -> float:
    """From 0, if all its tokens are alike, to 1."""
    units = view.tokens / np.maximum(np.linalg.norm(view.tokens, axis=1, keepdims=True), 1e-12)
    return float(1 - np.square(units.mean(axis=0)).sum())


def tiles_of(height: int, width: int, *, is_busy: bool) -> list[Box]:
    """A grid of about square ones, so a panorama or a long screenshot gets a row or a column of them."""
    side = max(height, width)
    if side < (SMALL if is_busy else LARGE):
        return []
    count = 4 if side < MEDIUM else 9
    across = max(1, round(math.sqrt(count * min(height, width) / side) + 0.1))
    rows, columns = (across, count // across) if width >= height else (count // across, across)
    return [
        (left, top, right, bottom) for (top, bottom), (left, right) in product(_spans(rows), _spans(columns))
    ]


def regions_of(encoder: Encoder, views: Sequence[View], frames: Sequence[Box], count: int) -> Codes:
    """The same thing in several `views` is one region."""
    tokens, sizes = np.vstack([view.tokens for view in views]), [view.patches.sum(axis=1) for view in views]
    groups = grouped(units := directions_of(tokens), count)
    members = (np.arange(groups.max() + 1)[:, None] == groups).astype(np.float32)
    vectors = encoder.pooled(tokens, members * np.concatenate(sizes))
    own = np.split(affinities(units, members), np.cumsum(list(map(len, sizes)))[:-1], axis=1)
    boxes = boxes_of([each @ view.patches for each, view in zip(own, views, strict=True)], frames)
    return encoded(boxes, vectors - SHARED * vectors.mean(axis=0))


def _spans(count: int) -> list[tuple[float, float]]:
    length = 1 / (count - OVERLAP * (count - 1))
    return [(start, min(start + length, 1)) for start in np.linspace(0, 1 - length, count).tolist()]
