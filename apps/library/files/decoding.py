"""Reading people's files in child processes, so that a decoder's crash or hang ends no request or job."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import TypeVar

from django.conf import settings

from apps.isolation import BusyError, CrashError, HangError, Isolated
from apps.library.files.small_pictures import decode_up_to
from apps.waiting import standing_aside
from lookalike import imaging, metadata
from lookalike.errors import UserError

CRASHED = "Reading it crashes the decoder."
HUNG = "Reading it takes too long."

SLOWEST_BYTES_A_SECOND = 100_000  # of a network mount
MOST_WAITING_BYTES = 500 * 10**6  # in one lane
LEAST_BYTES = 4 * 10**6  # what any waiting request counts as

Source = TypeVar("Source")
Result = TypeVar("Result")


class _Lane:
    """Children that requests queue for. Large pictures have their own, so that they hold up no small one."""

    def __init__(self, children: int) -> None:
        self._children = Isolated(children)
        self._lock = threading.Lock()
        self._waiting_bytes = 0

    @contextmanager
    def joined(self, size: int) -> Iterator[Isolated]:
        size = max(size, LEAST_BYTES)
        with self._lock:
            if self._waiting_bytes and self._waiting_bytes + size > MOST_WAITING_BYTES:
                raise BusyError("Too many files are waiting to be read. Try again in a moment.")
            self._waiting_bytes += size
        try:
            with standing_aside():
                yield self._children
        finally:
            with self._lock:
                self._waiting_bytes -= size


_BY_PIXELS = {16 * 10**6: _Lane(2), 64 * 10**6: _Lane(1), imaging.MAX_PIXELS: _Lane(1)}
_WORKBOOKS = _Lane(1)
_INDEXING = Isolated(settings.THREADS)


def decode_safely(source: Path | BytesIO) -> imaging.Picture:
    size = 0 if isinstance(source, Path) else len(source.getvalue())
    outcome: imaging.Picture | int = 0
    while isinstance(outcome, int):
        most = min(limit for limit in _BY_PIXELS if limit >= outcome)
        with _BY_PIXELS[most].joined(size) as children:
            outcome = _read(children, decode_up_to, source, most)
    return outcome


def read_for_index(read: Callable[[Source], Result], source: Source) -> Result:
    """`read(source)`, for a job that reads a file, or its pixels, on each of its threads."""
    return _read(_INDEXING, read, source)


def read_sheet_safely(data: bytes, name: str) -> metadata.Sheet:
    if not metadata.is_workbook(data):  # text tables meet no native code
        return metadata.read_sheet(data, name)
    try:
        with _WORKBOOKS.joined(len(data)) as children:
            return children.call(metadata.read_sheet, data, name)
    except CrashError as error:
        fault = "takes too long" if isinstance(error, HangError) else "crashes the decoder"
        raise UserError(f"Reading the workbook {fault}. Save it as “CSV UTF-8”.") from error


def _read(children: Isolated, read: Callable[..., Result], source: object, *more: object) -> Result:
    fetching = 0.0
    if isinstance(source, Path):
        with suppress(OSError):  # which `read` meets too
            fetching = source.stat().st_size / SLOWEST_BYTES_A_SECOND
    try:
        return children.call(read, source, *more, more_seconds=fetching)
    except CrashError as error:
        raise imaging.UnreadableImageError(HUNG if isinstance(error, HangError) else CRASHED) from error
