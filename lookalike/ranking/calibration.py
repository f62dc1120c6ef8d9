"""What indexing measures once about a collection, so that similarities mean the same in every collection."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Floats
from lookalike.rows import Rows, blocks

Points = Callable[[Rows], Floats]  # from rows of the index to their coordinates (m, d)

SAMPLE = 4096  # images that the mean and the covariance are estimated from
RIDGE = 0.01  # the share of the total variance that is added in every direction before inverting
SHORTEST = 1e-3  # a picture nearer than this to the mean has no direction but rounding error


@dataclass(frozen=True, eq=False)
class Calibration:
    """For the vectors, and for the square roots of the layouts: the mean (d,), each image's distance from it
    (n,), and the regularised inverse covariance (d, d). Without vectors, the first three are empty.
    """

    content_mean: Floats
    content_radii: Floats
    content_precision: Floats
    colour_mean: Floats
    colour_radii: Floats
    colour_precision: Floats


def measure(vectors: Matrix | None, layouts: Floats) -> Calibration:
    """The calibration of n >= 1 images with `vectors` (n, d), if they have any, and `layouts` (99, n)."""
    images, empty = layouts.shape[1], np.zeros(0, np.float32)
    colour = _statistics(colour_points(layouts), images)
    if vectors is None:
        return Calibration(empty, empty, empty, *colour)
    return Calibration(*_statistics(vectors.__getitem__, images), *colour)


def colour_points(layouts: Floats) -> Points:
    """Square roots make unit vectors of `layouts` (99, n), and stop large dull areas from dominating."""
    return lambda rows: np.sqrt(layouts[:, rows]).T


def radii(centred: Floats) -> Floats:
    return np.maximum(np.sqrt(np.einsum("...d,...d->...", centred, centred)), SHORTEST)


def _statistics(points: Points, images: int) -> tuple[Floats, Floats, Floats]:
    sample = points(np.sort(np.random.default_rng(0).choice(images, min(images, SAMPLE), replace=False)))
    # Counting the origin as one more image keeps a lone picture, or many copies of one, off the mean.
    mean = (sample.sum(axis=0, dtype=np.float64) / (len(sample) + 1)).astype(np.float32)
    centred = sample - mean
    covariance = (centred.T @ centred / len(sample)).astype(np.float64)
    precision = np.linalg.inv(covariance + RIDGE * np.trace(covariance) * np.eye(len(mean)))
    precision /= (precision * covariance).sum()  # x' P x is then 1 on average, like a cosine with itself
    distances = np.concatenate([radii(points(block) - mean) for block in blocks(images)])
    return mean, distances.astype(np.float32), precision.astype(np.float32)
