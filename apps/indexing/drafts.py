"""A generation's folder while it is being written."""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import DTypeLike, NDArray

BLOCK = 8192  # images in memory at once


class Draft:
    def __init__(self, parent: Path) -> None:
        self.folder = parent / uuid.uuid4().hex
        self.folder.mkdir(parents=True)
        self.arrays: dict[str, NDArray] = {}

    def blank(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray:
        file = self.folder / f"{name}.npy"
        self.arrays[name] = open_memmap(file, "w+", dtype, shape)
        # Writing to a mapped file that a full disk cannot back would kill the process.
        if hasattr(os, "posix_fallocate"):
            with file.open("r+b") as stream:
                os.posix_fallocate(stream.fileno(), 0, file.stat().st_size)
        return self.arrays[name]

    def put(self, arrays: Mapping[str, NDArray]) -> None:
        for name, values in arrays.items():
            self.blank(name, values.shape, values.dtype)[...] = values

    def sync(self) -> None:
        for file in self.folder.iterdir():
            with file.open("r+b") as stream:
                os.fsync(stream.fileno())


def blocks(images: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, images, BLOCK)]
