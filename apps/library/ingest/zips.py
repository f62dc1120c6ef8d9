"""Zips as Windows and macOS write them, where zipfile alone misreads them."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from lookalike.metadata.charsets import decode

UTF8_NAME_FLAG = 0x800
UNICODE_PATH_FIELD = 0x7075
DEFLATE64 = 9
WRAP = 2**32
MEMBER_SIGNATURE = b"PK\x03\x04"
STEP_BYTES = 2**10  # of Deflate64, which unpack to 30 MB at most


def names(entries: list[zipfile.ZipInfo]) -> list[str]:
    """Names that declare no encoding are in their writer's code page, or from macOS in UTF-8."""
    found = [_declared_name(entry) or _stored_name(entry) for entry in entries]
    _, encoding = decode(b"\n".join(name for name in found if isinstance(name, bytes)))
    return [name if isinstance(name, str) else name.decode(encoding or "utf-8", "replace") for name in found]


def _stored_name(entry: zipfile.ZipInfo) -> bytes:
    return entry.orig_filename.encode("cp437").partition(b"\0")[0]


def _declared_name(entry: zipfile.ZipInfo) -> str:
    if entry.flag_bits & UTF8_NAME_FLAG:
        return entry.filename
    # The checksum tells whether a program that knows nothing of the field has renamed the member since.
    current, extra = struct.pack("<BI", 1, zlib.crc32(_stored_name(entry))), entry.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == UNICODE_PATH_FIELD and field.startswith(current):
            return field.removeprefix(current).decode(errors="replace")
    return ""


def offsets(entries: list[zipfile.ZipInfo], file: IO[bytes]) -> Iterator[int]:
    """Where the members are. Past 4 GB, macOS lets offsets and sizes wrap around instead of using Zip64.

    zipfile takes the gigabytes that are unaccounted for to come before the first member.
    """
    if all(entry.header_offset >= WRAP for entry in entries):
        position, end = 0, file.seek(0, io.SEEK_END)
        for entry in entries:
            places = range(position + (entry.header_offset - position) % WRAP, end, WRAP)
            position = next((place for place in places if _starts_member(file, place)), position)
            yield position
    else:
        yield from (entry.header_offset for entry in entries)


def _starts_member(file: IO[bytes], position: int) -> bool:
    file.seek(position)
    return file.read(len(MEMBER_SIGNATURE)) == MEMBER_SIGNATURE


def open_member(zipped: zipfile.ZipFile, entry: zipfile.ZipInfo, offset: int) -> IO[bytes]:
    found = zipfile.ZipInfo(entry.orig_filename)  # anew: `entry` knows of neighbours at wrapped offsets
    found.header_offset, found.flag_bits = offset, entry.flag_bits
    found.file_size = found.compress_size = entry.compress_size
    if entry.compress_type == DEFLATE64:
        return io.BufferedReader(_Deflate64(zipped.open(found), entry))
    found.compress_type, found.file_size, found.CRC = entry.compress_type, entry.file_size, entry.CRC
    return zipped.open(found)


class _Deflate64(io.RawIOBase):
    """What Windows Explorer packs large files with. Each is held to its declared size and checksum."""

    def __init__(self, packed: IO[bytes], entry: zipfile.ZipInfo) -> None:
        import inflate64

        self._packed, self._inflater, self._ready = packed, inflate64.Inflater(), io.BytesIO()
        self._left, self._checksum, self._expected = entry.file_size, 0, entry.CRC

    def readinto(self, buffer: Any) -> int:
        while not (count := self._ready.readinto(buffer)) and self._left:
            if not (packed := self._packed.read(STEP_BYTES)):
                raise EOFError
            try:
                data = self._inflater.inflate(packed)[: self._left]
            except ValueError as error:
                raise zipfile.BadZipFile(error) from error
            self._ready = io.BytesIO(data)
            self._left, self._checksum = self._left - len(data), zlib.crc32(data, self._checksum)
        if not self._left and self._checksum != self._expected:
            raise zipfile.BadZipFile("wrong checksum")
        return count

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        self._packed.close()
        super().close()
