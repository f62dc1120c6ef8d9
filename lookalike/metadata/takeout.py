"""Google Takeout: the JSON that it puts beside each picture, and the many ways in which it names that."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from lookalike.metadata.charsets import decode
from lookalike.metadata.moments import clock_reading
from lookalike.metadata.properties import Dating, Embedded, Properties, best_of, position_of

MAX_TAKEOUT_BYTES = 2**18
FAVOURITE = 5  # stars

_SUPPLEMENT = ".supplemental-metadata"
_LONGEST = 46  # characters of a sidecar's name, before any counter and ".json"
_CUTS = (None, _LONGEST, _LONGEST + 1)  # of a picture's name, which has 51 with its suffix
_COUNTED = re.compile(r"(.*?)(\(\d{1,4}\))?", re.DOTALL)
_EDITS = (
    *"""-edited -effects -smile -mix -bearbeitet -modifié -editado -editada -editat -modificato -bewerkt
    -edytowane -redigerad -redigeret -redigert -muokattu -upraveno -szerkesztett -düzenlendi -изменено
    -編集済み -수정됨 -已修改""".split(),  # noqa: SIM905
    "-ha editado",
)
_OF_AN_ALBUM = {"title", "description", "access", "date", "location", "geoData", "enrichments", "albumData"}
_OF_AN_ALBUM |= {"sharedAlbumComments"}
_OF_THE_ACCOUNT = (
    "print-subscriptions.json",
    "shared_album_comments.json",
    "user-generated-memory-titles.json",
)


@dataclass(frozen=True)
class Takeout:
    said: Embedded
    title: str = ""  # the picture's name before it was cut short


def read_takeout(path: str, data: bytes) -> Takeout | None:
    """None for JSON that is not Takeout's. An album's and an account's say nothing."""
    if path.rpartition("/")[2] in _OF_THE_ACCOUNT:
        return Takeout(Embedded())
    try:
        record = json.loads(decode(data)[0], strict=False) if len(data) <= MAX_TAKEOUT_BYTES else None
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict):
        return None
    if "photoTakenTime" not in record and not {"title", "creationTime"} <= record.keys():
        is_album = record.keys() <= _OF_AN_ALBUM and record.keys() & {"title", "albumData"}
        return Takeout(Embedded()) if is_album else None
    taken, uploaded = _time(record.get("photoTakenTime")), _time(record.get("creationTime"))
    people = record.get("people")
    said = best_of(
        Properties(
            captions=[_text(record, "description")],
            people=[_text(person, "name") for person in people] if isinstance(people, list) else [],
            dates=[taken, uploaded],
            position=_position(record.get("geoData")) or _position(record.get("geoDataExif")),
            rating=FAVOURITE if record.get("favorited") is True else None,
        )
    )
    # Where Google found no date, it gives the upload's for both.
    dating = Dating.UTC if taken and taken != uploaded else Dating.UPLOAD
    return Takeout(replace(said, dating=dating) if said.date else said, _text(record, "title")[:255])


def pictures_of(sidecar: str, title: str) -> list[list[tuple[str, str]]]:
    """What a sidecar may describe, likeliest reading first: paths without a suffix, and how that begins."""
    folder, name = _parted(sidecar)
    name, counter = _uncounted(name.rpartition(".")[0])
    is_cut = len(name) >= _LONGEST
    head, dot, tail = name.rpartition(".")
    if dot and _SUPPLEMENT.startswith(f".{tail.lower()}"):
        name, is_cut = head, False
    elif is_cut:
        name += title[len(name) :]
    stem, dot, suffix = name.rpartition(".")
    originals = [(stem, f".{suffix}")] * bool(dot) + [(name, "")]
    # Names that differ only beyond the cut have a counter on their sidecars alone.
    return [
        [
            (folder + each, "" if edit else suffix)  # an edited copy may be in another format
            for edit in ("", *_EDITS)
            for cut in _CUTS
            for each in {(stem + edit)[:cut] + count, stem[:cut] + count + edit}
            if not edit or each[len(stem) :].startswith(("-", "("))
        ]
        for count in dict.fromkeys((counter, "" if is_cut else counter))
        for stem, suffix in originals
    ]


def sidecars_of(picture: str) -> Iterator[str]:
    """Every path that the sidecar of a picture may have."""
    folder, name = _parted(picture)
    stem, _, own = name.rpartition(".")
    plain, counter = _uncounted(stem)
    head, dash, tail = plain.rpartition("-")
    readings, suffixes = {(stem, ""), (plain, counter)}, {own}
    if dash and any(edit.startswith(dash + tail) for edit in _EDITS):
        readings |= {(head + counter, ""), (head, counter), _uncounted(head)}
        suffixes |= {"heic", "png", "dng"}  # which become JPEGs by editing
    for (original, count), suffix in product(readings, suffixes):
        whole = f"{original}.{suffix}{_SUPPLEMENT}"
        shortest = len(whole) - len(_SUPPLEMENT)
        names = {original, whole[:_LONGEST], *(whole[:end] for end in range(shortest, len(whole) + 1))}
        yield from (f"{folder}{each}{count}.json" for each in names)
        if shortest > _LONGEST:
            yield from (f"{folder}{whole[:_LONGEST]}({number}).json" for number in range(1, 10))


def _parted(path: str) -> tuple[str, str]:
    folder, slash, name = path.rpartition("/")
    return folder + slash, name


def _uncounted(name: str) -> tuple[str, str]:
    match = _COUNTED.fullmatch(name)
    return (match[1], match[2] or "") if match else (name, "")


def _text(record: Any, key: str) -> str:
    return text if isinstance(record, dict) and isinstance(text := record.get(key), str) else ""


def _time(record: Any) -> str:
    with suppress(TypeError, LookupError, ValueError, OverflowError):
        return clock_reading(int(record["timestamp"]))
    return ""


def _position(record: Any) -> tuple[float, float] | None:
    with suppress(TypeError, LookupError, ValueError, OverflowError):
        return position_of(float(record["latitude"]), float(record["longitude"]))
    return None
