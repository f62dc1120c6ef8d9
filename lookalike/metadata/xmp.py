"""XMP, inside a picture or in a file beside it."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lookalike.markup import parse_xml
from lookalike.metadata.cameras import camera_name, exposure_text, lens_of_range
from lookalike.metadata.charsets import decode
from lookalike.metadata.details import REJECTED, Details
from lookalike.metadata.keywording import GUESS
from lookalike.metadata.properties import Embedded, Properties, best_of, position_of, rating_of

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_PREFIXES = {  # some writers add or drop the last slash
    "http://purl.org/dc/elements/1.1": "dc",
    "http://ns.adobe.com/xap/1.0": "xmp",
    "http://ns.adobe.com/xmp/1.0/DynamicMedia": "xmpDM",
    "http://ns.adobe.com/photoshop/1.0": "photoshop",
    "http://ns.adobe.com/lightroom/1.0": "lr",
    "http://ns.adobe.com/tiff/1.0": "tiff",
    "http://ns.adobe.com/exif/1.0": "exif",
    "http://ns.adobe.com/exif/1.0/aux": "aux",
    "http://cipa.jp/exif/1.0": "exifEX",
    "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns": "core",
    "http://iptc.org/std/Iptc4xmpExt/2008-02-29": "ext",
    "http://www.metadataworkinggroup.com/schemas/regions": "mwg-rs",
    "http://www.metadataworkinggroup.com/schemas/keywords": "mwg-kw",
    "http://ns.microsoft.com/photo/1.0": "windows",
    "http://ns.microsoft.com/photo/1.2": "MP",
    "http://ns.microsoft.com/photo/1.2/t/RegionInfo#": "MPRI",
    "http://ns.microsoft.com/photo/1.2/t/Region#": "MPReg",
    "http://www.digikam.org/ns/1.0": "digiKam",
    "http://darktable.sf.net": "darktable",
    "http://ns.iview-multimedia.com/mediapro/1.0": "mediapro",
    "http://ns.microsoft.com/expressionmedia/1.0": "mediapro",
    "http://ns.acdsee.com/iptc/1.0": "acdsee",
}
_TREES = {
    "lr:hierarchicalSubject": "|",
    "mediapro:CatalogSets": "|",
    "acdsee:keywords": "|",
    "digiKam:TagsList": "/",
    "windows:LastKeywordXMP": "/",
    "windows:LastKeywordIPTC": "/",
}
_BOOKKEEPING = ("darktable", "_Digikam_Internal_Tags_")  # roots of keyword trees
_DIGIKAM_COLOURS = dict(
    zip(
        "123456789",
        ["Red", "Orange", "Yellow", "Green", "Blue", "Magenta", "Gray", "Black", "White"],
        strict=True,
    )
)
_DARKTABLE_COLOURS = dict(zip("01234", ["Red", "Yellow", "Green", "Blue", "Purple"], strict=True))
_DEGREES = re.compile(r"(-?[\d.]+)(?:, ?([\d.]+))?(?:, ?([\d.]+))? ?([NSEW]?)")
_MOST_ELEMENTS = 100_000
_ANCESTORS = b"photoshop:DocumentAncestors>"


class _Struct:
    """A resource's properties, in any of the ways in which RDF may write them."""

    def __init__(self, *elements: "Element") -> None:
        self._texts: dict[str, list[str]] = {}
        self._elements: dict[str, list[Element]] = {}
        for element in elements:
            for holder in (element, *element.iterfind(f"{_RDF}Description")):
                for name, text in holder.attrib.items():
                    self._texts.setdefault(_short(name), []).append(text)
                for child in holder:
                    self._elements.setdefault(_short(child.tag), []).append(child)

    def texts(self, *names: str) -> list[str]:
        found = []
        for name in names:
            items = sorted(self._items(name), key=lambda item: item.get(_LANGUAGE) != "x-default")
            found += self._texts.get(name, [])
            found += [item.findtext(f".//{_RDF}value") or item.text or "" for item in items]
        return [text.strip() for text in found if text.strip()]

    def text(self, *names: str) -> str:
        return next(iter(self.texts(*names)), "")

    def number(self, *names: str) -> float | None:
        return next(filter(math.isfinite, map(_number, self.texts(*names))), None)

    def structs(self, name: str, *below: str) -> list["_Struct"]:
        found = [_Struct(item) for item in self._items(name)]
        return [inner for each in found for inner in each.structs(*below)] if below else found

    def _items(self, name: str) -> Iterator["Element"]:
        for element in self._elements.get(name, ()):
            yield from element.findall(f"*/{_RDF}li") or [element]


