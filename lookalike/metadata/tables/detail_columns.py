"""Columns that tell a picture's title, people, camera, rating or place, whatever else they are read as."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any
from unicodedata import normalize

from lookalike.accents import folded
from lookalike.metadata.cameras import camera_name
from lookalike.metadata.details import REJECTED, Details
from lookalike.metadata.lists import distinct, listed, split_column
from lookalike.metadata.properties import is_lens, position_of
from lookalike.metadata.tables.column_roles import header_key
from lookalike.metadata.tables.exiftool import PATH

_DESCRIBING = {
    "title": "title objectname xptitle titel titre titulo titolo tytuł название",
    "people": "people persons person personinimage personen personnes personas persone люди",
    "creators": """creator creators artist author photographer byline xpauthor urheber fotograf kunstler autor
        auteur photographe artiste fotografo autore artista fotograaf автор фотограф""",
    "camera": "camera cameramodel cameramodelname kamera kameramodell appareil camara fotocamera камера",
    "make": "make cameramake",
    "model": "model",
    "lens": "lens lensmodel lensid objektiv objectif objetivo obiettivo объектив",
    "rating": "rating stars starrating bewertung sterne etoiles estrellas stelle рейтинг",
    "colour_label": "colourlabel colorlabel",
}
# `location.is_location_name` hides each of these from visitors.
LOCATING = {
    "place": "place location ort aufnahmeort lieu lugar luogo место",
    "spot": "sublocation",
    "town": "city town village stadt ville ciudad citta cidade plaats miasto город",
    "region": "state province provincestate stateprovince region county bundesland provincia регион",
    "country": "country countryname countryprimarylocationname land pays pais paese kraj страна",
    "position": "gpsposition gps gpscoordinates coordinates coords latlon latlng latlong koordinaten",
    "latitude": "gpslatitude gpslat latitude decimallatitude lat breitengrad latitud latitudine широта",
    "longitude": """gpslongitude gpslon gpslng longitude decimallongitude lon lng long langengrad longitud
        longitudine долгота""",
    "north": "gpslatituderef",
    "east": "gpslongituderef",
}
_MEANINGS = {name: part for part, names in (_DESCRIBING | LOCATING).items() for name in folded(names).split()}
_OF_PHOTOS = {header_key(PATH), "iso", "fnumber", "aperture", "exposuretime", "shutterspeed", "focallength"}

_DECIMAL = r"\d+(?:[.,]\d+)?(?:e[-+]\d\d?)?"
_ANGLE = re.compile(
    rf"""([-+(nsew]?)\ ?({_DECIMAL})\ ?(?:°|deg)?\ ?
    (?:({_DECIMAL})\ ?['′’]\ ?(?:({_DECIMAL})\ ?(?:["″”]|''))?)?\ ?([-)nsew]?)""",
    re.VERBOSE,
)
_PLAIN_SIGNS = str.maketrans("−–－．，º", "---.,°")
_BETWEEN_ANGLES = re.compile(r"[,;/] ?| ")
_STARS = re.compile(r"(-1|[0-5])(?:[.,]0+)?(?:e\+00?)?(?: ?/ ?5| ?stars?| ?★)?")


def details_of(columns: list[tuple[str, list[str]]], count: int) -> list[Details]:
    """For each of `count` rows. Of two columns that mean the same, the first that is filled counts."""
    parts: dict[str, list[Any]] = {}
    for name, cells in columns:
        if part := _MEANINGS.get(header_key(name)):
            parts[part] = (
                [a or b for a, b in zip(parts[part], cells, strict=True)] if part in parts else cells
            )
    is_of_photos = {"lens", "camera"} & parts.keys() or _OF_PHOTOS & {header_key(name) for name, _ in columns}
    if "make" not in parts or not is_of_photos:
        # Cars have makes too, and a model may be a person.
        parts = {part: cells for part, cells in parts.items() if part not in ("make", "model")}
    if not {"town", "country"} & parts.keys():  # then it may be the state of a print, or a region of the body
        parts.pop("region", None)
    if "rating" in parts:
        parts["rating"] = _ratings(parts["rating"])
    if "people" in parts:
        parts["people"] = [tuple(filter(_is_name, names)) for names in split_column(parts["people"])]
    read: Callable[..., Details] = cache(lambda *cells: _details(dict(zip(parts, cells, strict=True))))
    return list(map(read, *parts.values())) if parts else [Details()] * count


def _details(said: dict[str, Any]) -> Details:
    def text(part: str) -> str:
        return " ".join(said.get(part, "").split())

    places = _places(text("place"), alone="spot" if text("town") else "town")
    places |= {part: text(part) for part in ("spot", "town", "region", "country") if text(part)}
    return Details(
        title=text("title"),
        people=said.get("people", ()),
        creators=listed(creators := said.get("creators", ""))
        or distinct(re.split(r"[;|\n]", creators)),  # "Dürer, Albrecht" is one
        camera=text("camera") or camera_name(text("make"), text("model")),
        lens=text("lens") if is_lens(text("lens")) else "",
        rating=said.get("rating"),
        colour_label=text("colour_label"),
        position=position_of(_angle(text("latitude"), text("north")), _angle(text("longitude"), text("east")))
        or _pair(text("position") or text("place")),
        **places,
    )


def _places(cell: str, alone: str) -> dict[str, Any]:
    """From the smallest to the largest: "Kampa, Prague, Czechia". A single name is of the kind `alone`."""
    *small, largest = distinct(cell.split(",")) or ("",)
    if _pair(cell):
        return {}
    if not small:
        return {alone: largest}
    region = small.pop() if len(small) > 1 else ""
    return {"spot": ", ".join(small[:-1]), "town": small[-1], "region": region, "country": largest}


def _is_name(text: str) -> bool:
    """A column called "people" may count them, or say whether there are any."""
    return any(map(str.isalpha, text)) and text.lower() not in ("yes", "no", "true", "false", "none", "n/a")


def _ratings(cells: list[str]) -> list[int | None]:
    """None at all in a column on another scale, where a 5 is not five stars."""
    stars = {cell: _stars(cell) for cell in set(cells)}
    if any(count is None and cell[:1].isdigit() for cell, count in stars.items()):
        return [None] * len(cells)
    return [stars[cell] for cell in cells]


def _stars(cell: str) -> int | None:
    if match := _STARS.fullmatch(normalize("NFKC", cell).lower().translate(_PLAIN_SIGNS)):
        return int(match[1])
    if re.fullmatch(r"[*★⭐]{1,5}☆*", cell):
        return len(cell.rstrip("☆"))
    return REJECTED if cell.lower() == "rejected" else None


def _pair(cell: str) -> tuple[float, float] | None:
    cuts = _BETWEEN_ANGLES.finditer(cell := cell.strip("()[]")[:100])
    found = {position_of(_angle(cell[: cut.start()]), _angle(cell[cut.end() :])) for cut in cuts} - {None}
    return found.pop() if len(found) == 1 else None


def _angle(cell: str, hemisphere: str = "") -> float | None:
    if not (match := _ANGLE.fullmatch(cell[:50].lower().translate(_PLAIN_SIGNS))):
        return None
    degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups()[1:4])
    sign = -1 if (match[1] or match[5] or hemisphere[:1].lower()) in ("-", "(", "s", "w") else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)
