"""The ways to join shape and colour that Portmanteau vocabularies are compared with, as kernels.

All use the same patches, pyramid and intersection kernel. Shape alone and colour alone are `cue_kernel`s.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.semantics.labellers.intersection import intersection_kernel
from lookalike.visual_words.kmeans import learn_centres, nearest_centres
from lookalike.visual_words.patches import Patches
from lookalike.visual_words.pyramid import normalised, pyramid_histogram, region_roots
from lookalike.visual_words.vocabularies import Vocabularies, Words, cue_points


def cue_kernel(terms: Sequence[Integers], words: Sequence[Words], size: int) -> Floats:
    """(n, n): the kernel between images whose patches have `terms` below `size`, and lie as `words` say."""
    histograms = [
        pyramid_histogram(own, image["cell"], size) for own, image in zip(terms, words, strict=True)
    ]
    return intersection_kernel(np.stack(histograms))


def late_fusion_kernel(shape: Floats, colour: Floats, weight: float) -> Floats:
    """From each cue's kernel, that of their histograms joined end to end with `weight` on shape."""
    return weight * shape + (1 - weight) * colour


@dataclass(frozen=True, eq=False)
class EarlyFusion:
    """One vocabulary, `centres`, of joined descriptors. Shape has `weight` in their squared distances."""

    axes: Floats
    weight: float
    centres: Floats

    def terms(self, patches: Patches) -> Integers:
        """The word (p,) of each of `patches`."""
        return nearest_centres(_joined(patches, self.axes, self.weight), self.centres).astype(np.uint16)


def learn_early_fusion(
    sample: Patches, vocabularies: Vocabularies, weight: float, *, seed: int = 0
) -> EarlyFusion:
    """As many joined words as `vocabularies`, learned from the same `sample`, have words of both cues."""
    centres = learn_centres(_joined(sample, vocabularies.axes, weight), sum(vocabularies.sizes), seed=seed)
    return EarlyFusion(vocabularies.axes, weight, centres)


def colour_attention_kernel(
    words: Sequence[Words], size: int, colour_given_class: Floats, gamma: float
) -> Floats:
    """(n, n): our reading of colour attention (Khan, van de Weijer and Vanrell 2009).

    An image has one histogram of its `size` shape words per class, in which each patch votes
    p(class | its colour word) ** gamma, and they are normalised together. `colour_given_class` is (N, c).
    The kernel is a sum over bins, so only one class's histograms are in memory at a time.
    """
    attention = ((colour_given_class / colour_given_class.sum(axis=1, keepdims=True)) ** gamma).T

    def roots(image: Words, votes: Floats) -> Floats:
        return region_roots(image["shape"], image["cell"], size, votes[image["colour"]])

    totals = [np.sum([roots(image, votes).sum(axis=1) for votes in attention], axis=0) for image in words]
    kernel = np.zeros((len(words), len(words)), dtype=np.float32)
    for votes in attention:
        histograms = [normalised(roots(image, votes), own) for image, own in zip(words, totals, strict=True)]
        kernel += intersection_kernel(np.stack(histograms))
    return kernel


def _joined(patches: Patches, axes: Floats, weight: float) -> Floats:
    shapes, colours = cue_points(patches, axes)
    return np.hstack([weight**0.5 * shapes, (1 - weight) ** 0.5 * colours])