def read_xmp(data: bytes) -> Embedded:
    """Empty where `data` is not XMP."""
    return best_of(xmp_properties(data))


def is_xmp(data: bytes) -> bool:
    return _parse(data) is not None


def xmp_properties(data: bytes) -> Properties:
    root = _parse(data)
    # Deeper descriptions are about other things, such as the files that this one was made from.
    rdf = next(root.iter(f"{_RDF}RDF"), None) if root is not None else None
    if rdf is None:
        return Properties()
    xmp = _Struct(*rdf)
    regions = xmp.structs("mwg-rs:Regions", "mwg-rs:RegionList")
    faces = [region for region in regions if region.text("mwg-rs:Type") in ("Face", "")]
    tagged = xmp.structs("MP:RegionInfo", "MPRI:Regions")
    return Properties(
        captions=xmp.texts("dc:description", "tiff:ImageDescription"),
        headlines=xmp.texts("photoshop:Headline"),
        titles=xmp.texts("dc:title", "acdsee:caption"),
        notes=[
            *xmp.texts("exif:UserComment", "acdsee:notes", "darktable:notes", "ext:Event", "mediapro:Event"),
            *xmp.texts("core:AltTextAccessibility", "core:ExtDescrAccessibility", "photoshop:Credit"),
            *(text for region in regions for text in region.texts("mwg-rs:Description")),
        ],
        keywords=_keywords(xmp)
        + [region.text("mwg-rs:Name") for region in regions if region.text("mwg-rs:Type") == "Pet"],
        people=[
            *(face.text("mwg-rs:Name") for face in faces),
            *(region.text("MPReg:PersonDisplayName") for region in tagged),
            *xmp.texts("ext:PersonInImage", "mediapro:People"),
            *(person.text("ext:PersonName") for person in xmp.structs("ext:PersonInImageWDetails")),
        ],
        creators=xmp.texts("dc:creator") or xmp.texts("tiff:Artist", "acdsee:author"),
        dates=xmp.texts("photoshop:DateCreated", "exif:DateTimeOriginal"),
        file_dates=xmp.texts("xmp:CreateDate", "exif:DateTimeDigitized"),
        places=_places(xmp),
        position=_position(xmp),
        camera=camera_name(xmp.text("tiff:Make"), xmp.text("tiff:Model")),
        lenses=xmp.texts("exifEX:LensModel", "aux:Lens", "windows:LensModel"),
        lens_range=lens_of_range([_number(each) for each in xmp.text("aux:LensInfo").split()[:4]]),
        exposure=exposure_text(
            seconds=xmp.number("exif:ExposureTime"),
            f_number=xmp.number("exif:FNumber"),
            iso=xmp.number("exif:ISOSpeedRatings", "exifEX:PhotographicSensitivity"),
            millimetres=xmp.number("exif:FocalLength"),
        ),
        rating=_rating(xmp),
        colour_label=xmp.text("xmp:Label")
        or _DIGIKAM_COLOURS.get(xmp.text("digiKam:ColorLabel"))
        or _DARKTABLE_COLOURS.get(xmp.text("darktable:colorlabels"), ""),
    )


