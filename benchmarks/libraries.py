"""The routines that we write ourselves against SciPy's and scikit-learn's, in processor time on one thread.

    python -m benchmarks.libraries [--images N] [--concepts N]

Each must be at least twice as fast as the library's, or give way to it. The SVMs learn from the pyramids of
synthetic visual words. Neither side's time includes making the kernel or the map, or converting it.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import sklearn
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score, pairwise_distances_argmin
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from benchmarks.training import Scenes
from lookalike.arrays import Flags, Floats
from lookalike.evaluation.metrics import average_precision
from lookalike.semantics.labellers.intersection import intersection_kernel
from lookalike.semantics.labellers.svm import SvmTrainer
from lookalike.semantics.labellers.svm_solvers import TOLERANCE, solve_on_kernel
from lookalike.visual_words.kmeans import nearest_centres
from lookalike.visual_words.portmanteau import COST, cluster_histograms
from lookalike.visual_words.product import class_statistics, learn_clusters

Contest = tuple[str, Callable[[], object], Callable[[], object]]

SIZES = 1000, 100
LEAST_RATIO = 2
FEW_IMAGES = 200  # for the library's explicit map, which takes a megabyte an image, and for its kernel


def pyramids(images: int, concepts: int) -> tuple[Floats, Flags]:
    words, truth = Scenes(concepts, SIZES, patches=2000).images(images)
    labels = np.eye(concepts, dtype=bool)[truth]
    clusters = learn_clusters(class_statistics(words, labels, SIZES, np.arange(images)), 0.87)
    return cluster_histograms(clusters, words, range(images)), labels


def on_kernel(histograms: Floats, labels: Flags) -> Contest:
    trainer, kernel = SvmTrainer(histograms, labels, kernel_bytes=0), intersection_kernel(histograms)
    rows, wide = np.arange(len(labels)), kernel.astype(np.float64)
    # Its tolerance is the gap between the worst violations on either side.
    library = SVC(kernel="precomputed", C=COST, tol=2 * TOLERANCE)
    return (
        "SVMs on a kernel, `SVC`",
        lambda: [solve_on_kernel(kernel, own, rows, COST, trainer.offset) for own in labels.T.copy()],
        lambda: [library.fit(wide, own) for own in labels.T],
    )


def on_map(histograms: Floats, labels: Flags) -> Contest:
    trainer = SvmTrainer(histograms, labels, kernel_bytes=0)
    model = trainer.fit(cost=COST)
    levels = model.peaks[:, None] * np.linspace(0, 1, model.tables.shape[1], dtype=np.float32) ** 2
    unary = (trainer.rounded()[:, :, None] >= levels[:, 1:]) * np.sqrt(np.diff(levels))
    sparse = csr_array(unary.reshape(len(labels), -1)).astype(np.float64)
    library = LinearSVC(C=COST, loss="hinge", intercept_scaling=trainer.offset**0.5, tol=2 * TOLERANCE)
    return (
        "SVMs on an explicit map, `LinearSVC`",
        lambda: trainer.fit(cost=COST),
        lambda: [library.fit(sparse, own) for own in labels.T],
    )


def contests(images: int, concepts: int) -> Iterator[Contest]:
    histograms, labels = pyramids(images, concepts)
    few, random = histograms[:FEW_IMAGES], np.random.default_rng(0)
    yield on_kernel(histograms, labels)
    yield on_map(few, labels[:FEW_IMAGES, :5])
    # min(x, z) = (x + z - |x - z|) / 2
    yield (
        "Intersection kernel, `cdist`",
        lambda: intersection_kernel(few, histograms),
        lambda: cdist(few, histograms, "cityblock"),
    )
    pictures, centres = random.random((20, 4500, 48), np.float32), random.random((SIZES[0], 48), np.float32)
    yield (
        "Nearest centres, `pairwise_distances_argmin`",
        lambda: [nearest_centres(patches, centres) for patches in pictures],
        lambda: [pairwise_distances_argmin(patches, centres) for patches in pictures],
    )
    scores = random.random(len(labels))
    yield (
        "Average precision, `average_precision_score`",
        lambda: [average_precision(scores, own) for own in labels.T],
        lambda: [average_precision_score(own, scores) for own in labels.T],
    )


def seconds(work: Callable[[], object]) -> float:
    """The least of two runs, of which the first may compile."""
    taken = []
    for _ in range(2):
        began = time.process_time()
        work()
        taken.append(time.process_time() - began)
    return min(taken)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=3000)
    parser.add_argument("--concepts", type=int, default=60)
    options, ratios = parser.parse_args(), []
    threadpool_limits(1)
    sklearn.set_config(assume_finite=True)
    print("| Routine, and the library's | Ours, ms | The library's, ms | Ratio |\n|---|---|---|---|")
    for name, *works in contests(options.images, options.concepts):
        ours, theirs = (1000 * seconds(work) for work in works)
        ratios.append(theirs / ours)
        print(f"| {name} | {ours:,.0f} | {theirs:,.0f} | {ratios[-1]:.1f} |", flush=True)
    if min(ratios) < LEAST_RATIO:
        sys.exit(f"A routine of ours is less than {LEAST_RATIO} times as fast as the library's.")


if __name__ == "__main__":
    main()
