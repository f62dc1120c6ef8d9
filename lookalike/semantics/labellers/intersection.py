"""The histogram intersection kernel, K(x, z) = sum of min(x_b, z_b) over the bins b."""

import numba
import numpy as np

from lookalike.arrays import Floats

# A tile of this size stays in the processor's cache while another tile's rows are compared with it.
_TILE_ROWS = 64
_TILE_BINS = 3072


def intersection_kernel(histograms: Floats, others: Floats | None = None) -> Floats:
    """Float32 (n, m): the kernel between `histograms` (n, d) and `others` (m, d), by default themselves."""
    left = np.ascontiguousarray(histograms, dtype=np.float32)
    right = left if others is None else np.ascontiguousarray(others, dtype=np.float32)
    if left.shape[1] != right.shape[1]:
        raise ValueError(f"Histograms of {left.shape[1]} and {right.shape[1]} bins cannot be compared.")
    kernel = np.zeros((len(left), len(right)), dtype=np.float32)
    for top in range(0, len(left), _TILE_ROWS):
        _fill_band(left, right, top, others is None, kernel)
    return kernel


@numba.njit(cache=True, nogil=True)
def _fill_band(left: Floats, right: Floats, top: int, symmetric: bool, kernel: Floats) -> None:
    """Fills one tile's height of rows. If `symmetric`, only from the diagonal on, and their mirror image."""
    rows = left[top : top + _TILE_ROWS]
    # The tile is larger than the last rows and columns need, so that blocks of four need no special case.
    tile = np.empty((_TILE_ROWS, _TILE_ROWS), dtype=np.float32)
    for edge in range(top if symmetric else 0, len(right), _TILE_ROWS):
        columns = right[edge : edge + _TILE_ROWS]
        tile[:] = 0
        for start in range(0, left.shape[1], _TILE_BINS):
            for row in range(0, len(rows), 4):
                for column in range(0, len(columns), 4):
                    _add_block(rows, columns, row, column, start, tile)
        for row in range(len(rows)):
            for column in range(len(columns)):
                kernel[top + row, edge + column] = tile[row, column]
        if symmetric:
            for column in range(len(columns)):
                for row in range(len(rows)):
                    kernel[edge + column, top + row] = tile[row, column]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_block(rows: Floats, columns: Floats, row: int, column: int, start: int, tile: Floats) -> None:
    """Four rows against four columns. The sixteen sums stay in registers, so each load serves four pairs."""
    # Rows are indexed, not sliced, because a slice costs an atomic reference count.
    x0, x1, x2, x3 = _four_from(row, len(rows))
    z0, z1, z2, z3 = _four_from(column, len(columns))
    s0 = s1 = s2 = s3 = (np.float32(0), np.float32(0), np.float32(0), np.float32(0))
    # An unsigned index needs no check for wrapping, which lets the loop vectorise.
    for b in range(np.uint64(start), np.uint64(min(start + _TILE_BINS, rows.shape[1]))):
        z = (columns[z0, b], columns[z1, b], columns[z2, b], columns[z3, b])
        s0, s1 = _add_minima(s0, rows[x0, b], z), _add_minima(s1, rows[x1, b], z)
        s2, s3 = _add_minima(s2, rows[x2, b], z), _add_minima(s3, rows[x3, b], z)
    for down, sums in enumerate((s0, s1, s2, s3)):
        for across in range(4):
            tile[row + down, column + across] += sums[across]


@numba.njit(cache=True, nogil=True)
def _four_from(first: int, count: int) -> tuple[int, int, int, int]:
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


_Four = tuple[np.float32, np.float32, np.float32, np.float32]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_minima(sums: _Four, x: np.float32, z: _Four) -> _Four:
    return (
        sums[0] + (x if x < z[0] else z[0]),
        sums[1] + (x if x < z[1] else z[1]),
        sums[2] + (x if x < z[2] else z[2]),
        sums[3] + (x if x < z[3] else z[3]),
    )
