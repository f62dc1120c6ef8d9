"""Read-only files whose bytes are worked out as they are asked for."""

import errno
import io
from typing import Any, BinaryIO


class RandomAccess(io.RawIOBase):
    """`size` bytes that a subclass makes from `source`. Closing it closes `source`."""

    def __init__(self, source: BinaryIO, size: int) -> None:
        self.source, self._size, self._position = source, size, 0

    def read_at(self, position: int, most: int) -> bytes:
        """From one to `most` bytes. `position` lies before the end."""
        raise NotImplementedError

    def readinto(self, buffer: Any) -> int:
        data = self.read_at(self._position, len(buffer)) if self._position < self._size else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self._size)[whence]) < 0:
            raise OSError(errno.EINVAL, "Seeking before the start")
        self._position = position
        return position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self.source.close()
        super().close()
