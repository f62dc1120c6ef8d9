"""XMP, inside a picture or in a file beside it."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass

from lookalike.metadata.captions import MAX_CAPTION
from lookalike.metadata.dates import year_first_date
from lookalike.metadata.lists import distinct
from lookalike.metadata.markup import parse_xml
from lookalike.metadata.text import clean

MAX_KEYWORDS = 500
MAX_KEYWORD = 200

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_CAPTIONS = (f"{_DC}description", f"{_PHOTOSHOP}Headline", f"{_DC}title")
_DATES = (f"{_PHOTOSHOP}DateCreated", "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal")
_FILE_DATE = "{http://ns.adobe.com/xap/1.0/}CreateDate"
_BOILERPLATE = re.compile(
    r"""[\W_]*+ | (\w+\ ){0,2}digital\ (still\ )?camera | sony\ dsc | samsung(\ csc|\ camera\ pictures)?
    | <[^>]*> | default | untitled | (exif_)?jpeg(_\w+)? | camera | picture | cof | dav | mde | sdr | oznor
    | created\ with\ (the\ )?gimp | processed\ with\ vsco.* | lead\ technologies.* | dcim[\\/].*
    | (img|dsc[nf]?|pict|p)_?\d+ | \S+\.(jpe?g|tiff?|png|heic)""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Embedded:
    caption: str = ""
    keywords: tuple[str, ...] = ()
    date: datetime.date | None = None


def best_of(captions: Iterable[str], keywords: Iterable[str], dates: Iterable[str]) -> Embedded:
    """The first caption that a person wrote, all keywords, and the first real date."""
    written = (text for text in distinct(captions) if not _BOILERPLATE.fullmatch(text))
    return Embedded(
        next(written, "")[:MAX_CAPTION],
        distinct(keyword[:MAX_KEYWORD] for keyword in keywords)[:MAX_KEYWORDS],
        next(filter(None, (year_first_date(clean(date)) for date in dates)), None),
    )


def read_xmp(data: bytes) -> Embedded:
    """Empty where `data` is not XMP."""
    properties = xmp_properties(data)
    return best_of(properties.captions, properties.keywords, properties.dates + properties.file_dates)


@dataclass(frozen=True)
class Properties:
    """Candidates, best first. `file_dates` tell when the file was made, which for a scan is much later."""

    captions: list[str]
    keywords: list[str]
    dates: list[str]
    file_dates: list[str]


def xmp_properties(data: bytes) -> Properties:
    values: dict[str, list[str]] = {}
    # Writers pad the packet with NULs.
    root = parse_xml(data.rstrip(b"\0")) if data else None
    # Deeper descriptions are about other things, such as the files that this one was made from.
    rdf = next(root.iter(f"{_RDF}RDF"), None) if root is not None else None
    for description in () if rdf is None else rdf:
        values |= {name: [value] for name, value in description.attrib.items()}
        for element in description:
            items = sorted(element.iter(f"{_RDF}li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
            values[element.tag] = [item.text or "" for item in items or [element]]

    def texts(*names: str) -> list[str]:
        return [text for name in names for text in values.get(name, ())]

    return Properties(texts(*_CAPTIONS), texts(f"{_DC}subject"), texts(*_DATES), texts(_FILE_DATE))
