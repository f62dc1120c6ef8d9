"""The shape and colour vocabularies, which turn a picture's patches into visual words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Pixels
from lookalike.progress import OnProgress, no_progress
from lookalike.visual_words.kmeans import learn_centres, nearest_centres
from lookalike.visual_words.patches import Patches, extract_patches, patch_boxes
from lookalike.visual_words.pyramid import cells_of

WORD = np.dtype([("shape", "<u2"), ("colour", "u1"), ("cell", "u1")])
Words = NDArray[np.void]
Sizes = tuple[int, int]

SAMPLE_PICTURES = 300
SHAPE_WORDS = 1000
COLOUR_WORDS = 100
SHAPE_AXES = 48

PATCHES_PER_PICTURE = 200


@dataclass(frozen=True, eq=False)
class Vocabularies:
    """SIFT's principal `axes` (128, a), and the words: `shape_centres` (M, a), `colour_centres` (N, 11)."""

    axes: Floats
    shape_centres: Floats
    colour_centres: Floats

    @property
    def sizes(self) -> Sizes:
        """M and N."""
        return len(self.shape_centres), len(self.colour_centres)

    def words(self, pixels: Pixels) -> Words:
        """One WORD (p,) for each patch of `pixels` (h, w, 3), in the order of `patch_boxes`. Thread-safe."""
        return self.quantise(extract_patches(pixels), patch_boxes(*pixels.shape[:2]))

    def quantise(self, patches: Patches, boxes: Floats) -> Words:
        """One WORD (p,) for each of `patches`, which lie in `boxes` (p, 4)."""
        words = np.empty(len(boxes), dtype=WORD)
        shapes, colours = cue_points(patches, self.axes)
        words["shape"] = nearest_centres(shapes, self.shape_centres)
        words["colour"] = nearest_centres(colours, self.colour_centres)
        words["cell"] = cells_of(boxes)
        return words


def cue_points(patches: Patches, axes: Floats) -> tuple[Floats, Floats]:
    """Shapes (p, a) and colours (p, 11) where words are found. Both are roots, so distance is Hellinger's."""
    return patches.shapes @ axes, np.sqrt(patches.colours)


def learn_vocabularies(
    pictures: Iterable[Pixels], count: int, *, seed: int = 0, progress: OnProgress = no_progress
) -> Vocabularies:
    """Learn from `count` `pictures`, of which SAMPLE_PICTURES are enough. Fewer pictures give fewer words."""
    sample = sample_patches(pictures, seed=seed, progress=lambda done: progress(done, count + 1))
    vocabularies = fit_vocabularies(sample, seed=seed)
    progress(count + 1, count + 1)
    return vocabularies


def sample_patches(
    pictures: Iterable[Pixels], *, seed: int = 0, progress: Callable[[int], None] = lambda done: None
) -> Patches:
    """The same number of random patches from each of `pictures`."""
    random = np.random.default_rng(seed)
    shapes, colours = [], []
    for done, pixels in enumerate(pictures, 1):
        patches = extract_patches(pixels)
        chosen = random.choice(len(patches.shapes), PATCHES_PER_PICTURE, replace=False)
        shapes.append(patches.shapes[chosen])
        colours.append(patches.colours[chosen])
        progress(done)
    if not shapes:
        raise ValueError("A vocabulary needs at least one picture.")
    return Patches(np.concatenate(shapes), np.concatenate(colours))


def fit_vocabularies(sample: Patches, *, seed: int = 0) -> Vocabularies:
    """K-means on each cue of a `sample_patches`.

    The sizes fall more slowly than the sample does, which leaves a single picture a dozen shape words.
    """
    share = min(1.0, len(sample.shapes) / (SAMPLE_PICTURES * PATCHES_PER_PICTURE))
    centred = sample.shapes - sample.shapes.mean(axis=0)
    axes = np.ascontiguousarray(np.linalg.eigh(centred.T @ centred)[1][:, -SHAPE_AXES:])
    shapes, colours = cue_points(sample, axes)
    return Vocabularies(
        axes,
        learn_centres(shapes, round(SHAPE_WORDS * share**0.75), seed=seed),
        learn_centres(colours, round(COLOUR_WORDS * share**0.5), seed=seed),
    )
