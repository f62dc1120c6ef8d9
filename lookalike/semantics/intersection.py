"""The histogram intersection kernel, K(x, z) = sum of min(x_b, z_b) over the bins b."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from lookalike.arrays import Floats

# Two tiles of this many rows stay in the processor's cache while every pair between them is compared.
_TILE_ROWS = 64
_TILE_BINS = 1280


def intersection_kernel(histograms: Floats, others: Floats | None = None, *, threads: int = 1) -> Floats:
    """Float32 (n, m): the kernel between `histograms` (n, d) and `others` (m, d), by default themselves."""
    left = np.ascontiguousarray(histograms, dtype=np.float32)
    right = left if others is None else np.ascontiguousarray(others, dtype=np.float32)
    if left.shape[1] != right.shape[1]:
        raise ValueError(f"Histograms of {left.shape[1]} and {right.shape[1]} bins cannot be compared.")
    kernel = np.zeros((len(left), len(right)), dtype=np.float32)

    def fill(top: int) -> None:
        _fill_band(left, right, top, others is None, kernel)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, range(0, len(left), _TILE_ROWS)))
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
    stop, last_row, last_column = start + _TILE_BINS, len(rows) - 1, len(columns) - 1
    x0, x1 = rows[row][start:stop], rows[min(row + 1, last_row)][start:stop]
    x2, x3 = rows[min(row + 2, last_row)][start:stop], rows[min(row + 3, last_row)][start:stop]
    z0, z1 = columns[column][start:stop], columns[min(column + 1, last_column)][start:stop]
    z2 = columns[min(column + 2, last_column)][start:stop]
    z3 = columns[min(column + 3, last_column)][start:stop]
    s0 = s1 = s2 = s3 = (np.float32(0), np.float32(0), np.float32(0), np.float32(0))
    for b in range(len(x0)):
        z = (z0[b], z1[b], z2[b], z3[b])
        s0, s1 = _add_minima(s0, x0[b], z), _add_minima(s1, x1[b], z)
        s2, s3 = _add_minima(s2, x2[b], z), _add_minima(s3, x3[b], z)
    for down, sums in enumerate((s0, s1, s2, s3)):
        for across in range(4):
            tile[row + down, column + across] += sums[across]


_Four = tuple[np.float32, np.float32, np.float32, np.float32]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_minima(sums: _Four, x: np.float32, z: _Four) -> _Four:
    return (
        sums[0] + (x if x < z[0] else z[0]),
        sums[1] + (x if x < z[1] else z[1]),
        sums[2] + (x if x < z[2] else z[2]),
        sums[3] + (x if x < z[3] else z[3]),
    )
