"""One intersection-kernel SVM per concept, whose size and speed do not depend on its support vectors.

The decision is a sum of one piecewise-linear function per bin, with a corner at each support vector's value
(Maji, Berg and Malik 2008). Training rounds each bin to a few levels, so every corner lies on a level, and
interpolating in a table of the levels gives the kernel expansion exactly, for any histogram.
"""

from dataclasses import dataclass

import numba
import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.rows import blocks
from lookalike.semantics.labellers.intersection import intersection_kernel
from lookalike.semantics.labellers.svm_solvers import solve_on_kernel, solve_on_map

# The largest kernel matrix that training holds: 23,170 rows.
KERNEL_BYTES = 2 << 30

# The tables have the most levels that fit in _TABLE_BYTES, or else the fewest.
_LEVELS = (16, 32, 64)
_TABLE_BYTES = 128 << 20
_BLOCK_ROWS = 256
# A larger offset frees the intercept further, but makes the rows more alike, which slows the solvers.
_OFFSET_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class IntersectionSvm:
    """`tables` (d, L, c) hold each bin's function at its L levels, `peaks` (d,) * `level_grid(L)`.

    A bin's peak is its largest training value, beyond which its function is flat. `intercepts` is (c,).
    """

    peaks: Floats
    tables: Floats
    intercepts: Floats

    def scores(self, histograms: Floats) -> Floats:
        """Float32 (n, c): each concept's decision for `histograms` (n, d). The margins are -1 and 1."""
        if histograms.shape[1] != len(self.peaks):
            raise ValueError(f"The SVM reads {len(self.peaks)} bins, not {histograms.shape[1]}.")
        scores = np.zeros((len(histograms), len(self.intercepts)), dtype=np.float32)
        grid = level_grid(self.tables.shape[1])
        for rows in blocks(len(histograms), _BLOCK_ROWS):
            block = np.ascontiguousarray(histograms[rows], dtype=np.float32)
            _interpolate(block, self.peaks, grid, self.tables, scores[rows])
        scores += self.intercepts
        return scores


def level_grid(levels: int) -> Floats:
    """Levels from 0 to 1, evenly spaced in the square root, where a count's noise is the same everywhere."""
    return np.linspace(0, 1, levels, dtype=np.float32) ** 2


class SvmTrainer:
    """Non-negative `histograms` (n, d) and `labels` (n, c), made ready to be fitted at any cost C.

    A row may have any number of labels. If the kernel matrix needs more than `kernel_bytes`, training uses an
    explicit map, which reaches the same optimum.
    """

    def __init__(self, histograms: Floats, labels: Flags, *, kernel_bytes: int = KERNEL_BYTES) -> None:
        if not len(labels) or len(labels) != len(histograms):
            raise ValueError("Training needs at least one histogram, and a row of labels for each.")
        self._labels = labels
        self._peaks = histograms.max(axis=0).astype(np.float32)
        if not (histograms.min() >= 0 and np.isfinite(self._peaks).all()):
            raise ValueError("Histograms must be finite and not negative.")
        affordable = _TABLE_BYTES / max(4 * histograms.shape[1] * labels.shape[1], 1)
        self._grid = level_grid(max((n for n in _LEVELS if n <= affordable), default=_LEVELS[0]))
        self._codes = np.empty(histograms.shape, dtype=np.uint8)
        self._masses = np.empty(len(histograms))
        for rows in blocks(len(histograms), _BLOCK_ROWS):
            block = np.ascontiguousarray(histograms[rows], dtype=np.float32)
            _round(block, self._peaks, self._grid, self._codes[rows], self._masses[rows])
        self.offset = _offset(self._masses)
        fits = 4 * len(labels) ** 2 <= kernel_bytes
        self._kernel = intersection_kernel(self.rounded()) if fits else None

    def rounded(self) -> Floats:
        """The histograms (n, d) that training sees: each value at its bin's nearest level."""
        rounded = self._grid[self._codes]
        rounded *= self._peaks
        return rounded

    def fit(self, *, cost: float) -> IntersectionSvm:
        """The SVMs learned from every row."""
        tables = np.empty((len(self._peaks), len(self._grid), self._labels.shape[1]), dtype=np.float32)
        intercepts = np.empty(self._labels.shape[1], dtype=np.float32)
        for concept, positive in enumerate(self._labels.T):
            coefficients = self._solve(positive.copy(), float(cost))
            tables[:, :, concept] = _tabulate(self._codes, coefficients, self._peaks, self._grid)
            intercepts[concept] = self.offset * coefficients.sum()
        return IntersectionSvm(self._peaks, tables, intercepts)

    def _solve(self, positive: Flags, cost: float) -> Floats:
        """Each row's coefficient (n,) for one concept."""
        if self._kernel is None:
            return solve_on_map(
                self._codes, self._peaks, self._grid, self._masses, positive, cost, self.offset
            )
        return solve_on_kernel(self._kernel, positive, np.arange(len(positive)), cost, self.offset)[0]


