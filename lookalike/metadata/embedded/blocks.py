"""The blocks of metadata that are found in a file, whatever its format."""

import math
from contextlib import suppress
from dataclasses import dataclass, field

from PIL.ExifTags import IFD, Base

from lookalike.location.exif import EXIF, Tiff
from lookalike.location.iptc import resources_in
from lookalike.location.pieces import Cursor, UncertainError
from lookalike.metadata.properties import Properties

MOST_BLOCKS, MOST_PACKETS = 16, 3  # of one kind, and of XMP
_NUMBERS = {1: "B", 3: "H", 4: "I", 5: "II", 8: "h", 9: "i", 10: "ii", 11: "f", 12: "d", 13: "I", 16: "Q"}
_IPTC, _EXIF, _XMP, _IPTC_DIGEST = 0x404, 0x422, 0x424, 0x425  # among Photoshop's resources


class AnyTiff(Tiff):
    SIGNATURES = (*Tiff.SIGNATURES, b"IIRO", b"IIRS", b"MMOR", b"IIU\0")  # ORF and RW2


class Tags(dict[int, tuple[int, Cursor]]):
    """A directory of EXIF or TIFF. A tag that is missing or damaged is empty."""

    def data(self, tag: int, most: int = 2**16) -> bytes:
        return self[tag][1].peek(most) if tag in self else b""

    def numbers(self, tag: int) -> list[float]:
        """The first four. A fraction over zero, which stands for "unknown", is NaN."""
        numbers: list[float] = []
        with suppress(KeyError, UncertainError):
            kind, place = self[tag]
            cursor = place.at(place.position)
            while cursor.left and len(numbers) < 4:
                number, divisor, *_ = *cursor.unpack(_NUMBERS[kind]), 1
                numbers.append(number / divisor if divisor else math.nan)
        return numbers

    def number(self, tag: int) -> float | None:
        return next(filter(math.isfinite, self.numbers(tag)[:1]), None)


@dataclass
class Blocks:
    main: Tags = field(default_factory=Tags)  # EXIF's first directory and the one of the exposure
    gps: Tags = field(default_factory=Tags)
    maker: Tags = field(default_factory=Tags)
    xmp: list[bytes] = field(default_factory=list)
    iptc: bytes = b""
    iptc_digest: bytes = b""
    others: list[Properties] = field(default_factory=list)  # what only one format has

    def add_xmp(self, packet: bytes) -> None:
        if packet and packet not in self.xmp and len(self.xmp) < MOST_PACKETS:
            self.xmp.append(packet)

    def add_other(self, properties: Properties) -> None:
        if len(self.others) < MOST_BLOCKS:
            self.others.append(properties)

    def add_exif(self, block: bytes) -> None:
        self.add_tiff(Cursor.over(block.removeprefix(EXIF)))

    def add_tiff(self, file: Cursor) -> None:
        """Of two tags, the one that was met first counts."""
        with suppress(UncertainError):
            tiff = AnyTiff(file)
            first = _tags(tiff, tiff.first)
            self.main = Tags(first | _tags(tiff, first.number(IFD.Exif)) | self.main)
            self.gps = self.gps or _tags(tiff, first.number(IFD.GPSInfo))
            self.add_xmp(first.data(Base.XMLPacket, 2**24))
            self.iptc = self.iptc or first.data(Base.IPTCNAA, 2**20)
            if Base.ImageResources in first:
                self.add_resources(first[Base.ImageResources][1], with_exif=False)
            self.maker = self.maker or _maker_notes(tiff, self.main)

    def add_resources(self, resources: Cursor, *, with_exif: bool = True) -> None:
        for number, data in resources_in(resources):
            if number == _IPTC:
                self.iptc = self.iptc or data.peek(2**20)
            elif number == _IPTC_DIGEST:
                self.iptc_digest = data.peek(16)
            elif number == _XMP:
                self.add_xmp(data.rest())
            elif number == _EXIF and with_exif:
                self.add_exif(data.rest())


def first_directory(block: bytes) -> Tags:
    tiff = AnyTiff(Cursor.over(block))
    return _tags(tiff, tiff.first)


def _tags(tiff: Tiff, position: float | None) -> Tags:
    with suppress(UncertainError):
        return Tags(tiff.entries(int(position))[0] if position else {})
    return Tags()


def _maker_notes(tiff: Tiff, main: Tags) -> Tags:
    """Canon's and Nikon's, whose older cameras name the lens nowhere else."""
    if Base.MakerNote not in main or not main.data(Base.Make, 5).lower().startswith((b"canon", b"nikon")):
        return Tags()
    if main.data(Base.MakerNote, 7) == b"Nikon\0\2":
        return first_directory(main.data(Base.MakerNote)[10:])
    is_plain = main.data(Base.MakerNote, 5) != b"Nikon"
    return _tags(tiff, main[Base.MakerNote][1].position if is_plain else None)
