"""Reading and writing rows of a large array file without keeping it in the process's memory."""

import weakref
from pathlib import Path
from typing import Self

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lookalike.rows import Rows, numbered
from lookalike.stacks import Order, Stack


class ArrayFile(Stack):
    """A .npy file (n, d), indexed by rows. It outlives its file's name."""

    def __init__(self, file: Path, *, writable: bool = False) -> None:
        mapped = np.load(file, "r")
        self._stream, self._offset = file.open("r+b" if writable else "rb"), mapped.offset
        weakref.finalize(self, self._stream.close)
        super().__init__(Order.plain(len(mapped)), [mapped], [(self._stream.fileno(), self._offset)])

    @classmethod
    def blank(cls, file: Path, shape: tuple[int, int], dtype: DTypeLike = np.float32) -> Self:
        open_memmap(file, "w+", dtype, shape)
        return cls(file, writable=True)

    def __setitem__(self, rows: Rows, values: ArrayLike) -> None:
        """Plain writes, because a full disk kills a process that writes through a memory map."""
        given = np.ascontiguousarray(values, self.dtype)
        runs = [given] if isinstance(rows, slice) else given  # a slice's rows follow each other
        for row, run in zip(numbered(rows, len(self)).tolist(), runs, strict=False):
            self._stream.seek(self._offset + row * self.shape[1] * self.dtype.itemsize)
            self._stream.write(run.data)
        self._stream.flush()


Matrix = NDArray | Stack  # in memory, or in files