def held_out_scores(kernel: Floats, labels: Flags, held_out: Flags, *, cost: float) -> Floats:
    """Float32 (h, c): scores of the rows flagged in `held_out` (n,), from SVMs trained on the others.

    `kernel` (n, n) is any kernel matrix, such as a weighted sum of `intersection_kernel`s.
    """
    offset, rows = _offset(kernel.diagonal()), np.flatnonzero(~held_out)
    kernel = np.ascontiguousarray(kernel, dtype=np.float32)
    scores = np.empty((len(labels) - len(rows), labels.shape[1]), dtype=np.float32)
    for concept, positive in enumerate(labels.T):
        scores[:, concept] = solve_on_kernel(kernel, positive.copy(), rows, float(cost), offset)[1][held_out]
    return scores


def out_of_fold_scores(kernel: Floats, labels: Flags, folds: Integers, *, cost: float) -> Floats:
    """Float32 (n, c): `held_out_scores` for each of the `folds` (n,) in turn."""
    scores = np.empty(labels.shape, dtype=np.float32)
    for fold in np.unique(folds):
        scores[folds == fold] = held_out_scores(kernel, labels, folds == fold, cost=cost)
    return scores


def _offset(self_similarities: Floats) -> float:
    """The constant added to the kernel for the intercept. It follows the kernel's scale."""
    return _OFFSET_SHARE * float(self_similarities.mean(dtype=np.float64)) or 1.0


@numba.njit(cache=True, nogil=True)
def _locate(value: float, peak: float, grid: Floats) -> tuple[int, float]:
    """The level below a positive `value`, and how far `value` lies towards the next, from 0 to 1."""
    share = value / peak if value < peak else 1.0
    level = min(int(np.sqrt(share) * (len(grid) - 1)), len(grid) - 2)
    return level, (share - grid[level]) / (grid[level + 1] - grid[level])


@numba.njit(cache=True, nogil=True)
def _round(histograms: Floats, peaks: Floats, grid: Floats, codes: Integers, masses: Floats) -> None:
    codes[:], masses[:] = 0, 0
    for row in range(len(histograms)):
        for b in range(len(peaks)):
            if histograms[row, b] > 0:
                level, onward = _locate(histograms[row, b], peaks[b], grid)
                codes[row, b] = level + (onward > 0.5)
                masses[row] += peaks[b] * grid[codes[row, b]]


@numba.njit(cache=True, nogil=True)
def _tabulate(codes: Integers, coefficients: Floats, peaks: Floats, grid: Floats) -> Floats:
    """(d, L): h(t) = sum(c_l x_l for x_l <= t) + t * sum(c_l for x_l > t), at each level t of each bin."""
    table = np.zeros((len(peaks), len(grid)))
    for row in np.flatnonzero(coefficients):
        for b in range(len(peaks)):
            table[b, codes[row, b]] += coefficients[row]
    for b in range(len(peaks)):
        below, above = 0.0, table[b].sum()
        for level in range(len(grid)):
            below += table[b, level] * grid[level]
            above -= table[b, level]
            table[b, level] = peaks[b] * (below + grid[level] * above)
    return table


@numba.njit(cache=True, nogil=True)
def _interpolate(histograms: Floats, peaks: Floats, grid: Floats, tables: Floats, scores: Floats) -> None:
    # Bins are the outer loop, so that a bin's table is fetched once for the whole block of rows.
    for b in range(len(peaks)):
        for row in range(len(histograms)):
            if histograms[row, b] > 0:
                level, onward = _locate(histograms[row, b], peaks[b], grid)
                lower, upper, sums = tables[b, level], tables[b, level + 1], scores[row]
                weight = np.float32(onward)
                for concept in range(len(sums)):
                    sums[concept] += lower[concept] + weight * (upper[concept] - lower[concept])
