"""Concept probabilities from Portmanteau vocabularies (Khan, van de Weijer, Bagdanov and Vanrell 2011).

An image is the spatial pyramid of its patches' clusters, read by one intersection-kernel SVM per concept.
Each alpha is validated on its own, so that workers can share the training.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.evaluation.metrics import mean_average_precision
from lookalike.progress import OnProgress, no_progress
from lookalike.rows import blocks
from lookalike.semantics.labellers.platt import assign_folds, fit_pooled_platt, platt_probabilities
from lookalike.semantics.labellers.svm import IntersectionSvm, SvmTrainer
from lookalike.visual_words.product import class_statistics, learn_clusters
from lookalike.visual_words.pyramid import REGIONS, pyramid_histogram
from lookalike.visual_words.vocabularies import Sizes, Words

ALPHAS = (0.5, 0.75, 0.87, 0.95)
FOLDS = 3
# The SVM's C, for histograms that sum to 1. Cross-validated accuracy on photos is level from 10 upwards.
COST = 30.0

_BLOCK_IMAGES = 1024


@dataclass(frozen=True, eq=False)
class PortmanteauLabeller:
    """Everything that labels an image from its visual words, as plain arrays.

    `clusters` (M, N) is the cluster of each shape word and colour word, at the chosen `alpha` (a 0-d array).
    `concept_shares` (J, c) is p(concept | cluster) in the training images, with concepts equally likely.
    `peaks`, `tables` and `svm_intercepts` are the `IntersectionSvm`, and `slopes` and `intercepts` (c,)
    calibrate it. `held_out` (c, n) holds the training rows' probabilities, from models that did not see them.
    """

    alpha: Floats
    clusters: Integers
    concept_shares: Floats
    peaks: Floats
    tables: Floats
    svm_intercepts: Floats
    slopes: Floats
    intercepts: Floats
    held_out: Floats

    @property
    def cluster_concepts(self) -> Integers:
        """The concept (J,) that each cluster speaks for most."""
        return self.concept_shares.argmax(axis=1)

    def clusters_of(self, words: Words) -> Integers:
        """The cluster (p,) of each of one image's `words`."""
        return _clusters_of(self.clusters, words)

    def histograms(self, words: Sequence[Words]) -> Floats:
        """Float32 (n, d): each image's spatial pyramid of clusters."""
        return cluster_histograms(self.clusters, words, range(len(words)))

    def probabilities(self, words: Sequence[Words]) -> Floats:
        """Float32 (c, n): the probability that each image shows each concept, independently of the others."""
        svm = IntersectionSvm(self.peaks, self.tables, self.svm_intercepts)
        probabilities = np.empty((len(self.slopes), len(words)), dtype=np.float32)
        for rows in blocks(len(words), _BLOCK_IMAGES):
            scores = svm.scores(cluster_histograms(self.clusters, words, range(len(words))[rows]))
            probabilities[:, rows] = platt_probabilities(scores, self.slopes, self.intercepts).T
        return probabilities


def train_portmanteau(
    words: Sequence[Words], labels: Flags, sizes: Sizes, *, seed: int = 0, progress: OnProgress = no_progress
) -> PortmanteauLabeller:
    """Validate each of ALPHAS and fit the best, for n images' `words` and their `labels` (n, c).

    `sizes` are the vocabularies' M and N. An image may have any number of labels, and `words` may be lazy.
    """
    trials = {}
    for done, alpha in enumerate(ALPHAS):
        progress(done, len(ALPHAS) + 1)
        trials[alpha] = validate_alpha(words, labels, sizes, alpha, seed=seed)
    progress(len(ALPHAS), len(ALPHAS) + 1)
    labeller = fit_portmanteau(words, labels, sizes, trials, seed=seed)
    progress(len(ALPHAS) + 1, len(ALPHAS) + 1)
    return labeller


