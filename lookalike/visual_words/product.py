"""The product of the shape and colour vocabularies, and its compression to Portmanteau clusters.

Khan, van de Weijer, Bagdanov and Vanrell (2011) model a pair of words by independence:

    p(s, k | class) is proportional to p(s | class) ** alpha * p(k | class) ** (1 - alpha)

That is the same for two classes with the same shapes and the same colours, however they are paired. So here a
pair whose own counts refute independence takes its p(class | s, k) from those counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.rows import blocks
from lookalike.visual_words.ditc import ProductWords, compress
from lookalike.visual_words.vocabularies import Sizes, Words

# The most clusters. A collection small enough to have fewer shape words has that many.
CLUSTERS = 1000
ITERATIONS = 8
# The share of p(word | class) that is the word's mean over all classes.
SMOOTHING = 0.03
# How unlikely a pair's counts must be under independence, in standard deviations of a normal variable.
SIGNIFICANCE = 3.0

_BLOCK_PAIRS = 4096


def word_given_class(counts: Floats) -> Floats:
    """Smoothed p(word | class) from `counts` (w, c). It is 0 for a class with no example."""
    totals = counts.sum(axis=0)
    pooled = (counts.sum(axis=1, keepdims=True) + 1) / (totals.sum() + len(counts))
    return (1 - SMOOTHING) * counts / np.maximum(totals, 1) + SMOOTHING * pooled * (totals > 0)


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    """p(s | class) as `shape` (M, c), p(k | class) as `colour` (N, c), and what the pairs add to them.

    Pair s * N + k has been seen in `sightings` (M * N,) images. The pairs numbered `bound` (b,), in rising
    order, refute independence and have `class_given_bound` (b, c).
    """

    shape: Floats
    colour: Floats
    sightings: Floats
    bound: Integers
    class_given_bound: Floats


def class_statistics(words: Sequence[Words], labels: Flags, sizes: Sizes, rows: Integers) -> ClassStatistics:
    """Count the `rows` of `words`, whose `labels` are (n, c).

    A patch counts for every label of its image, and images with no label form one more class, the last. An
    image votes the square root of its count of a word, as in its histogram, and once for each pair it shows.
    """
    unlabelled = ~labels.any(axis=1)
    classes = np.column_stack([labels, unlabelled]) if unlabelled.any() else labels
    shape, colour = (np.zeros((classes.shape[1], size)) for size in sizes)
    pairs = np.zeros((sizes[0] * sizes[1], classes.shape[1]), dtype=np.min_scalar_type(len(rows)))
    for row in rows.tolist():
        image, own = words[row], np.flatnonzero(classes[row])
        shape[own] += np.sqrt(np.bincount(image["shape"], minlength=sizes[0]))
        colour[own] += np.sqrt(np.bincount(image["colour"], minlength=sizes[1]))
        # Indexed addition counts a repeated index once.
        pairs[(image["shape"].astype(np.intp) * sizes[1] + image["colour"])[:, None], own] += 1
    cues = word_given_class(shape.T), word_given_class(colour.T)
    return ClassStatistics(*cues, pairs.sum(axis=1, dtype=np.float64), *bound_pairs(pairs, *cues))


def bound_pairs(pairs: Integers, shape: Floats, colour: Floats) -> tuple[Integers, Floats]:
    """The words (b,) whose counts in `pairs` (M * N, c) refute independence, and p(class | word) (b, c).

    A G-test against p(s | class) * p(k | class), with Wilson and Hilferty's (1931) chi-squared quantile.
    Counts that chance explains are left out because clusters built on them memorise the training images.
    """
    totals = pairs.sum(axis=0, dtype=np.float64)
    freedom = max(int(np.count_nonzero(totals)) - 1, 1)
    critical = freedom * (1 - 2 / (9 * freedom) + SIGNIFICANCE * sqrt(2 / (9 * freedom))) ** 3
    expected = ProductWords(shape * totals, colour)
    bound, posteriors = [], []
    for block in blocks(len(pairs), _BLOCK_PAIRS):
        seen = pairs[block].astype(np.float32)
        shares = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
        statistic = 2 * np.vecdot(seen, np.log((shares + 1e-9) / (expected[block] + 1e-9)))
        refuting = np.flatnonzero(statistic > critical)
        # One more sighting, spread as expected, keeps a class that never showed the pair possible.
        likelihoods = (seen[refuting] + expected[block][refuting]) / np.maximum(totals, 1)
        bound.append(block.start + refuting)
        posteriors.append((likelihoods / likelihoods.sum(axis=1, keepdims=True)).astype(np.float32))
    return np.concatenate(bound), np.concatenate(posteriors)


class ProductModel:
    """p(class | word) for any slice of the M * N words, with every class equally likely."""

    def __init__(self, statistics: ClassStatistics, alpha: float) -> None:
        self._statistics = statistics
        factors = statistics.shape**alpha, statistics.colour ** (1 - alpha)
        self._independent = ProductWords(*(cue / np.maximum(cue.sum(axis=0), 1e-12) for cue in factors))

    def __getitem__(self, words: slice, /) -> Floats:
        block, bound = self._independent[words], self._statistics.bound
        start = words.start or 0
        inside = slice(*np.searchsorted(bound, (start, start + len(block))))
        block[bound[inside] - start] = self._statistics.class_given_bound[inside]
        return block


def learn_clusters(statistics: ClassStatistics, alpha: float, *, seed: int = 0) -> Integers:
    """Uint16 (M, N): the cluster of each pair of words. Clusters are numbered from 0, without gaps."""
    model = ProductModel(statistics, alpha)
    clusters = min(CLUSTERS, len(statistics.shape))
    assignment = compress(model, statistics.sightings, clusters, iterations=ITERATIONS, seed=seed)
    numbers = np.unique(assignment, return_inverse=True)[1]
    return numbers.astype(np.uint16).reshape(len(statistics.shape), len(statistics.colour))
