"""Writing files that outlast a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def synced(file: Path) -> Iterator[BinaryIO]:
    """Write a file that only its owner can read. It is on the disk when the block ends."""
    with open(file, "wb", opener=partial(os.open, mode=0o600)) as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


def rename_durably(source: Path, target: Path) -> None:
    source.replace(target)
    sync_folder(target.parent)


def sync_folder(path: Path) -> None:
    if os.name == "posix":  # elsewhere a folder cannot be opened
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_durably(target: Path, data: bytes) -> None:
    """For one writer at a time. The next overwrites the draft of one that is killed."""
    with synced(draft := target.with_name(f".{target.name}.draft")) as stream:
        stream.write(data)
    rename_durably(draft, target)
