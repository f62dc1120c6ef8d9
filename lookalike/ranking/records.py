"""Reading rows of a large array file without keeping them in the process's memory."""

import os
import weakref
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from lookalike.arrays import Integers
from lookalike.ranking.rows import Rows, numbered

_pread: Any = types.ExternalFunction("pread", types.intp(types.intc, types.uintp, types.intp, types.int64))


class Records:
    """The rows of a .npy file (n, d), which stay readable after the file is deleted.

    Touching one row of a memory map makes up to 2 MB around it resident, so a few searches would hold the
    whole file. This copies just the rows from the system's cache.
    """

    def __init__(self, file: Path) -> None:
        self._mapped = np.load(file, "r")
        self._descriptor = os.open(file, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)

    def __getitem__(self, rows: Rows) -> NDArray:
        """(m, d)."""
        mapped = self._mapped
        if not hasattr(os, "pread"):
            return np.array(mapped[rows])
        numbers = numbered(rows, len(mapped))
        values = np.empty((len(numbers), mapped.shape[1]), mapped.dtype)
        offsets = mapped.offset + numbers.astype(np.int64) * mapped.strides[0]
        if not _read(self._descriptor, offsets, values.view(np.uint8)):
            raise OSError(f"Cannot read rows of {mapped.filename}.")
        return values


@numba.njit(cache=True, nogil=True)
def _read(descriptor: int, offsets: Integers, values: NDArray[np.uint8]) -> bool:
    """Compiled, because `os.pread` would queue for the interpreter's lock after every row."""
    size = values.shape[1]
    for row in range(len(offsets)):
        if _pread(descriptor, values[row].ctypes.data, size, offsets[row]) != size:
            return False
    return True
