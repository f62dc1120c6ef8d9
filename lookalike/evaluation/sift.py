"""The image representation of Costa Pereira and Vasconcelos (2012): a bag of SIFT words."""

from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Flags, Floats, Pixels
from lookalike.errors import UserError
from lookalike.progress import OnProgress, no_progress
from lookalike.visual_words.kmeans import learn_centres, nearest_centres
from lookalike.visual_words.patches import extract_patches
from lookalike.visual_words.vocabularies import SAMPLE_PICTURES, sample_patches

WORDS = 1024


def sift_histograms(
    pictures: Sequence[Pixels],
    train: Flags,
    *,
    words: int = WORDS,
    seed: int = 0,
    progress: OnProgress = no_progress,
) -> Floats:
    """Float32 (n, words): the square root of each word's share of each picture, which makes unit rows.

    Only the `train` (n,) pictures shape the vocabulary. One picture is read at a time.
    """
    chosen = np.random.default_rng(seed).permutation(np.flatnonzero(train))[:SAMPLE_PICTURES].tolist()
    if not chosen:
        raise UserError("A vocabulary of SIFT words needs training images.")
    total = len(chosen) + len(pictures)
    sample = sample_patches(
        (pictures[row] for row in chosen), seed=seed, progress=lambda done: progress(done, total)
    )
    centres = learn_centres(sample.shapes, words, seed=seed)
    histograms = np.empty((len(pictures), words), dtype=np.float32)
    for row in range(len(pictures)):
        nearest = nearest_centres(extract_patches(pictures[row]).shapes, centres)
        histograms[row] = np.sqrt(np.bincount(nearest, minlength=words) / len(nearest))
        progress(len(chosen) + row + 1, total)
    return histograms
