"""The format of a backup: a tar of the database, its origin, the data folder's files, and an empty LAST.

Each member's SHA-256 is its pax comment, which other programs ignore. Format 1 lacks that and the origin.
"""

import hashlib
import io
import os
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import IO

from pydantic import BaseModel, ValidationError

from lookalike.errors import UserError

DATABASE, ORIGIN, SECRET = "database.sqlite3", "origin.json", "secret.key"
FOLDERS = ("originals", "derived/models", "derived/thumbnails", "derived/previews")
LAST = "complete"  # a tar that is cut short between members reads without an error
BLOCK_BYTES = 2**20


class Origin(BaseModel):
    site: str
    taken: float  # seconds since 1970
    ancestors: dict[str, float]  # as in `Identity`
    busy: list[str]  # the subjects of the runs that were under way


class BrokenBackupError(UserError):
    def __init__(self, file: Path) -> None:
        super().__init__(f"{file} is not a whole Lookalike backup.")


@dataclass(frozen=True)
class Member:
    name: str
    checksum: str  # as recorded
    modified: int  # nanoseconds
    stream: IO[bytes]

    def copy(self, target: IO[bytes] | None = None) -> str:
        """Read the content, into `target` if one is given. Returns its checksum as it now is."""
        found = hashlib.sha256()
        while block := self.stream.read(BLOCK_BYTES):
            found.update(block)
            if target:
                target.write(block)
        return found.hexdigest()

    def read(self) -> bytes:
        """The content of a small member."""
        return self.stream.read(BLOCK_BYTES * 16)

    def matches(self, checksum: str) -> bool:
        return self.checksum in ("", checksum)


class Writer(tarfile.TarFile):
    def add_stream(self, name: str, stream: IO[bytes], size: int, modified: int = 0) -> None:
        """Add the first `size` bytes: an upload may grow meanwhile."""
        checksum = hashlib.sha256()
        for start in range(0, size, BLOCK_BYTES):
            checksum.update(stream.read(min(BLOCK_BYTES, size - start)))
        stream.seek(0)
        info = tarfile.TarInfo(name)
        info.size, info.mode = size, 0o600
        info.pax_headers = {"comment": checksum.hexdigest(), "mtime": f"{Decimal(modified).scaleb(-9):f}"}
        self.addfile(info, stream)
        _forget_members(self)

    def add_file(self, name: str, stream: IO[bytes]) -> None:
        status = os.fstat(stream.fileno())
        self.add_stream(name, stream, status.st_size, status.st_mtime_ns)

    def add_bytes(self, name: str, data: bytes) -> None:
        self.add_stream(name, io.BytesIO(data), len(data))


@contextmanager
def reading(file: Path) -> Iterator[Iterator[Member]]:
    """The files in a backup, in order."""

    def members(archive: tarfile.TarFile) -> Iterator[Member]:
        while (info := archive.next()) and info.name != LAST:
            _forget_members(archive)
            if not (info.isfile() and (stream := archive.extractfile(info))):
                raise BrokenBackupError(file)
            modified = int(Decimal(info.pax_headers.get("mtime", info.mtime)).scaleb(9))
            yield Member(info.name, info.pax_headers.get("comment", ""), modified, stream)
        if not info:
            raise BrokenBackupError(file)

    try:
        with tarfile.open(file) as archive:
            yield members(archive)
    except (tarfile.TarError, EOFError, InvalidOperation, ValidationError) as error:
        raise BrokenBackupError(file) from error


def _forget_members(archive: tarfile.TarFile) -> None:
    """tarfile would keep a record of each of millions."""
    vars(archive)["members"].clear()
