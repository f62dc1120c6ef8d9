"""Opening a collection's files, which other programs and people can replace at any moment."""

import errno
import hashlib
import io
import os
import random
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from django.conf import settings

from apps.library.models import Image, ImageQuerySet
from lookalike.streams import RandomAccess

BLOCK_BYTES = 2**18
PROBES = 8  # places among the ids, and files at each, that tell whether a disk is back


class ChangedError(OSError):
    def __init__(self) -> None:
        super().__init__(errno.ESTALE, "The file has changed since it was indexed")


def open_regular(path: Path) -> BinaryIO:
    """Open an ordinary file, or a link to one. A pipe or a device is an OSError, and is never waited for."""
    _require_regular(path.stat())  # merely opening a device can set it going
    with ExitStack() as on_failure:
        file = on_failure.enter_context(open(path, "rb", opener=_without_waiting))
        _require_regular(os.fstat(file.fileno()))
        on_failure.pop_all()
    return file


def open_original(image: Image) -> BinaryIO:
    """The bytes that were indexed. If the file holds others, now or later, that is a ChangedError."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(open_regular(image.file))
        original = io.BufferedReader(_Verified(file, image.size, image.digest))
        on_failure.pop_all()
    return original


@contextmanager
def copy_of_original(image: Image) -> Iterator[Path]:
    """The bytes that were indexed, in a file that nobody else writes, for a decoder in another process."""
    with open_original(image) as original, tempfile.NamedTemporaryFile(dir=settings.SCRATCH_FOLDER) as copy:
        shutil.copyfileobj(original, copy)
        copy.flush()
        yield Path(copy.name)


def any_within_reach(images: ImageQuerySet, opened: Callable[[Image], BinaryIO]) -> bool:
    """Whether some of their files can be `opened`. Of many, a different sample is tried each time."""
    images = images.order_by("pk")
    ids = images.values_list("pk", flat=True)
    if (first := ids.first()) is None:
        return False
    last, tried = ids.last() or first, set[Image]()
    for start in (first, *(random.randint(first, last) for _ in range(PROBES))):
        for image in set(images.filter(pk__gte=start)[:PROBES]) - tried:
            tried.add(image)
            with suppress(OSError), opened(image) as file:
                file.read(1)
                return True
    return False


class _Verified(RandomAccess):
    """Hashes the whole file once, and notes the hash's state between blocks.

    A block that is read later must lead from its state to the next. So no byte goes unchecked, even if the
    file is overwritten during a download, and neither memory nor the disk has to hold a copy.
    """

    def __init__(self, file: BinaryIO, size: int, digest: str) -> None:
        super().__init__(file, size)
        if os.fstat(file.fileno()).st_size != size:
            raise ChangedError
        self._states: list[Any] = [hashlib.sha256()]
        self._number, self._block = -1, b""
        for number in range(-(-size // BLOCK_BYTES)):
            self._states.append(self._read_block(number)[1])
        if self._states[-1].hexdigest() != digest:
            raise ChangedError

    def read_at(self, position: int, most: int) -> bytes:
        number, start = divmod(position, BLOCK_BYTES)
        if number != self._number:
            block, state = self._read_block(number)
            if state.digest() != self._states[number + 1].digest():
                raise ChangedError
            self._number, self._block = number, block
        return self._block[start : start + most]

    def _read_block(self, number: int) -> tuple[bytes, Any]:
        self.source.seek(number * BLOCK_BYTES)
        block, state = self.source.read(BLOCK_BYTES), self._states[number].copy()
        state.update(block)
        return block, state


def _without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))  # Windows has neither the flag nor such pipes


def _require_regular(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not an ordinary file")
