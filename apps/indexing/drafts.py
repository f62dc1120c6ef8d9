"""A generation's folder while it is being written."""

import json
import os
import uuid
import zlib
from collections.abc import Mapping
from functools import reduce
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import DTypeLike, NDArray

BLOCK = 8192  # images in memory at once
CHECKSUMS = "checksums.json"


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
        (self.folder / CHECKSUMS).write_text(
            json.dumps({file.name: _checksum(file) for file in self.folder.iterdir()})
        )
        for file in self.folder.iterdir():
            with file.open("r+b") as stream:
                os.fsync(stream.fileno())


def damaged_files(folder: Path) -> list[str]:
    """The files of a generation that are no longer as they were written."""
    try:
        stored = json.loads((folder / CHECKSUMS).read_text())
        return [name for name, checksum in stored.items() if _checksum(folder / name) != checksum]
    except (OSError, ValueError):
        return [CHECKSUMS]


def _checksum(file: Path) -> int:
    with file.open("rb") as stream:
        return reduce(
            lambda checksum, chunk: zlib.crc32(chunk, checksum), iter(lambda: stream.read(2**22), b""), 0
        )


def blocks(images: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, images, BLOCK)]
