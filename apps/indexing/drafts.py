"""A generation's folder while it is being written."""

import json
import os
import uuid
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.lib.format import header_data_from_array_1_0, write_array_header_1_0
from numpy.typing import DTypeLike, NDArray

from lookalike.array_files import ArrayFile
from lookalike.rows import BLOCK, blocks

CHECKSUMS = "checksums.json"
STRIP_BYTES = 2**26  # of an array (d, n) in memory at once; short writes would leave the file slow to scan

Compute = Callable[[slice], NDArray]  # an array's part for a block of images


@dataclass(frozen=True)
class Heritage:
    """The arrays of an earlier generation that still hold for the first `images` images."""

    images: int = 0
    files: Mapping[str, Path] = field(default_factory=dict)


class Draft:
    """`records` are its large arrays, which stay in their files. `arrays` are the rest."""

    def __init__(self, parent: Path, images: int, heritage: Heritage | None = None) -> None:
        self.folder = parent / uuid.uuid4().hex
        self.folder.mkdir(parents=True)
        self.images, self.heritage = images, heritage or Heritage()
        self.arrays: dict[str, NDArray] = {}
        self.records: dict[str, ArrayFile] = {}

    def put(self, arrays: Mapping[str, NDArray]) -> None:
        for name, values in arrays.items():
            ordered = np.require(values, requirements="C")
            with self.file(name).open("wb") as stream:  # `np.save` does not say that a disk is full
                write_array_header_1_0(stream, header_data_from_array_1_0(ordered))
                stream.write(ordered.reshape(-1).data)
            self.arrays[name] = np.asarray(np.load(self.file(name), "r"))

    def blank(self, name: str, shape: tuple[int, int], dtype: DTypeLike = np.float32) -> ArrayFile:
        self.records[name] = ArrayFile.blank(self.file(name), shape, dtype)
        return self.records[name]

    def by_image(self, name: str, width: int, compute: Compute, dtype: DTypeLike = np.float32) -> ArrayFile:
        """Write an array (n, width), computing only the rows that are not inherited."""
        records, (earlier, kept) = self.blank(name, (self.images, width), dtype), self._inherited(name)
        for block in blocks(self.images):
            records[block] = earlier[block] if earlier is not None and block.stop <= kept else compute(block)
        return records

    def by_bin(self, name: str, bins: int, compute: Compute, dtype: DTypeLike = np.float32) -> ArrayFile:
        """The same for an array (bins, n)."""
        records, (earlier, kept) = self.blank(name, (bins, self.images), dtype), self._inherited(name)
        if earlier is not None:
            for row in range(bins):
                records[row, :kept] = earlier[row, :kept]
        width = BLOCK * max(STRIP_BYTES // (BLOCK * records.dtype.itemsize * max(bins, 1)), 1)
        for strip in blocks(self.images, width, start=kept):
            records[:, strip] = np.hstack([compute(block) for block in blocks(strip.stop, start=strip.start)])
        return records

    def _inherited(self, name: str) -> tuple[ArrayFile | None, int]:
        """Whole blocks only, so that every value has the last bit that a fresh build would give it."""
        if name not in self.heritage.files:
            return None, 0
        return ArrayFile(self.heritage.files[name]), self.heritage.images // BLOCK * BLOCK

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.npy"

    def sync(self) -> None:
        files = list(self.folder.iterdir())
        with ThreadPoolExecutor(len(files)) as waiting:
            flushed = waiting.map(_flush, files)
            checksums = dict(zip((file.name for file in files), _checksums(files), strict=True))
            list(flushed)
        (self.folder / CHECKSUMS).write_text(json.dumps(checksums))
        _flush(self.folder / CHECKSUMS)


def damaged_files(folder: Path) -> list[str]:
    """The files of a generation that are no longer as they were written."""
    try:
        stored = json.loads((folder / CHECKSUMS).read_text())
        found = _checksums(folder / name for name in stored)
        return [name for name, checksum in zip(stored, found, strict=True) if checksum != stored[name]]
    except (OSError, ValueError):
        return [CHECKSUMS]


def _flush(file: Path) -> None:
    with file.open("r+b") as stream:
        os.fsync(stream.fileno())


def _checksums(files: Iterable[Path]) -> list[int]:
    def checksum(file: Path) -> int:
        value = 0
        with file.open("rb") as stream:
            while chunk := stream.read(2**18):
                value = zlib.crc32(chunk, value)
        return value

    with ThreadPoolExecutor(settings.THREADS) as pool:
        return list(pool.map(checksum, files))
