"""Learning the operators of RIS: the product's solver against a general QP solver on Eq. 9, and at scale.

    python -m benchmarks.operators

The posteriors are synthetic: noisy for images and cleaner for texts.
"""

import resource
import sys
import time

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.semantics.ris.operators import Solver, learn_operators, quadratic_operator, simplex_operator
from lookalike.semantics.ris.posteriors import log_softmax
from lookalike.semantics.ris.regularisation import Regulariser

EXAMPLES = 50


def posteriors(classes: int) -> tuple[Floats, Floats, Flags]:
    random = np.random.default_rng(0)
    labels = np.repeat(np.eye(classes, dtype=bool), EXAMPLES, axis=0)
    images, texts = (
        np.exp(log_softmax(1.5 * random.standard_normal(labels.shape) + signal * labels)).astype(np.float32)
        for signal in (3, 6)
    )
    return images, texts, labels


def timed(classes: int, solve: Solver, repeats: int) -> tuple[float, Floats]:
    """The least seconds of `repeats` runs, which leaves out compiling and importing, and the operators."""
    lesson, seconds = posteriors(classes), []
    for _ in range(repeats):
        began = time.perf_counter()
        operators = learn_operators(*lesson, solve)
        seconds.append(time.perf_counter() - began)
    return min(seconds), operators


def main() -> None:
    ours, general = (timed(20, solve, 3)[0] for solve in (simplex_operator, quadratic_operator))
    print(
        f"20 concepts, {EXAMPLES} examples each: {ours:.4f} s against {general:.2f} s for Eq. 9 by Clarabel"
    )
    print(f"  {general / ours:.0f} times as fast")

    seconds, operators = timed(397, simplex_operator, 1)
    images, texts, _ = posteriors(397)
    began = time.perf_counter()
    regularised = Regulariser(operators, images, texts).regularise(images, texts)
    print(f"397 concepts, {EXAMPLES} examples each: {seconds:.1f} s to learn")
    print(f"  {time.perf_counter() - began:.1f} s to regularise {len(images):,} images")
    drift = np.abs(regularised.sum(axis=1) - 1).max()
    print(f"  least entry {regularised.min():.1e}, sums within {drift:.1e} of 1")
    # Linux counts in kibibytes and macOS in bytes.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"  peak memory {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
