"""Reading and writing parts of a large array file without keeping it in the process's memory."""

import copy
import os
import weakref
from pathlib import Path
from typing import Any, Self

import numba
import numpy as np
from numba import types
from numpy.lib.format import open_memmap
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lookalike.arrays import Integers
from lookalike.halves import in_halves
from lookalike.rows import EVERY, Rows, numbered

Key = int | Rows | tuple[int | Rows, Rows]

_pread: Any = types.ExternalFunction("pread", types.intp(types.intc, types.uintp, types.intp, types.int64))


class ArrayFile:
    """A .npy file (n, d), indexed as an array is, by rows and perhaps columns. It outlives its file's name.

    Touching one row of a memory map makes up to 2 MB around it resident, so a few searches would hold the
    whole file. This copies just what is asked for from the system's cache. Threads may read at once.
    """

    def __init__(self, file: Path, *, writable: bool = False) -> None:
        self._mapped = np.load(file, "r")
        self._stream = file.open("r+b" if writable else "rb")
        weakref.finalize(self, self._stream.close)
        self.shape: tuple[int, int] = self._mapped.shape
        self.dtype: np.dtype = self._mapped.dtype

    @classmethod
    def blank(cls, file: Path, shape: tuple[int, int], dtype: DTypeLike = np.float32) -> Self:
        open_memmap(file, "w+", dtype, shape)
        return cls(file, writable=True)

    def __len__(self) -> int:
        return self.shape[0]

    def first(self, count: int) -> Self:
        """A view of the first rows, good for as long as this one is kept."""
        view = copy.copy(self)
        view.shape = (count, self.shape[1])
        return view

    def __getitem__(self, key: Key) -> NDArray:
        rows, columns = self._parts(key)
        if isinstance(columns, slice):
            values = self._read(rows.ravel(), range(self.shape[1])[columns])
        else:
            span = _span(columns)
            values = np.empty((rows.size, len(columns)), self.dtype)
            for place, row in enumerate(rows.reshape(-1, 1)):
                values[place] = self._read(row, span)[0, columns - span.start]
        return values.reshape(*rows.shape, values.shape[1])

    def __setitem__(self, key: Key, values: ArrayLike) -> None:
        """Plain writes, because a full disk kills a process that writes through a memory map."""
        rows, columns = self._parts(key)
        span = range(self.shape[1])[columns] if isinstance(columns, slice) else _span(columns)
        width = len(span) if isinstance(columns, slice) else len(columns)
        rows, given = rows.ravel(), np.broadcast_to(np.asarray(values, self.dtype), (rows.size, width))
        if isinstance(key, slice):  # whole rows follow each other in the file
            rows, given = rows[:1], given[None][: len(rows)]
        for place, (offset, part) in enumerate(zip(self._offsets(rows, span.start), given, strict=True)):
            if not isinstance(columns, slice):
                part, scattered = self._read(rows[place : place + 1], span)[0], part
                part[columns - span.start] = scattered
            self._stream.seek(offset)
            self._stream.write(np.ascontiguousarray(part).data)
        self._stream.flush()

    def _parts(self, key: Key) -> tuple[Integers, Rows]:
        rows, columns = key if isinstance(key, tuple) else (key, EVERY)
        return numbered(rows if isinstance(rows, slice) else np.asarray(rows), len(self)), columns

    def _offsets(self, rows: Integers, column: int) -> Integers:
        return self._mapped.offset + (rows.astype(np.int64) * self.shape[1] + column) * self.dtype.itemsize

    def _read(self, rows: Integers, columns: range) -> NDArray:
        if not hasattr(os, "pread"):
            return np.array(self._mapped[rows, columns.start : columns.stop])
        values = np.empty((len(rows), len(columns)), self.dtype)
        offsets, raw = self._offsets(rows, columns.start), values.view(np.uint8)

        def fill(part: slice) -> None:
            if not _fill(self._stream.fileno(), offsets[part], raw[part]):
                raise OSError(f"Cannot read rows of {self._mapped.filename}.")

        in_halves(fill, len(rows), worth_it_from=256)
        return values


Matrix = NDArray | ArrayFile  # in memory, or in a file


def _span(columns: Integers) -> range:
    return range(columns.min(), columns.max() + 1) if len(columns) else range(0)


@numba.njit(cache=True, nogil=True)
def _fill(descriptor: int, offsets: Integers, values: NDArray[np.uint8]) -> bool:
    """Compiled, because `os.pread` would queue for the interpreter's lock after every row."""
    size, first = values.shape[1], 0
    for end in range(1, len(offsets) + 1):
        # Rows that follow each other in the file are read together, up to what one call is sure to give.
        length = (end - first) * size
        if end == len(offsets) or offsets[end] != offsets[first] + length or length > 1 << 26:
            if _pread(descriptor, values[first].ctypes.data, length, offsets[first]) != length:
                return False
            first = end
    return True
