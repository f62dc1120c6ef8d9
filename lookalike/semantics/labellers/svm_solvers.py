"""Dual coordinate descent for one SVM (Hsieh, Chang, Lin, Keerthi and Sundararajan 2008), in two forms.

Both maximise sum(a_i) - sum(c_i c_j (K_ij + offset)) / 2 over 0 <= a_i <= cost, where c_i = a_i y_i. The
constant `offset` stands in for the intercept, which is offset * sum(c_i), so a concept with examples on one
side only is no special case.

These stand in for scikit-learn's, which are several times as slow (`benchmarks.libraries`) and want the
kernel in float64, or the whole explicit map.
"""

# ruff: noqa: NPY002 (Numba keeps this generator for each thread, so a solution is the same on any)
import numba
import numpy as np

from lookalike.arrays import Flags, Floats, Integers

# Solved when no row's margin is further than this from where the optimum puts it.
TOLERANCE = 0.01

_MAX_PASSES = 2000
# With a kernel, checking a row is cheap and moving one reads a whole kernel row. So a pass moves only the
# rows whose violation exceeds this share of the previous pass's worst.
_WORTH_MOVING = 0.35


@numba.njit(cache=True, nogil=True, fastmath=True)
def solve_on_kernel(
    kernel: Floats, positive: Flags, rows: Integers, cost: float, offset: float
) -> tuple[Floats, Floats]:
    """Coefficients c (n,) learned from `rows` of `kernel` (n, n), and the scores (n,) of all rows."""
    coefficients, sums = np.zeros(len(kernel)), np.zeros(len(kernel), dtype=np.float32)
    curvatures = np.diag(kernel) + offset
    intercept, order, worst = 0.0, rows.copy(), 1.0
    np.random.seed(0)
    for _ in range(_MAX_PASSES):
        threshold, worst = max(TOLERANCE, _WORTH_MOVING * worst), 0.0
        np.random.shuffle(order)
        for row in order:
            score = sums[row] + intercept
            step, violation = _step(coefficients[row], score, positive[row], cost, curvatures[row])
            worst = max(worst, violation)
            if violation > threshold:
                coefficients[row] += step
                intercept += step * offset
                _add_scaled(sums, kernel[row], np.float32(step))
        if worst <= TOLERANCE:
            break
    return coefficients, sums + intercept


@numba.njit(cache=True, nogil=True, fastmath=True)
def solve_on_map(
    codes: Integers, peaks: Floats, grid: Floats, masses: Floats, positive: Flags, cost: float, offset: float
) -> Floats:
    """Coefficients c (n,) for the histograms `peaks` (d,) * `grid` (L,)[`codes` (n, d)], with no kernel.

    A bin's unary code, with the square root of each level's rise in place of 1, is an exact explicit map. The
    linear solver keeps its weights as running sums over the levels, so a score is one look-up a bin.
    `masses` (n,) are the histograms' sums.
    """
    coefficients, table = np.zeros(len(codes)), np.zeros((len(peaks), len(grid)), dtype=np.float32)
    minima = np.minimum(grid.reshape(-1, 1), grid.reshape(1, -1))
    intercept, order, active = 0.0, np.arange(len(codes)), len(codes)
    np.random.seed(0)
    for _ in range(_MAX_PASSES):
        worst, complete, place = 0.0, active == len(codes), 0
        np.random.shuffle(order[:active])
        while place < active:
            row = order[place]
            score = _look_up(table, codes[row]) + intercept
            if coefficients[row] == 0 and (score if positive[row] else -score) > 1:
                # A row beyond the margin rests until the others settle.
                active -= 1
                order[place], order[active] = order[active], row
                continue
            place += 1
            step, violation = _step(coefficients[row], score, positive[row], cost, masses[row] + offset)
            worst = max(worst, violation)
            if violation > TOLERANCE:
                coefficients[row] += step
                intercept += step * offset
                _add_row(table, codes[row], peaks, minima, np.float32(step))
        if worst <= TOLERANCE:
            if complete:
                break
            active = len(codes)
    return coefficients


@numba.njit(cache=True, nogil=True)
def _step(
    coefficient: float, score: float, positive: bool, cost: float, curvature: float
) -> tuple[float, float]:
    """The best change to one coefficient, and the size of the projected gradient that calls for it."""
    target, low, high = (1.0, 0.0, cost) if positive else (-1.0, -cost, 0.0)
    step = min(max(coefficient + (target - score) / curvature, low), high) - coefficient
    return step, abs(target - score) if step else 0.0


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_scaled(sums: Floats, values: Floats, scale: np.float32) -> None:
    for place in range(len(sums)):
        sums[place] += scale * values[place]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _look_up(table: Floats, codes: Integers) -> float:
    total = np.float32(0)
    for b in range(len(codes)):
        total += table[b, codes[b]]
    return float(total)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_row(table: Floats, codes: Integers, peaks: Floats, minima: Floats, step: np.float32) -> None:
    for b in range(len(codes)):
        code = codes[b]
        if code > 0:
            scale = step * peaks[b]
            for level in range(table.shape[1]):
                table[b, level] += scale * minima[code, level]
