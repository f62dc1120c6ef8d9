"""The index's files: written once, checked by their names, and opened once in each process."""

import json
import os
import uuid
import weakref
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from apps.indexing.store.format import ENDS, Columns, Ragged
from apps.library.files.writing import drafted

Opened = TypeVar("Opened")

DAMAGE = (FileNotFoundError, ValueError, EOFError, KeyError)  # as opening reports it
_DTYPES = {"BOOL": "?"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "FIU" for size in (1, 2, 4, 8)
}
_opened: weakref.WeakValueDictionary[Path, Any] = weakref.WeakValueDictionary()


def shared(file: Path, open_: Callable[[Path], Opened]) -> Opened:
    """What `open_` gave for this file, while anybody holds that. So a new snapshot opens only what is new."""
    if (known := _opened.get(file)) is None:
        known = _opened[file] = open_(file)
    return known


class ColumnFile:
    """`mapped` columns, and the `sources` to read each from instead. Both outlive the file's name."""

    def __init__(self, file: Path) -> None:
        stream = file.open("rb")
        weakref.finalize(self, stream.close)
        whole = np.asarray(np.memmap(stream, np.uint8, "r"))
        stream.seek(0)  # touching the map would make 2 MB of it resident
        start = 8 + min(int.from_bytes(stream.read(8), "little"), len(whole))
        self.mapped: dict[str, NDArray] = {}
        self.sources: dict[str, tuple[int, int]] = {}  # a file descriptor and an offset
        for name, entry in json.loads(stream.read(start - 8)).items():  # the library itself would copy
            first, end = (start + offset for offset in entry["data_offsets"])
            self.mapped[name] = whole[first:end].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
            self.sources[name] = stream.fileno(), first


def write_columns(folder: Path, label: str, columns: Columns) -> str:
    arrays = {name: each.values if isinstance(each, Ragged) else each for name, each in columns.items()}
    arrays |= {name + ENDS: each.ends for name, each in columns.items() if isinstance(each, Ragged)}
    with drafted(folder) as draft:
        draft.write_bytes(
            safetensors.numpy.save({name: np.require(each, None, "C") for name, each in arrays.items()})
        )
        return sealed(draft, f"{label}.safetensors")


def sealed(draft: Path, name: str) -> str:
    """Put `draft` on the disk for good, under a new name like `name`, which is returned."""
    with draft.open("r+b") as stream:
        os.fsync(stream.fileno())
    label, suffix = name.split(".")
    return draft.rename(draft.with_name(f"{label}.{uuid.uuid4().hex[:12]}.{_crc(draft)}.{suffix}")).name


def damaged_files(folder: Path, names: Iterable[str]) -> list[str]:
    """Those that are no longer as they were written."""
    return sorted(name for name in names if not _is_sound(folder / name))


def checked(file: Path) -> ColumnFile:
    """For files that are small enough to check whenever they are opened."""
    if not _is_sound(file):
        raise ValueError(f"{file} is damaged.")
    return ColumnFile(file)


def _is_sound(file: Path) -> bool:
    try:
        return _crc(file) == file.name.split(".")[-2]
    except FileNotFoundError:
        return False


def _crc(file: Path) -> str:
    value = 0
    with file.open("rb") as stream:
        while chunk := stream.read(2**18):
            value = zlib.crc32(chunk, value)
    return f"{value:08x}"
