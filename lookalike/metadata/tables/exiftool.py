"""What `exiftool -csv` and `exiftool -json` write: hundreds of tags, of which a few describe the picture."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from lookalike.metadata.charsets import decode
from lookalike.metadata.properties import is_boilerplate
from lookalike.metadata.tables.header import names_a_picture
from lookalike.metadata.tables.sheet import Record

PATH = "SourceFile"
NOTE = "Of ExifTool’s tags, only those that describe the picture were read."

# Each line becomes a column named for its first tag, with the first of its tags that a file has.
_COLUMNS = """SourceFile
    Description Caption-Abstract ImageDescription
    Title ObjectName XPTitle
    Headline
    Comment UserComment XPComment
    Notes
    Keywords Subject XPKeywords
    DateTimeOriginal DateTimeCreated DateCreated
    PersonInImage
    Creator By-line Artist XPAuthor
    Copyright Rights CopyrightNotice
    Credit
    Rating
    ColorLabel Label
    Make
    Model
    LensModel
    ExposureTime
    FNumber
    ISO
    FocalLength
    Sub-location Location
    City
    State Province-State
    Country Country-PrimaryLocationName
    GPSPosition"""
_PLACES = {
    tag: (line.split()[0], rank) for line in _COLUMNS.splitlines() for rank, tag in enumerate(line.split())
}
_TEXTS = ("Description", "Title", "Comment")
_OF_EVERY_FILE = ("ExifToolVersion", "FileModifyDate", "FilePermissions")
TAGS = (*_PLACES, *_OF_EVERY_FILE)
_TAG = re.compile(r"((?:[\w-]+[:.])*)([A-Z][\w-]*)")  # with its groups, if they were asked for
_GROUPS = ("Composite", "XMP", "IPTC", "EXIF", "ExifIFD", "IFD0")  # best first
_FOREIGN_CELL = re.compile(rb'(?<![^,"\n])[^,"\n\x80-\xff]*+[\x80-\xff][^,"\n]*+')


def is_listing(names: Iterable[str]) -> bool:
    """Whether these columns are all of the files' tags, and not some that a person chose."""
    return PATH in names and any(name.endswith(_OF_EVERY_FILE) for name in names)


@lru_cache(10_000)
def is_wanted(name: str) -> bool:
    """A name that no tag could have is that of a column which someone has added."""
    return not (tag := _TAG.fullmatch(name)) or tag[2] in _PLACES or tag[2] in _OF_EVERY_FILE


def as_utf8(listing: bytes) -> bytes:
    """ExifTool's CSV passes on EXIF's text as each camera or program encoded it."""
    recoded = cache(lambda cell: decode(cell)[0].encode())
    return _FOREIGN_CELL.sub(lambda cell: recoded(cell[0]), listing)


def condensed(header: list[str], records: list[Record]) -> tuple[list[str], list[Record]]:
    """The pictures' rows, with one column for each thing that is said."""
    sources: dict[str, list[tuple[int, int, int]]] = {column: [] for column, _ in _PLACES.values()}
    for at, name in enumerate(header):
        if not (tag := _TAG.fullmatch(name)):
            sources.setdefault(name, []).append((0, 0, at))
        elif tag[2] in _PLACES:
            column, rank = _PLACES[tag[2]]
            group = next((rank for rank, each in enumerate(_GROUPS) if each in tag[1]), len(_GROUPS))
            sources[column].append((rank, group, at))
    places = {column: [at for *_, at in sorted(found)] for column, found in sources.items() if found}

    def first(column: str, cells: list[str]) -> str:
        said = (cells[at] for at in places[column] if at < len(cells) and cells[at])
        model = first("Model", cells) if column in _TEXTS and "Model" in places else ""
        return next((cell for cell in said if cell != model and not _says_nothing(column, cell)), "")

    pictures = (record for record in records if names_a_picture(first(PATH, record[1])))
    return list(places), [(line, [first(column, cells) for column in places]) for line, cells in pictures]


def _says_nothing(column: str, cell: str) -> bool:
    return cell.startswith(("(Binary data", "0000:", "Unknown (")) or (
        column in _TEXTS and is_boilerplate(cell)
    )
