"""The ways to type a collection's places, cameras, lenses and people."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from lookalike.accents import folded
from lookalike.places import names_for
from lookalike.sentences.english import is_ordinary
from lookalike.sentences.parts import Kind

MOST_NAMESAKES = 3  # A name that means more places than this is a continent, and not another spelling
SHORT_MAKES = {"fujifilm": "fuji", "panasonic": "lumix"}
# Of the ordinary words in the names of cameras, only these and the make say which is meant.
FAMILIES = {"pixel", "galaxy", "rebel", "kodak", "hero", "alpha"}
_SONY = re.compile(r"ilce-(\w+?)(?:m([2-5]))?$")  # ILCE-7M3 is sold as a7 III
_ROMAN = {"ii": 2, "iii": 3, "iv": 4, "v": 5}
_MARK = re.compile(r"(?<![a-z]{2})(?:mark|mk)\.? ?(i{2,3}|i?v|[2-5])\b")  # 5D Mark III is also 5D mk3 and 5D3
_FOCAL_LENGTH = re.compile(r"(\d+(?:\.\d+)?(?:-\d+(?:\.\d+)?)?) ?mm(?: ?f/?(\d+(?:\.\d+)?))?")


class Lexicon:
    def __init__(self, names: Mapping[Kind, Iterable[str]]) -> None:
        self._names: dict[Kind, dict[str, list[str]]] = {}
        for kind, known in names.items():
            ways = defaultdict(list)
            for name in known:
                for way in set(_WAYS[kind](name)):
                    ways[way].append(name)
            if ways:
                self._names[kind] = dict(ways)

    def meant_by(self, typed: str) -> Iterator[tuple[Kind, list[str]]]:
        spaced, squashed = _spaced(typed), _squashed(typed)
        for kind, ways in self._names.items():
            if kind in (Kind.CAMERA, Kind.LENS):  # "iPhone 8" is not also "iPhone 8 Plus"
                found = ways.get(f"{squashed}$") or ways.get(squashed, [])
            elif kind == Kind.PLACE:
                keys = [spaced, *sorted(names_for(typed))]
                found = list(dict.fromkeys(name for key in keys for name in ways.get(key, ())))
            else:
                found = ways.get(spaced, [])
            if found:
                yield kind, found


def _spaced(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", folded(text))).removeprefix("the ")


def _squashed(text: str) -> str:
    """So that "X-T4", "x t4" and "XT4" are one, and "50.0 mm f/1.8" is "50mm 1.8"."""
    text = _MARK.sub(lambda mark: str(_ROMAN.get(mark[1], mark[1])), folded(text))
    text = re.sub(r"(?<=\d)\.0+(?!\d)|(?:(?<=mm)|\b)f/?(?=\d\.\d)|(?<=mm) ?f/?", "", text)
    return re.sub(r"(?<!\d)-|-(?!\d)|[^\w-]", "", text)


def _of_place(name: str) -> Iterator[str]:
    yield _spaced(name)
    if len(others := names_for(name)) <= MOST_NAMESAKES:
        yield from others


def _of_person(name: str) -> Iterator[str]:
    words = _spaced(name).split()[:6]
    yield from (" ".join(run) for run in _runs(words) if len(run[0]) > 1)
    yield from (" ".join(ends) for ends in (words[:1] + words[-1:], words[-1:] + words[:1]))


def _of_equipment(name: str) -> Iterator[str]:
    """Any run of its words that has a telling one, with or without the make."""
    make, *_ = words = _SONY.sub(_as_sold, folded(name)).split()[:8] or [""]
    yield from (_squashed(name), _squashed(name.partition(" ")[2]) if _SONY.search(folded(name)) else make)
    for maker in {make, SHORT_MAKES.get(make, make)}:
        yield maker
        for run in _runs(words[1:]):
            yield maker + (way := _squashed(" ".join(run)))
            if any(map(_is_telling, run)):
                yield way
            if run[-1] == words[-1] and re.search(r"\d", way):
                yield from (f"{maker}{way}$", f"{way}$")[: 1 + any(map(_is_telling, run))]
    for run in _runs(words):
        if run[0] == make:
            yield _squashed(" ".join(run))


def _as_sold(code: re.Match[str]) -> str:
    return f"a{code[1]} {('', '', 'ii', 'iii', 'iv', 'v')[int(code[2] or 0)]}"


def _of_lens(name: str) -> Iterator[str]:
    yield from (way for way in _of_equipment(name) if not way.endswith("$"))
    for length, aperture in _FOCAL_LENGTH.findall(folded(name)):
        for way in (f"{length}mm", f"{length}mm f/{aperture}", f"{length} f/{aperture}"):
            yield from (_squashed(way), _squashed(f"{name.split()[0]} {way}"))
        if "-" in length:
            yield _squashed(length)


def _is_telling(word: str) -> bool:
    if re.search(r"\d", word):
        return bool(re.search(r"[a-z]", word)) and not word.startswith("f/")
    return word in FAMILIES or (len(word) > 2 and word != "iii" and not is_ordinary(word))


def _runs(words: list[str]) -> Iterator[list[str]]:
    return (words[start:stop] for start in range(len(words)) for stop in range(start + 1, len(words) + 1))


_WAYS: dict[Kind, Callable[[str], Iterable[str]]] = {
    Kind.PLACE: _of_place,
    Kind.CAMERA: _of_equipment,
    Kind.LENS: _of_lens,
    Kind.PERSON: _of_person,
    Kind.CREATOR: _of_person,
}
