"""Choosing among all that XMP, IPTC, EXIF and text files offer."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import reduce

from lookalike.metadata.charsets import clean, decode
from lookalike.metadata.details import MOST_NAMES, MOST_NOTES, PLACE_NAMES, REJECTED, Details
from lookalike.metadata.lists import distinct
from lookalike.metadata.moments import Moment, read_moment

MAX_CAPTION = 10_000
MAX_KEYWORDS = 500
MAX_KEYWORD = 200

_BOILERPLATE = re.compile(
    r"""[\W_]*+ | (\w+\ ){0,2}digital\ (still\ )?camera | sony\ dsc | samsung(\ csc|\ camera\ pictures)?
    | <[^>]*> | default | untitled | unknown | (exif_)?jpeg(_\w+)? | camera | picture | cof | dav | mde | sdr
    | oznor | ptr | rhdr | [fn]bt | rpt | hdrpl | mmexport\d+ | my\ beautiful\ picture | user\ comments?
    | dcf\ 1\.0 | gcm_tag
    | created\ with\ (the\ )?gimp.* | processed\ with\ vsco.* | lead\ technologies.* | dcim[\\/].*
    | (img|dsc[nf]?|dc|pict|p)_?\d+m? | \S+\.(jpe?g|tiff?|png|heic)""",
    re.IGNORECASE | re.VERBOSE,
)
# What encoders and firmware leave where a person's comment might be.
_MACHINE_NOTE = re.compile(
    r"""^(creator:\ gd-jpeg | (file\ )?(written|created|generated|compressed|optimi[sz]ed|converted|edited)
            \ (by|with|using)\ (adobe|accusoft|jpeg|imagemagick|irfanview|ezgif|fcoder|gpl|xnview|https?:)
        | lav[cf]\d | apple\ ?mark | intel\(r\) | acd\ systems | handmade\ software | u-lead
        | \*?photoshop\ \d | software: | xat\.com | cmp3\. | kodak\ digital | jpe?g\ encoder | screenshot$
        | ascii$ | \{ | <\S | \["?\d)
    | [\0-\x08\x0e-\x1f\ufffd] | \bijg\ jpeg | quality\ ?[=:]\ ?\d
    | (?<!\w)(\w++\ ?[=:]\ *+-?[\d.]++[;,\s]*+){3}
    | ^[\d\W_]{5,}+$ | ^[!-~]{32,}+$(?<![a-z]{4})""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_LENS = re.compile(r"[\W0]*+(mm[\W0f]*+)?|n/a|unknown.*|65535", re.IGNORECASE)
_IPTC_LIMITS = (32, 64, 256, 2000)  # in bytes
_NOT_ASCII = re.compile(r"[^\0-\x7f]")


class Dating(StrEnum):
    """What a date is, from the least trusted on."""

    UPLOAD = "upload"
    NAME = "name"
    FILE = "file"  # when the file was made, which for a scan is much later
    UTC = "utc"  # when it was taken, but not by the local clock
    TAKEN = ""


@dataclass
class Properties:
    """What one block says. Lists hold candidates, best first."""

    captions: list[str] = field(default_factory=list)
    headlines: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)  # a person's, so one may stand in for the caption
    notes: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    creators: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    file_dates: list[str] = field(default_factory=list)
    places: list[Details] = field(default_factory=list)
    position: tuple[float, float] | None = None
    camera: str = ""
    lenses: list[str] = field(default_factory=list)
    lens_range: str = ""
    exposure: str = ""
    rating: int | None = None
    colour_label: str = ""


@dataclass(frozen=True)
class Embedded:
    caption: str = ""
    keywords: tuple[str, ...] = ()
    date: datetime.date | None = None
    details: Details = field(default_factory=Details)
    dating: Dating = Dating.TAKEN
    stands_in: bool = False  # the caption is a headline, a title or a comment, for want of a description


def best_of(*blocks: Properties) -> Embedded:
    """The first of each that a person wrote, and all keywords and people. Other texts become notes."""

    def every(*names: str) -> list[str]:
        return [text for name in names for block in blocks for text in getattr(block, name)]

    def first(name: str) -> str:
        return next(iter(_names(getattr(block, name) for block in blocks)), "")

    camera = first("camera")

    def written(texts: Iterable[str]) -> list[str]:
        cleaned = distinct(text[:MAX_CAPTION] for text in texts)
        return [text for text in cleaned if not (is_boilerplate(text) or _names_camera(text, camera))]

    descriptions, titles = written(every("captions")), written(every("titles"))
    texts = written(every("captions", "headlines", "titles", "comments"))
    credits = [names for block in blocks if (names := _names(written(block.creators)))]
    caption, title, creators = next(iter(texts), ""), next(iter(titles), ""), next(iter(credits), ())
    texts += [note for note in written(every("notes")) if not _MACHINE_NOTE.search(note)]
    texts += [name for names in credits for name in names if name not in creators]
    taken = _best_moment(every("dates"))
    moment = taken or _best_moment(every("file_dates"))
    places = [_place(place) for block in reversed(blocks) for place in reversed(block.places[:MOST_NOTES])]
    details = replace(
        reduce(Details.overlaid, places, Details()),
        title=title,
        notes=tuple(text for text in dict.fromkeys(texts) if text not in (caption, title))[:MOST_NOTES],
        people=_names(every("people"))[:MOST_NAMES],
        creators=creators[:MOST_NAMES],
        camera=camera,
        lens=next((lens for lens in _names(every("lenses")) if is_lens(lens)), first("lens_range")),
        exposure=first("exposure"),
        rating=next((block.rating for block in blocks if block.rating is not None), None),
        colour_label=first("colour_label"),
        time=moment.time if moment else "",
        precision=moment.precision if moment else "day",
        position=next(filter(None, (block.position for block in blocks)), None),
    )
    keywords = distinct(keyword[:MAX_KEYWORD] for keyword in every("keywords"))[:MAX_KEYWORDS]
    dating = Dating.FILE if moment and not taken else Dating.TAKEN
    return Embedded(
        caption, keywords, moment and moment.date, details, dating, bool(caption and not descriptions)
    )


def is_boilerplate(text: str) -> bool:
    return bool(_BOILERPLATE.fullmatch(text))


def is_lens(name: str) -> bool:
    return not _NO_LENS.fullmatch(name)


def mended(legacy: Properties, xmp: Sequence[Properties]) -> Properties:
    """EXIF or IPTC, with XMP's version of each text that they hold cut short or with letters lost."""

    def whole(texts: list[str], versions: list[str]) -> list[str]:
        outlines = {_NOT_ASCII.sub("?", version): version for version in versions}

        def restored(text: str) -> str:
            sizes = (len(text), len(text.encode(errors="replace")), len(text.encode(errors="replace")) + 1)
            if text in versions:
                return text
            if any(size in _IPTC_LIMITS for size in sizes):
                text = next((version for version in versions if version.startswith(text)), text)
            outline = _NOT_ASCII.sub("?", text)
            return outlines.get(outline, text) if outline == text or re.search("[A-Za-z]", text) else text

        return [restored(text) for text in texts] if versions else texts

    texts = {
        name: whole(
            getattr(legacy, name), [text for each in xmp for text in getattr(each, name)[:MAX_KEYWORDS]]
        )
        for name in ("captions", "headlines", "titles", "keywords", "creators")
    }
    names = [
        getattr(place, name) for each in xmp for place in each.places[:MOST_NOTES] for name in PLACE_NAMES
    ]
    places = [
        Details.of(
            dict(zip(PLACE_NAMES, whole([getattr(place, name) for name in PLACE_NAMES], names), strict=True))
        )
        for place in legacy.places
    ]
    return replace(legacy, **texts, places=places)  # type: ignore[arg-type]


def decode_together(values: Sequence[bytes]) -> list[str]:
    """One program's texts, in one call: a short one says too little about its encoding."""
    lines = (re.sub(rb"\r?\n", b"\r", value.replace(b"\0", b"")) for value in values)
    texts = decode(b"\n".join(lines))[0].split("\n")
    return [text.replace("\r", "\n") for text in texts] if len(texts) == len(values) else [""] * len(values)


def position_of(latitude: float | None, longitude: float | None) -> tuple[float, float] | None:
    """None for 0, 0 too, which stands for no fix."""
    if latitude is None or longitude is None or not (abs(latitude) <= 90 and abs(longitude) <= 180):
        return None
    position = round(latitude, 6), round(longitude, 6)
    return position if any(position) else None


def rating_of(stars: float | None, *, percent: float | None = None) -> int | None:
    if stars is not None and REJECTED <= stars <= 5:
        return REJECTED if stars < 0 else int(stars + 0.5)
    if percent and 0 < percent <= 100:  # Windows writes 1, 25, 50, 75 and 99
        return int(percent / 25 + 1.5)
    return None


def read_caption(data: bytes) -> str:
    """A text file on one line, or "" for binary data and for rows of numbers, such as YOLO's boxes."""
    text, _ = decode(data[: 8 * MAX_CAPTION])
    caption = clean(" ".join(text.split())[:MAX_CAPTION])
    return "" if " " in caption and re.fullmatch(r"[-+.,\deE ]+", caption) else caption


def _best_moment(texts: Iterable[str]) -> Moment | None:
    """The first, or a later one that has the time of that same day."""
    moments = [moment for text in texts if (moment := read_moment(text))]
    timed = (each for each in moments if each.time and each._replace(time="") == moments[0]._replace(time=""))
    return next(timed, moments[0] if moments else None)


def _names(texts: Iterable[str]) -> tuple[str, ...]:
    return distinct(" ".join(text[:MAX_KEYWORD].split()) for text in texts)


def _names_camera(text: str, camera: str) -> bool:
    """Whether it is the make and model, or a model with a number in it."""
    return text.lower() == camera.lower() or (
        camera.lower().endswith(f" {text.lower()}") and bool(re.search(r"\d", text))
    )


def _place(place: Details) -> Details:
    return Details.of({name: "".join(_names([getattr(place, name)])) for name in PLACE_NAMES})
