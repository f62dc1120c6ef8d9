"""Choosing among the captions, keywords and dates that XMP, IPTC, EXIF and text files offer."""

import datetime
import re
from dataclasses import dataclass

from lookalike.metadata.charsets import clean, decode
from lookalike.metadata.dates import year_first_date
from lookalike.metadata.lists import distinct

MAX_CAPTION = 10_000
MAX_KEYWORDS = 500
MAX_KEYWORD = 200

_BOILERPLATE = re.compile(
    r"""[\W_]*+ | (\w+\ ){0,2}digital\ (still\ )?camera | sony\ dsc | samsung(\ csc|\ camera\ pictures)?
    | <[^>]*> | default | untitled | (exif_)?jpeg(_\w+)? | camera | picture | cof | dav | mde | sdr | oznor
    | created\ with\ (the\ )?gimp | processed\ with\ vsco.* | lead\ technologies.* | dcim[\\/].*
    | (img|dsc[nf]?|pict|p)_?\d+ | \S+\.(jpe?g|tiff?|png|heic)""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Properties:
    """Candidates, best first. `file_dates` tell when the file was made, which for a scan is much later."""

    captions: list[str]
    keywords: list[str]
    dates: list[str]
    file_dates: list[str]


@dataclass(frozen=True)
class Embedded:
    caption: str = ""
    keywords: tuple[str, ...] = ()
    date: datetime.date | None = None


def best_of(*blocks: Properties) -> Embedded:
    """The first caption that a person wrote, all keywords, and the first real date."""
    captions = distinct(caption for block in blocks for caption in block.captions)
    keywords = distinct(keyword[:MAX_KEYWORD] for block in blocks for keyword in block.keywords)
    dates = [date for block in blocks for date in block.dates]
    dates += [date for block in blocks for date in block.file_dates]
    return Embedded(
        next((text for text in captions if not _BOILERPLATE.fullmatch(text)), "")[:MAX_CAPTION],
        keywords[:MAX_KEYWORDS],
        next(filter(None, (year_first_date(clean(date)) for date in dates)), None),
    )


def read_caption(data: bytes) -> str:
    """A text file on one line, or "" for binary data and for rows of numbers, such as YOLO's boxes."""
    text, _ = decode(data[: 8 * MAX_CAPTION])
    caption = clean(" ".join(text.split())[:MAX_CAPTION])
    return "" if " " in caption and re.fullmatch(r"[-+.,\deE ]+", caption) else caption