def _parse(data: bytes) -> "Element | None":
    # Photoshop lists every document that was ever pasted from, which runs to megabytes.
    if (start := data.find(b"<" + _ANCESTORS)) >= 0 and (end := data.rfind(b"</" + _ANCESTORS)) > start:
        data = data[:start] + data[end + len(_ANCESTORS) + 2 :]
    if data.count(b"<") + data.count(b"=") > 2 * _MOST_ELEMENTS:
        return None
    if (root := parse_xml(data.rstrip(b"\0"))) is not None:
        return root
    # Writers leave control characters, legacy encodings, and other bytes around the packet.
    text = re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f]|&#(x1?[0-8b-fB-F]|[0-8]);", "", decode(data[: 2**20])[0])
    packet = re.search(r"<(\w{1,20}:(?:x[am][mp]meta|RDF))\b(?:.*</\1>)?", text, re.DOTALL)
    return parse_xml(packet[0].encode(errors="replace")) if packet else None


def _short(name: str) -> str:
    space, _, local = name.removeprefix("{").rpartition("}")
    return f"{_PREFIXES.get(space.rstrip('/'))}:{local}"


def _number(text: str) -> float:
    number, _, divisor = text.partition("/")
    try:
        return float(number) / float(divisor or 1)
    except (ValueError, ZeroDivisionError):
        return math.nan


def _keywords(xmp: _Struct) -> list[str]:
    """Every level of a tree is one."""
    flat = xmp.texts("dc:subject", "photoshop:SupplementalCategories")
    whole = set(flat)  # "AC/DC" is no path
    paths = [
        [text]
        if gap == "/" and text in whole and "|" not in text
        else text.split("|" if "|" in text else gap)
        for name, gap in _TREES.items()
        for text in xmp.texts(name)
    ]
    nodes = [node for path in paths if path[0] not in _BOOKKEEPING for node in path]
    internal = {node for path in paths if path[0] in _BOOKKEEPING for node in path} - set(nodes)
    keywords = [text for text in flat if text not in internal and not text.startswith("darktable|")] + nodes
    branches = xmp.structs("mwg-kw:Keywords", "mwg-kw:Hierarchy")
    while branches:
        keywords += [branch.text("mwg-kw:Keyword") for branch in branches]
        branches = [child for branch in branches for child in branch.structs("mwg-kw:Children")]
    if (categories := xmp.text("acdsee:categories")) and (tree := _parse(categories.encode())) is not None:
        keywords += [category.text or "" for category in tree.iter("Category")]
    return [keyword for keyword in keywords if not keyword.startswith(GUESS)]  # or it would confirm itself


def _places(xmp: _Struct) -> list[Details]:
    def extended(name: str) -> list[Details]:
        return [
            Details(
                spot=place.text("ext:Sublocation", "ext:LocationName"),
                town=place.text("ext:City"),
                region=place.text("ext:ProvinceState"),
                country=place.text("ext:CountryName"),
            )
            for place in xmp.structs(name)
        ]

    plain = Details(
        spot=xmp.text("core:Location"),
        town=xmp.text("photoshop:City"),
        region=xmp.text("photoshop:State"),
        country=xmp.text("photoshop:Country"),
    )
    return [*extended("ext:LocationShown"), plain, *extended("ext:LocationCreated")]


def _position(xmp: _Struct) -> tuple[float, float] | None:
    def degrees(name: str) -> float | None:
        if not (match := _DEGREES.fullmatch(xmp.text(name)[:60])):
            return None
        value = sum(abs(_number(part or "0")) / 60**at for at, part in enumerate(match.groups()[:3]))
        side = match[4] or xmp.text(f"{name}Ref")
        return -value if side in ("S", "W") or match[1].startswith("-") else value

    is_void = xmp.text("exif:GPSStatus") == "V"
    return None if is_void else position_of(degrees("exif:GPSLatitude"), degrees("exif:GPSLongitude"))


def _rating(xmp: _Struct) -> int | None:
    if xmp.text("xmpDM:pick") == "-1" or xmp.text("digiKam:PickLabel") == "1":
        return REJECTED
    return rating_of(xmp.number("xmp:Rating", "acdsee:rating"), percent=xmp.number("windows:Rating"))
