"""The directories of tags that make up both an EXIF block and a TIFF file."""

import struct
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from PIL.ExifTags import IFD, Base

from lookalike.location.pieces import Cursor, UncertainError, require

EXIF = b"Exif\0\0"
BYTE, ASCII, SHORT, LONG, UNDEFINED, LONG8 = 1, 2, 3, 4, 7, 16
_SIZES = {
    1: 1,
    2: 1,
    3: 2,
    4: 4,
    5: 8,
    6: 1,
    7: 1,
    8: 2,
    9: 4,
    10: 8,
    11: 4,
    12: 8,
    13: 4,
    16: 8,
    17: 8,
    18: 8,
}
_INTEGERS = {SHORT: "H", LONG: "I", 13: "I", LONG8: "Q", 18: "Q"}
_LONGEST_NUMBERS = 48  # bytes: six fractions


def tags(names: str) -> set[int]:
    return {Base[name].value for name in names.split()}


_WINDOWS_TEXTS = tags("XPAuthor XPTitle")
_OF_THE_PICTURE = _WINDOWS_TEXTS | tags(
    "Orientation Artist Copyright ImageDescription Make Model DateTime XResolution YResolution "
    "ResolutionUnit WhitePoint PrimaryChromaticities YCbCrCoefficients YCbCrPositioning"
)
_OF_THE_EXPOSURE = tags(
    "ExifVersion ColorSpace Gamma ExifImageWidth ExifImageHeight DateTimeOriginal DateTimeDigitized "
    "ExposureTime FNumber ExposureProgram ISOSpeedRatings ExposureBiasValue MeteringMode Flash FocalLength "
    "FocalLengthIn35mmFilm WhiteBalance LensMake LensModel"
)
# Cameras mark Adobe RGB by the interoperability index alone.
_KEPT_BELOW = {IFD.Exif: _OF_THE_EXPOSURE, IFD.Interop: tags("InteropIndex")}


@dataclass(frozen=True)
class Value:
    kind: int
    data: bytes


Directory = dict[int, "Value | Directory"]


class Tiff:
    """Reads a file's directories, and writes others in the same byte order and width."""

    SIGNATURES: tuple[bytes, ...] = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

    def __init__(self, file: Cursor) -> None:
        self.signature = file.read(4)
        require(self.signature in self.SIGNATURES)
        self.file, self.order = file, "<" if self.signature.startswith(b"II") else ">"
        file.order = self.order
        is_big = b"+" in self.signature
        self.offset_kind, self._offset, self._count = (LONG8, "Q", "Q") if is_big else (LONG, "I", "H")
        self._width = _SIZES[self.offset_kind]
        if is_big:
            self.signature += self._pack("HH", 8, 0)
            file.skip(4)
        self.first = file.number(self._width)

    def entries(self, position: int) -> tuple[dict[int, tuple[int, Cursor]], int]:
        """Each sound tag's kind and bytes, and the position of the next directory."""
        cursor, found = self.file.at(position), {}
        for _ in range(cursor.unpack(self._count)[0]):
            tag, kind, count = cursor.unpack(f"HH{self._offset}")
            place, size = cursor.part(self._width), count * _SIZES.get(kind, 0)
            with suppress(UncertainError):
                require(size)
                place = place if size <= self._width else self.file.at(place.number(self._width))
                found[tag] = kind, place.part(size)
        return found, cursor.number(self._width) if cursor.left >= self._width else 0

    def harmless(self, position: int, kept: Collection[int] = _OF_THE_PICTURE, depth: int = 0) -> Directory:
        """A damaged count could make a value run on over its neighbours, so each is cut to its own end."""
        directory: Directory = {}
        for tag, (kind, place) in self.entries(position)[0].items():
            with suppress(UncertainError):
                if (tag, depth) in ((IFD.Exif, 0), (IFD.Interop, 1)):
                    below = self.integers(Value(kind, place.rest()))[0]
                    if inner := self.harmless(below, _KEPT_BELOW[IFD(tag)], depth + 1):
                        directory[tag] = inner
                elif tag not in kept:
                    continue
                elif tag in _WINDOWS_TEXTS:
                    text = place.rest().decode("utf-16-le", "ignore").partition("\0")[0]
                    directory[tag] = Value(BYTE, f"{text}\0".encode("utf-16-le"))
                elif kind == ASCII:
                    directory[tag] = Value(kind, place.rest().partition(b"\0")[0] + b"\0")
                elif place.left <= _LONGEST_NUMBERS:
                    directory[tag] = Value(kind, place.rest())
        return directory

    def integers(self, value: Value) -> tuple[int, ...]:
        require(value.kind in _INTEGERS)
        count = len(value.data) // _SIZES[value.kind]
        return struct.unpack(f"{self.order}{count}{_INTEGERS[value.kind]}", value.data)

    def offsets(self, numbers: list[int]) -> Value:
        return Value(self.offset_kind, self._pack(f"{len(numbers)}{self._offset}", *numbers))

    def header(self) -> bytes:
        """For a file whose first directory comes next."""
        return self.signature + self._pack(self._offset, len(self.signature) + self._width)

    def written(self, directory: Directory, position: int, following: int = 0) -> bytes:
        """`directory` and its values, to be put at `position`. Their length is even."""
        table, values = self._pack(self._count, len(directory)), b""
        position += len(table) + len(directory) * (4 + 2 * self._width) + self._width
        for tag, value in sorted(directory.items()):
            here = position + len(values)
            if isinstance(value, dict):
                values += self.written(value, here)
                value = self.offsets([here])
            table += self._pack(f"HH{self._offset}", tag, value.kind, len(value.data) // _SIZES[value.kind])
            if len(value.data) <= self._width:
                table += value.data.ljust(self._width, b"\0")
            else:
                table += self._pack(self._offset, here)
                values += value.data + bytes(len(value.data) % 2)
        return table + self._pack(self._offset, following) + values

    def _pack(self, layout: str, *numbers: int) -> bytes:
        return struct.pack(self.order + layout, *numbers)


def clean_exif(block: bytes, *, is_upright: bool = False) -> bytes:
    """Without the `EXIF` prefix. Empty if nothing is left, or the block cannot be read."""
    with suppress(UncertainError):
        tiff = Tiff(Cursor.over(block.removeprefix(EXIF)))
        kept = _OF_THE_PICTURE - {Base.Orientation} if is_upright else _OF_THE_PICTURE
        if directory := tiff.harmless(tiff.first, kept):
            return tiff.header() + tiff.written(directory, len(tiff.header()))
    return b""
