"""What indexing measures once about a collection, so that similarities mean the same in every collection."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """Plain arrays only, so that an index can store each field as a file."""

    content_mean: Floats
    colour_mean: Floats


def measure(vectors: Floats | None, layouts: Floats) -> Calibration:
    """The calibration of images with `vectors` (n, d), if they have any, and `layouts` (99, n)."""
    content = np.zeros(0, np.float32) if vectors is None else vectors.mean(axis=0)
    return Calibration(content, np.sqrt(layouts).mean(axis=1))
