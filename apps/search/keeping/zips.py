"""Streaming a zip."""

import io
import stat
import time
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

CHUNK_BYTES = 2**20
EARLIEST, LATEST = 315_619_200, 4_354_732_800  # a zip's dates lie between 1980 and 2107


class Member(NamedTuple):
    name: str
    source: BinaryIO  # which is closed once it has been copied
    modified: float  # seconds

    @classmethod
    def new(cls, name: str, content: bytes) -> "Member":
        return cls(name, io.BytesIO(content), time.time())


class _Pipe(io.RawIOBase):
    """What the zip has written since it was last drained."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def drained(self) -> bytes:
        data, self.parts = b"".join(self.parts), []
        return data


def zipped(members: Iterable[Member], left_out: list[str]) -> Iterator[bytes]:
    """`left_out` is read once the members have run out, and says what the zip lacks and why."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for member in members:
            with member.source, archive.open(_entry(member), "w") as sink:
                while chunk := member.source.read(CHUNK_BYTES):
                    sink.write(chunk)
                    yield pipe.drained()
        if left_out:
            archive.writestr("not-included.txt", "".join(f"{line}\n" for line in dict.fromkeys(left_out)))
    yield pipe.drained()


def _entry(member: Member) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(member.name, time.localtime(min(max(member.modified, EARLIEST), LATEST))[:6])
    entry.external_attr = (stat.S_IFREG | 0o644) << 16
    entry.file_size = member.source.seek(0, io.SEEK_END)  # by which a large file gets wider fields
    member.source.seek(0)
    return entry
