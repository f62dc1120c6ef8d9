"""A segment's facets: what filters, dates and Browse ask of each picture, and its inverted index.

    moments     (k,) seconds from the year 1 by the clock where it was taken, or UNDATED
    ratings     (k,) 0 where there is none
    sides       (k, 2) width and height
    monochrome  (k,)
    terms       JSON, a list of [facet, name]
    writing     the letters that are written in it: see `lookalike.writing.letters`
    checksums   (k,) of all those

The scan columns list the distinct terms by ascending `term_number`, so each facet's lie together. A term's
postings are the positions of its pictures, with its cover first. The writing's is its suffix array.
"""

import datetime
import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.indexing.store.format import Columns, Ragged, number_of
from lookalike.accents import folded
from lookalike.location import is_geotag
from lookalike.metadata.details import Details
from lookalike.writing.letters import letters_of
from lookalike.writing.lines import Line

FACET_SOURCES = ("date", "details", "keywords", "width", "height", "monochrome")  # of an image's row
UNDATED, DAY = 0, 86_400
NAME_BITS = 56


class Facet(IntEnum):
    """The numbers are stored."""

    PLACE = 1  # each of spot, town, region and country by itself
    TOWN = 2  # as "Paris, France"
    COUNTRY = 3
    CAMERA = 4
    LENS = 5
    PERSON = 6
    CREATOR = 7
    KEYWORD = 8  # but no geotag
    COLOUR_LABEL = 9
    YEAR = 10
    STARS = 11  # each number that the rating reaches
    PRECISION = 12  # of a date that is only a "month" or a "year"


LOCATION = (Facet.PLACE, Facet.TOWN, Facet.COUNTRY)
NUMBERS = (Facet.YEAR, Facet.STARS)


@lru_cache(1 << 14)
def term_key(name: str) -> str:
    """What two spellings of one name share."""
    return " ".join(folded(name).split())


def term_number(facet: int, key: str) -> int:
    return facet << NAME_BITS | number_of(key.encode(errors="replace")) % (1 << NAME_BITS)


def moment_of(date: datetime.date | None, time: str = "") -> int:
    if date is None:
        return UNDATED
    clock = datetime.time.fromisoformat(time or "00:00")
    return date.toordinal() * DAY + 3600 * clock.hour + 60 * clock.minute + clock.second


def facet_columns(rows: Sequence[Any], lines: Sequence[Sequence[Line]] = ()) -> Columns:
    """From `rows` that have the FACET_SOURCES, and the `lines` of text in each, if any has been read."""
    moments, ratings, texts, checksums = [], [], [], []
    writing = [letters_of([line.text for line in own]) for own in lines or [()] * len(rows)]
    for row, letters in zip(rows, writing, strict=True):
        about = Details.of(row.details)
        moments.append(moment_of(row.date, about.time))
        ratings.append(about.rating or 0)
        texts.append(json.dumps(list(_terms(about, row.keywords, row.date))).encode())
        others = moments[-1], ratings[-1], row.width, row.height, row.monochrome
        checksums.append(number_of(texts[-1] + repr(others).encode() + letters.tobytes()))
    return {
        "moments": np.array(moments, np.int64),
        "ratings": np.array(ratings, np.int8),
        "sides": np.array([(row.width, row.height) for row in rows], np.int32),
        "monochrome": np.array([row.monochrome for row in rows], bool),
        "terms": _ragged(texts),
        "writing": Ragged.of(writing),
        "checksums": np.array(checksums, np.int64),
    }


def inverted(columns: Mapping[str, Any]) -> Iterator[tuple[str, NDArray]]:
    """The scan columns."""
    terms, positions, names = columns["terms"], defaultdict(list), dict[tuple[int, str], str]()
    text, ends = terms.values.tobytes(), [0, *terms.ends.tolist()]
    for position in np.argsort(-columns["ratings"], kind="stable").tolist():
        own = json.loads(text[ends[position] : ends[position + 1]])
        for term, name in {(facet, term_key(name)): name for facet, name in own}.items():
            positions[term].append(position)
            names.setdefault(term, name)
    listed = sorted((term_number(*term), term) for term in positions)
    demerits = (-columns["ratings"]).tolist()
    for number, term in listed:  # each term picks among its best, or one picture would cover every shelf
        own = positions[term]
        cover = number % bisect_right(own, demerits[own[0]], key=demerits.__getitem__)
        own[0], own[cover] = own[cover], own[0]
    spellings = _ragged([json.dumps([term[1], names[term]]).encode() + b"," for _, term in listed])
    yield "term-numbers", np.array([number for number, _ in listed], np.int64)
    yield "term-names", spellings.values
    yield "term-name-starts", np.append(0, spellings.ends)
    yield "postings", np.array([each for _, term in listed for each in positions[term]], np.int32)
    yield "posting-starts", np.cumsum([0, *(len(positions[term]) for _, term in listed)])


def _terms(about: Details, keywords: list[str], date: datetime.date | None) -> Iterator[tuple[Facet, str]]:
    names: dict[Facet, Sequence[str]] = {
        Facet.PLACE: about.places,
        Facet.TOWN: [about.town and ", ".join(filter(None, (about.town, about.country)))],
        Facet.COUNTRY: [about.country],
        Facet.PRECISION: [about.precision] * (about.precision != "day"),
        Facet.CAMERA: [about.camera],
        Facet.LENS: [about.lens],
        Facet.PERSON: about.people,
        Facet.CREATOR: about.creators,
        Facet.KEYWORD: [keyword for keyword in keywords if not is_geotag(keyword)],
        Facet.COLOUR_LABEL: [about.colour_label],
        Facet.YEAR: [str(date.year)] if date else [],
        Facet.STARS: [str(stars + 1) for stars in range(about.rating or 0)],
    }
    return ((facet, name) for facet, own in names.items() for name in own if name)


def _ragged(texts: Sequence[bytes]) -> Ragged:
    return Ragged(np.frombuffer(b"".join(texts), np.uint8), np.cumsum(list(map(len, texts)), dtype=np.int64))