def validate_alpha(
    words: Sequence[Words],
    labels: Flags,
    sizes: Sizes,
    alpha: float,
    *,
    seed: int = 0,
    progress: OnProgress = no_progress,
) -> Floats:
    """Float32 (n, c): out-of-fold SVM scores. DITC reads the labels, so each fold has its own clusters."""
    _check(words, labels)
    folds = assign_folds(labels, FOLDS, seed=seed)
    scores = np.zeros(labels.shape, dtype=np.float32)
    for fold in range(FOLDS):
        learning, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if len(learning) and len(held_out):
            clusters = learn_clusters(class_statistics(words, labels, sizes, learning), alpha, seed=seed)
            svm = SvmTrainer(cluster_histograms(clusters, words, learning.tolist()), labels[learning]).fit(
                cost=COST
            )
            scores[held_out] = svm.scores(cluster_histograms(clusters, words, held_out.tolist()))
        progress(fold + 1, FOLDS)
    return scores


def fit_portmanteau(
    words: Sequence[Words],
    labels: Flags,
    sizes: Sizes,
    trials: Mapping[float, Floats],
    *,
    seed: int = 0,
    progress: OnProgress = no_progress,
) -> PortmanteauLabeller:
    """Fit every row at the alpha with the best `validate_alpha` scores in `trials`, and calibrate on them."""
    _check(words, labels)
    alpha = max(sorted(trials), key=lambda tried: merit(trials[tried], labels))
    clusters = learn_clusters(
        class_statistics(words, labels, sizes, np.arange(len(labels))), alpha, seed=seed
    )
    progress(1, 3)
    histograms = cluster_histograms(clusters, words, range(len(words)))
    svm = SvmTrainer(histograms, labels).fit(cost=COST)
    progress(2, 3)
    calibrating, examples = np.array(trials[alpha]), labels.sum(axis=0)
    # Holding out a concept's only example, or its only counter-example, leaves nothing to learn from.
    if (lone := (examples == 1) | (examples == len(labels) - 1)).any():
        calibrating[:, lone] = svm.scores(histograms)[:, lone]
    slopes, intercepts = fit_pooled_platt(calibrating, labels)
    held_out = platt_probabilities(trials[alpha], slopes, intercepts).T.astype(np.float32, order="C")
    shares = _concept_shares(histograms, labels)
    progress(3, 3)
    return PortmanteauLabeller(
        np.array(alpha), clusters, shares, svm.peaks, svm.tables, svm.intercepts, slopes, intercepts, held_out
    )


def merit(scores: Floats, labels: Flags) -> float:
    """What validation maximises: mean average precision of `scores` (n, c), steadier than accuracy."""
    return mean_average_precision(scores.T, labels.T)


def cluster_histograms(clusters: Integers, words: Sequence[Words], rows: Sequence[int]) -> Floats:
    """Float32 (len(rows), d): the spatial pyramids of the `rows` of `words`, under `clusters` (M, N)."""
    size = int(clusters.max()) + 1
    histograms = np.empty((len(rows), len(REGIONS) * size), dtype=np.float32)
    for histogram, row in zip(histograms, rows, strict=True):
        image = words[row]
        histogram[:] = pyramid_histogram(_clusters_of(clusters, image), image["cell"], size)
    return histograms


def _clusters_of(clusters: Integers, words: Words) -> Integers:
    return np.asarray(clusters[words["shape"], words["colour"]])


def _concept_shares(histograms: Floats, labels: Flags) -> Floats:
    whole_picture = histograms[:, : histograms.shape[1] // len(REGIONS)]
    means = whole_picture.T @ (labels / np.maximum(labels.sum(axis=0), 1)).astype(np.float32)
    return means / np.maximum(means.sum(axis=1, keepdims=True), 1e-12)


def _check(words: Sequence[Words], labels: Flags) -> None:
    if not labels.size or len(labels) != len(words):
        raise ValueError("Training needs at least one image and one concept, and labels for each image.")
